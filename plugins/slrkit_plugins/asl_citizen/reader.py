"""ASL Citizen: `splits/{train,val,test}.csv` beside `videos/`."""

from pathlib import Path

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.clips import SPLITS
from slrkit.data.files import files_named, stem_and_suffix, videos_by_stem
from slrkit.data.names import composed, tidy
from slrkit.data.tables import has_columns, read_table

_COLUMNS = _SIGNER, _VIDEO, _GLOSS = "Participant ID", "Video file", "Gloss"


class AslCitizen(Reader):
    """Reads the three split tables. Class ids follow the sorted training glosses."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return _tables_folder(path) is not None

    def read(self, path: Path) -> Dataset:
        if not (folder := _tables_folder(path)):
            raise InputError(f"{path}: expected splits/train.csv with {', '.join(_COLUMNS)}.")
        videos = videos_by_stem(folder.parent if folder.name.lower() == "splits" else folder)
        clips: list[Clip] = []
        notes: tuple[str, ...] = ()
        for split in SPLITS:
            for file in files_named(folder, rf"{split}\.csv", depth=0):
                table = read_table(file, _COLUMNS)
                notes += table.notes
                for row in table.rows:
                    id = stem_and_suffix(composed(row.text(_VIDEO)).rpartition("/")[2])[0]
                    gloss, signer = tidy(row.text(_GLOSS)), row[_SIGNER]
                    clips.append(Clip(id, videos.get(id), gloss=gloss, split=split, signer=signer))
        trained = {clip.gloss for clip in clips if clip.split == "train"}
        others = {clip.gloss for clip in clips if clip.split == "val"} - trained
        glosses = sorted(trained) + sorted(others)
        return Dataset.listed("ASL Citizen", clips, glosses, notes=notes)


def _tables_folder(path: Path) -> Path | None:
    files = files_named(path, r"train\.csv", depth=2) if path.is_dir() else []
    return next((file.parent for file in files if has_columns(file, _COLUMNS)), None)
