"""AUTSL's label files, matched with its colour videos."""

import re
from contextlib import suppress
from pathlib import Path

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.clips import Split
from slrkit.data.files import files_named, videos_by_stem
from slrkit.data.names import split_in
from slrkit.data.tables import read_rows, read_table

_SAMPLE = re.compile(r"signer(\d+)_sample\d+", re.IGNORECASE)
_NUM_GLOSSES = 226


class Autsl(Reader):
    """Reads `*_labels.csv` or `<split>/ground_truth.csv`, and names glosses in Turkish."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return bool(_label_files(path))

    def read(self, path: Path) -> Dataset:
        if not (label_files := _label_files(path)):
            raise InputError(
                f"{path}: expected train_labels.csv, with rows like signer0_sample1,41."
            )
        root = path if path.is_dir() else path.parent
        glosses, notes = _glosses(root)
        videos = videos_by_stem(root)
        clips = []
        for split, file in label_files.items():
            for place, row in enumerate(read_rows(file, 2).rows):
                if not (sample := _SAMPLE.fullmatch(row[0])):
                    if place == 0:
                        continue
                    raise row.fault(0, f"expected a name such as signer0_sample1, got {row[0]!r}.")
                if (gloss := glosses.get(row.number(1))) is None:
                    raise row.fault(1, f"{row[1]} is not among the {len(glosses)} class ids.")
                id = sample[0].lower()
                video = videos.get(f"{id}_color")
                clips.append(Clip(id, video, gloss=gloss, split=split, signer=sample[1]))
        return Dataset.listed("AUTSL", clips, glosses.values(), notes=notes)


def _label_files(path: Path) -> dict[Split, Path]:
    found: dict[Split, Path] = {}
    for file in files_named(path, r"\w+_labels\.csv|ground_truth\.csv", depth=2):
        split = split_in(file.stem) or split_in(file.parent.name)
        with suppress(InputError):
            rows = read_rows(file, 2, limit=2).rows
            if split and any(_SAMPLE.fullmatch(row[0]) and row[1].isdigit() for row in rows):
                found.setdefault(split, file)
    return found


def _glosses(root: Path) -> tuple[dict[float, str], tuple[str, ...]]:
    """Map class ids to glosses, in order. The English names are not unique."""
    if files := files_named(root, r"SignList_ClassId_TR_EN\.csv", depth=2):
        table = read_table(files[0], ("ClassId", "TR"))
        names = sorted((row.number("ClassId"), row.text("TR")) for row in table.rows)
        return dict(names), table.notes
    note = "Glosses are class ids, as SignList_ClassId_TR_EN.csv is not there to name them."
    return {id: str(id) for id in range(_NUM_GLOSSES)}, (note,)
