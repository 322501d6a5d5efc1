"""The `lsm` extractor."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from slrkit import Clip, ClipError, InputError, KeypointExtractor, Keypoints, Layout, Source
from slrkit.data.tables import read_rows
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND, layout_of

_BODY = ("right_shoulder", "left_shoulder", "right_elbow", "left_elbow", "neck")
_FACE = (249, 374, 382, 386, 7, 145, 155, 159, 13, 14, 324, 78, 276, 283, 282, 295, 46, 53, 52, 65)
_PARTS = (_BODY, tuple(f"face_{index}" for index in _FACE), RIGHT_HAND, LEFT_HAND)
_LAYOUT = layout_of("lsm", tuple(point for part in _PARTS for point in part))
_WIDTH = 1 + 3 * len(_LAYOUT)


class LsmKeypoints(KeypointExtractor):
    """Reads 67 depth-camera positions a frame. They have no frame size and no confidence."""

    fps: float = Field(25, ge=1, le=1000)
    """The frame rate, which the files don't record."""

    def layout(self, clip: Clip) -> Layout:
        return _LAYOUT

    def covers(self, clip: Clip) -> bool:
        return bool(self.files(clip))

    def files(self, clip: Clip) -> Sequence[Path]:
        file = clip.keypoints
        return [file] if file and file.suffix.lower() == ".csv" and file.is_file() else []

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        if not (files := self.files(source.clip)):
            raise ClipError("it has no LSM landmark file (.csv)")
        if source.clip.video:
            raise ClipError("LSM landmarks are positions in space, so they can't lie on its video")
        # Each part gives all of its x, then all of its y, then all of its z.
        parts = np.hsplit(_values(files[0]), np.cumsum([3 * len(part) for part in _PARTS[:-1]]))
        points = np.hstack([part.reshape(len(part), 3, -1).transpose(0, 2, 1) for part in parts])
        # No part of a signer is at the camera's own position.
        rows = np.dstack([points, points.any(axis=-1) & np.isfinite(points).all(axis=-1)])
        return source.align(Keypoints.from_rows(rows, _LAYOUT, fps=self.fps))


def _values(path: Path) -> np.ndarray:
    """Return (T, 201): the table without its header row and its index column."""
    try:
        _header, *rows = read_rows(path, _WIDTH).rows
    except InputError as error:
        cause = str(error).removeprefix(str(path)).strip(":,. ")
        raise ClipError(f"{path.name} is not an LSM landmark file: {cause}") from error
    if not rows:
        raise ClipError(f"{path.name} holds no frames")
    values = np.empty((len(rows), _WIDTH - 1))
    for frame, row in zip(values, rows, strict=True):
        try:
            if len(row.cells) < _WIDTH or any(row.cells[_WIDTH:]):
                raise ValueError(f"expected {_WIDTH} cells, found {len(row.cells)}")
            frame[:] = [float(cell.replace(",", ".") or "nan") for cell in row.cells[1:_WIDTH]]
        except ValueError as error:
            raise ClipError(f"{path.name}, row {row.line}: {error}") from error
    return values
