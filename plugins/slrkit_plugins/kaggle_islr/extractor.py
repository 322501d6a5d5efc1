"""The `kaggle_islr` extractor."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from slrkit import Clip, ClipError, KeypointExtractor, Keypoints, Layout, SetupError, Source
from slrkit.features.layouts import FACE_MESH, HOLISTIC, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND
from slrkit.interfaces.stored import check_frame, check_length

_PARTS = {
    "pose": MEDIAPIPE_POSE,
    "face": FACE_MESH,
    "left_hand": LEFT_HAND,
    "right_hand": RIGHT_HAND,
}
_STARTS = np.array([HOLISTIC.points.index(part[0]) for part in _PARTS.values()])
_LENGTHS = np.array([len(part) for part in _PARTS.values()])
_COLUMNS = ["frame", "type", "landmark_index", "x", "y", "z"]
_MAX_FRAMES = 20_000


class KaggleKeypoints(KeypointExtractor):
    """Reads Holistic landmarks, in fractions of a frame of unknown shape, from a long table."""

    fps: float = Field(25, ge=1, le=1000)
    """The frame rate, which the files don't record."""

    def setup(self) -> None:
        try:
            import_module("pyarrow.parquet")
        except ImportError as error:
            raise SetupError(
                f"parquet files need pyarrow, which can't be imported: {error}. "
                "Install a release of pyarrow that supports this NumPy."
            ) from error

    def layout(self, clip: Clip) -> Layout:
        return HOLISTIC

    def covers(self, clip: Clip) -> bool:
        return bool(self.files(clip))

    def files(self, clip: Clip) -> Sequence[Path]:
        file = clip.keypoints
        return [file] if file and file.suffix.lower() == ".parquet" and file.is_file() else []

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        import pyarrow as pa

        if not (files := self.files(source.clip)):
            raise ClipError("it has no landmark file (.parquet)")
        try:
            rows = _rows(files[0])
        except (OSError, ValueError, pa.ArrowException) as error:
            raise ClipError(f"{files[0].name} is not a Kaggle landmark table: {error}") from error
        stored = Keypoints.from_rows(rows, HOLISTIC, fps=self.fps, size=(1, 1))
        check_length(stored, source)
        check_frame(stored, source)
        return source.align(stored)


def _rows(path: Path) -> np.ndarray:
    """Return (T, 543, 4) from the first frame listed to the last, whatever the rows' order."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    with path.open("rb") as file, pq.ParquetFile(file) as parquet:
        if absent := [name for name in _COLUMNS if name not in parquet.schema_arrow.names]:
            raise ValueError(f"it has no column {', '.join(absent)}")
        if not 0 < parquet.metadata.num_rows <= _MAX_FRAMES * len(HOLISTIC):
            raise ValueError(f"it has {parquet.metadata.num_rows:,} rows")
        table = parquet.read(_COLUMNS, use_threads=False)
    keys = [
        pc.index_in(table["type"].cast(pa.string()), pa.array(_PARTS)),
        table["frame"],
        table["landmark_index"],
    ]
    if any(key.null_count for key in keys):
        raise ValueError(f"each row needs a frame, an index and a type of {', '.join(_PARTS)}")
    part, frame, index = (key.cast(pa.int64()).to_numpy() for key in keys)
    if ((index < 0) | (index >= _LENGTHS[part])).any():
        raise ValueError("a landmark_index is past the end of its part")
    first, last = int(frame.min()), int(frame.max())
    if last - first >= _MAX_FRAMES:
        raise ValueError(f"its frames run from {first} to {last}; the limit is {_MAX_FRAMES:,}")
    rows = np.zeros((last - first + 1, len(HOLISTIC), 4), np.float32)
    values = [table[axis].to_numpy() for axis in "xyz"]
    rows[frame - first, _STARTS[part] + index] = np.column_stack([*values, np.ones(len(table))])
    return rows
