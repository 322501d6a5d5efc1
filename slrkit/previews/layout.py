"""Arranges panels as a contact sheet or as the frames of a video."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from slrkit.opencv import cv2
from slrkit.previews.panels import TILE_PX, Panel

_GAP_PX, _LABEL_PX = 4, 24
_PAPER, _INK = (10, 12, 16), (230, 233, 238)


def contact_sheet(groups: Sequence[Sequence[Panel]], heading: str, columns: int) -> np.ndarray:
    """Give each panel a row of moments. A group's still images share one row."""
    rows: list[list[tuple[str, np.ndarray]]] = []
    for group in groups:
        if all(panel.frames == 1 for panel in group):
            rows.append([(panel.title, next(panel.tiles([0]))) for panel in group])
            continue
        for panel in group:
            moments = _spread(panel.frames, min(columns, panel.frames))
            labels = [f"frame {moment + 1}/{panel.frames}" for moment in moments]
            rows.append(list(zip([panel.title, *labels[1:]], panel.tiles(moments), strict=True)))
    return _grid(rows, heading)


def video_frames(groups: Sequence[Sequence[Panel]], heading: str) -> Iterator[np.ndarray]:
    """Give each group a column, and stretch every panel to the length of the first."""
    length = groups[0][0].frames
    playing = [[(p.title, p.tiles(_spread(p.frames, length))) for p in group] for group in groups]
    for _ in range(length):
        columns = [[(title, next(tiles)) for title, tiles in group] for group in playing]
        yield _grid(list(zip_longest(*columns)), heading)


def _spread(frames: int, count: int) -> list[int]:
    return ((np.arange(count) + 0.5) * frames / count).astype(int).tolist()


def _grid(rows: Sequence[Sequence[tuple[str, np.ndarray] | None]], heading: str) -> np.ndarray:
    across, down = TILE_PX + _GAP_PX, TILE_PX + _LABEL_PX
    size = _LABEL_PX + down * len(rows) + _GAP_PX, _GAP_PX + across * max(2, *map(len, rows))
    sheet = np.full((*size, 3), _PAPER, np.uint8)
    _write(sheet, heading, _GAP_PX, 0)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if cell:
                left, top = _GAP_PX + x * across, _LABEL_PX + y * down
                _write(sheet[:, : left + TILE_PX], cell[0], left, top)
                sheet[top + _LABEL_PX : top + down, left : left + TILE_PX] = cell[1]
    return sheet


def _write(sheet: np.ndarray, text: str, left: int, top: int) -> None:
    place = left, top + _LABEL_PX - 7
    cv2.putText(sheet, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA)
