"""The `kaggle_islr` reader."""

from pathlib import Path

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.data.files import Finder, files_named
from slrkit.data.official import read_json
from slrkit.data.tables import has_columns, read_table
from slrkit.wording import count

_COLUMNS = ("path", "participant_id", "sign")
_LANDMARKS = "train_landmark_files"
_CLASSES = "sign_to_prediction_index_map.json"


class KaggleReader(Reader):
    """Reads `train.csv` and `train_landmark_files/`. The set has signers but no official splits."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if path.is_dir():
            return (path / _LANDMARKS).is_dir() or cls.recognises(path / "train.csv")
        return path.suffix.lower() == ".csv" and has_columns(path, (*_COLUMNS, "sequence_id"))

    def read(self, path: Path) -> Dataset:
        root = path if path.is_dir() else path.parent
        finder = Finder(root)
        if not (labels := finder.find("train.csv") if path.is_dir() else path):
            found = files_named(root / _LANDMARKS, r".*\.parquet")
            raise InputError(
                f"{path}: Kaggle ISLR with {count(len(found), 'landmark file')}, but without "
                "train.csv, which gives their signs. Download it from the competition and put it "
                f"beside {_LANDMARKS}."
            )
        classes = read_json(file, dict[str, int]) if (file := finder.find(_CLASSES)) else {}
        spellings = {sign.lower(): sign for sign in classes}
        table = read_table(labels, _COLUMNS)
        clips = (
            Clip(
                _id(row.text("path")),
                keypoints=finder.find(row["path"]),
                gloss=spellings.get(row["sign"].lower(), row.text("sign")),
                signer=row["participant_id"] or None,
            )
            for row in table.rows
        )
        glosses = sorted(classes, key=classes.__getitem__)
        return Dataset.listed("Kaggle ISLR", clips, glosses, notes=table.notes)


def _id(path: str) -> str:
    return path.replace("\\", "/").removeprefix(f"{_LANDMARKS}/").removesuffix(".parquet")
