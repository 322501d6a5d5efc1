"""The `lsm` reader."""

import re
from dataclasses import replace
from pathlib import Path

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.clips import Split
from slrkit.data.files import Finder, files_named, walk
from slrkit.data.names import composed
from slrkit.data.tables import read_table

_SAMPLE = re.compile(r"(.+)_[0-9]+_Datos\.csv", re.IGNORECASE)
_INDEX = r"train_validation_info30\.csv"
_SPLITS: dict[str, Split] = {"trainingvalidation": "train", "testing": "test"}


class LsmReader(Reader):
    """Reads `TrainingValidation/` and `Testing/`, which hold `<gloss>_<n>_Datos.csv` files.

    The index of Laines et al., if it lies beside them, says which samples are missing.
    """

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if files_named(path, _INDEX, depth=0):
            return True
        folders = filter(None, map(Finder(path).find, _SPLITS)) if path.is_dir() else ()
        return any(files_named(folder, _SAMPLE.pattern) for folder in folders)

    def read(self, path: Path) -> Dataset:
        root = path if path.is_dir() else path.parent
        clips: dict[str, Clip] = {}
        for index in files_named(root, _INDEX, depth=0)[:1]:
            for row in read_table(index, ("filename", "split")).rows:
                if not (clip := _clip([row["split"]], row["filename"], None)):
                    raise row.fault("filename", "expected a name such as Lunes_7_Datos.csv.")
                clips[clip.id.lower()] = clip
        for folder, names in walk(root):
            folders = [root.name, *folder.relative_to(root).parts]
            for name in names:
                if clip := _clip(folders, name, folder / name):
                    if (namesake := clips.get(clip.id.lower())) and namesake.keypoints:
                        clip = replace(clip, id="/".join([*folders[1:], name]))
                    clips[clip.id.lower()] = clip
        if not clips:
            raise InputError(f"{path}: no LSM sample, named like Lunes_7_Datos.csv, is here.")
        return Dataset.listed("LSM", clips.values())


def _clip(folders: list[str], name: str, file: Path | None) -> Clip | None:
    if not (match := _SAMPLE.fullmatch(composed(name))):
        return None
    split = next((_SPLITS[f.lower()] for f in reversed(folders) if f.lower() in _SPLITS), None)
    id = f"{split or folders[-1]}/{match[0].removesuffix('.csv')}"
    return Clip(id, keypoints=file, gloss=match[1], split=split)
