"""Turns a clip, and streams' views of it, into sequences of square tiles."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout
from slrkit.features.pixels import Flow
from slrkit.features.skeleton import Skeleton
from slrkit.opencv import cv2
from slrkit.video import Video

TILE_PX = 224
BACKDROP = 24, 27, 33
_COLOURS = {
    "trunk": (110, 116, 126),
    "body": (200, 206, 216),
    "face": (200, 206, 216),
    "left": (255, 160, 87),
    "right": (110, 168, 255),
}
_BOX_COLOUR = 120, 230, 150
_FRACTION_BITS = 4
_AROUND_SIGNER = 1.7


@dataclass(frozen=True)
class Panel:
    """`tiles` yields a (TILE_PX, TILE_PX, 3) uint8 RGB tile for each of some rising frames."""

    title: str
    frames: int
    tiles: Callable[[Sequence[int]], Iterator[np.ndarray]]


def video_panel(video: Video, keypoints: Keypoints | None, boxes: Sequence[np.ndarray]) -> Panel:
    """Show the signer with the skeleton, and (T, 4) boxes: left, top, right and bottom."""
    skeleton = Skeleton(keypoints) if keypoints and len(keypoints) == len(video) else None
    centre, side = np.array(video.size) / 2, float(max(video.size))
    if skeleton and _AROUND_SIGNER * (square := skeleton.square())[2] < side:
        centre, side = np.array(square[:2]) + square[2] / 2, _AROUND_SIGNER * square[2]
    scale = TILE_PX / max(side, TILE_PX / 2)
    shift = (TILE_PX / 2 - scale * centre).round()

    def tiles(rows: Sequence[int]) -> Iterator[np.ndarray]:
        repeats = np.bincount(rows, minlength=len(video))
        for row, frame in enumerate(video):
            for _ in range(repeats[row]):
                scaled = cv2.resize(frame.pixels, None, None, scale, scale, cv2.INTER_AREA)
                move = np.column_stack([np.eye(2), shift])
                tile = cv2.warpAffine(scaled, move, (TILE_PX, TILE_PX), borderValue=BACKDROP)
                for box in (track[row] for track in boxes if np.isfinite(track[row]).all()):
                    corners = box[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
                    _line(tile, corners * scale + shift, _BOX_COLOUR)
                yield _with_skeleton(tile, skeleton, row, scale, shift) if skeleton else tile

    return Panel("video", len(video), tiles)


def view_panels(
    views: Mapping[str, np.ndarray | Keypoints], points: Sequence[str] = ()
) -> list[Panel]:
    """Show one stream's views by title, all on the first one's scale. The shape says how.

    (T, H, W, 3) uint8 is frames and (T, H, W, 2) is flow. (T, V, 2 or 3), where V counts the
    stream's `points`, is a skeleton. Anything else is one image, with a row for each of T.
    """
    shown = {title: _understood(view, points) for title, view in views.items()}
    first = next(iter(shown.values()))
    square = Skeleton(first).square() if isinstance(first, Keypoints) else None
    return [
        _skeleton_panel(title, view, square or Skeleton(view).square())
        if isinstance(view, Keypoints)
        else _array_panel(title, view)
        for title, view in shown.items()
    ]


def _understood(view: np.ndarray | Keypoints, points: Sequence[str]) -> np.ndarray | Keypoints:
    if isinstance(view, Keypoints) or view.shape[1:] not in ((len(points), 2), (len(points), 3)):
        return view
    # Networks can't take NaN, so streams put missing landmarks at 0.
    rows = np.dstack([view[..., :2], view[..., :2].any(2)])
    return Keypoints.from_rows(rows, Layout("view", tuple(points)), fps=1)


def _skeleton_panel(title: str, keypoints: Keypoints, square: tuple[float, float, float]) -> Panel:
    skeleton, scale = Skeleton(keypoints), TILE_PX / (1.15 * square[2])
    shift = TILE_PX / 2 - scale * (np.array(square[:2]) + square[2] / 2)

    def tiles(rows: Sequence[int]) -> Iterator[np.ndarray]:
        return (_with_skeleton(_blank(), skeleton, row, scale, shift) for row in rows)

    return Panel(title, len(keypoints), tiles)


def _array_panel(title: str, view: np.ndarray) -> Panel:
    if view.ndim == 4 and view.shape[-1] == 2:
        images = _flow_colours(Flow.LEVELS_PX[view] if view.dtype == np.uint8 else view)
    elif view.ndim == 4 and view.shape[-1] == 3:
        images = _bytes(view)
    elif view.ndim == 3 and view.shape[-1] == 3:
        images = _bytes(view)[None]
    else:
        grid = _bytes(view.reshape(len(view) if view.ndim > 1 else 1, -1))
        coloured = cv2.applyColorMap(grid, cv2.COLORMAP_VIRIDIS)[..., ::-1]
        images = cv2.resize(coloured, (TILE_PX, TILE_PX), interpolation=cv2.INTER_NEAREST)[None]
    return Panel(title, len(images), lambda rows: (_fitted(images[row]) for row in rows))


def _bytes(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    finite = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    return (255 * (finite - finite.min()) / (np.ptp(finite) or 1)).astype(np.uint8)


def _flow_colours(flow: np.ndarray) -> np.ndarray:
    """Give direction as hue, red for rightwards, and speed as brightness."""
    speed = np.hypot(flow[..., 0], flow[..., 1])
    hue = np.degrees(np.arctan2(flow[..., 1], flow[..., 0])) % 360 / 2
    brightness = 255 * np.minimum(speed / max(np.percentile(speed, 99.5), 0.5), 1)
    hsv = np.stack([hue, np.full_like(hue, 255), brightness], -1).astype(np.uint8)
    return np.stack([cv2.cvtColor(image, cv2.COLOR_HSV2RGB) for image in hsv])


def _blank() -> np.ndarray:
    return np.full((TILE_PX, TILE_PX, 3), BACKDROP, np.uint8)


def _fitted(image: np.ndarray) -> np.ndarray:
    """Centre an image in a tile. Enlarging keeps its pixels, to show how few the network gets."""
    scale = TILE_PX / max(image.shape[:2])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    method = cv2.INTER_NEAREST if scale > 1 else cv2.INTER_AREA
    tile, top, left = _blank(), (TILE_PX - height) // 2, (TILE_PX - width) // 2
    tile[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=method
    )
    return tile


def _with_skeleton(
    tile: np.ndarray, skeleton: Skeleton, row: int, scale: float, shift: np.ndarray
) -> np.ndarray:
    for part, points in skeleton.strokes(row):
        _line(tile, points * scale + shift, _COLOURS[part])
    return tile


def _line(tile: np.ndarray, points: np.ndarray, colour: tuple[int, int, int]) -> None:
    fixed = (points.clip(-1e4, 1e4) * (1 << _FRACTION_BITS)).round().astype(np.int32)
    is_dot = len(points) == 1
    cv2.polylines(tile, [fixed], is_dot, colour, 1 + is_dot, cv2.LINE_AA, _FRACTION_BITS)
