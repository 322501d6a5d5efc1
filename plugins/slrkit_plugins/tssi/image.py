"""Turns keypoints into a (T, columns, 3) float32 image, and augments it."""

from functools import cache
from typing import Literal

import cv2
import numpy as np

from slrkit import ClipError, Keypoints, Layout
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND
from slrkit_plugins.tssi.tree import NODES, NOSE, ROOT, columns

Coordinates = Literal["image", "body"]

# Body-centred images put the neck in the middle and span this many shoulder widths.
_BODY_SPAN = 4.0


def skeleton_image(keypoints: Keypoints, *, coordinates: Coordinates, depth: bool) -> np.ndarray:
    """Write a row for each frame with a body: x, y, and z or 0."""
    walk = columns(with_nose=not keypoints.layout.lacks([NOSE]))
    wrists = [w for w in ("left_wrist", "right_wrist") if not keypoints.layout.lacks([w])]
    names = (*dict.fromkeys(walk), *wrists)
    chosen = keypoints.select(names)
    if coordinates == "body":
        chosen = chosen.body_centred()
    if depth and chosen.z is None:
        raise ClipError(f"`depth` is on, but its {keypoints.layout.name} keypoints are 2-D")
    third = chosen.z if depth and chosen.z is not None else np.zeros_like(chosen.confidence)
    points = np.dstack([chosen.xy, third])[chosen.found[:, names.index(ROOT)]]
    if not len(points):
        raise ClipError("no frame shows both of the signer's shoulders")
    for node, stand_in in _stand_ins(walk, names):
        lost = np.isnan(points[:, node, 0])
        points[lost, node] = points[lost, stand_in]
    image = np.nan_to_num(points[:, [names.index(name) for name in walk]])
    if coordinates == "body":
        image = image / _BODY_SPAN + np.array([0.5, 0.5, 0], np.float32)
    elif chosen.size:
        image /= np.array([*chosen.size, chosen.size[0]], np.float32)
    else:
        image[..., :2] -= np.minimum(image[..., :2].min((0, 1)), 0)
    return np.ascontiguousarray(image)


def with_rows(image: np.ndarray, rows: int) -> np.ndarray:
    """Stretch time bilinearly, with half-pixel centres and no anti-aliasing."""
    return cv2.resize(image, (image.shape[1], rows), interpolation=cv2.INTER_LINEAR)


def fit_rows(image: np.ndarray, rows: int) -> np.ndarray:
    """Shrink a longer image to `rows`, and put zero rows below a shorter one."""
    if len(image) > rows:
        return with_rows(image, rows)
    padded = np.zeros((rows, *image.shape[1:]), np.float32)
    padded[: len(image)] = image
    return padded


def mirror(image: np.ndarray, coordinates: Coordinates) -> np.ndarray:
    """Reflect x: about the clip's extremes as in the paper, or with the sides swapped too."""
    if coordinates == "body":
        flipped, axis_sum = image[:, _mirror_columns(image.shape[1])], 1.0
    else:
        flipped, axis_sum = image.copy(), image[..., 0].min() + image[..., 0].max()
    flipped[..., 0] = axis_sum - flipped[..., 0]
    return np.ascontiguousarray(flipped)


def randomly_scaled(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Scale x and y about their centre, from a half up to as much as stays within 0..1."""
    extents = [(float(image[..., c].min()), float(image[..., c].max())) for c in range(2)]
    centre = [(low + high) / 2 for low, high in extents]
    room = min(min(high + low, 2 - high - low) / max(high - low, 1e-3) for low, high in extents)
    factor = rng.uniform(0.5, max(0.5, np.floor(room * 10) / 10))
    matrix = np.column_stack([np.diag([factor, factor, 1]), np.array([*centre, 0]) * (1 - factor)])
    return cv2.transform(image, matrix)


@cache
def _stand_ins(walk: tuple[str, ...], names: tuple[str, ...]) -> list[tuple[int, int]]:
    """List (node, what replaces it when missing), in the order in which to fill them.

    A missing hand ends up at its pose wrist and a missing face at the nose, as in the paper.
    Any other point takes its parent's place.
    """
    pairs = []
    for hand, wrist in ((LEFT_HAND[0], "left_wrist"), (RIGHT_HAND[0], "right_wrist")):
        if wrist in names:
            pairs.append((hand, wrist))
    pairs += [(name, walk[walk.index(name) - 1]) for name in dict.fromkeys(walk) if name != ROOT]
    return [(names.index(node), names.index(stand_in)) for node, stand_in in pairs]


@cache
def _mirror_columns(count: int) -> np.ndarray:
    walk = columns(with_nose=count == len(columns()))
    order = Layout("tssi", NODES).mirror_order
    return np.array([walk.index(NODES[order[NODES.index(name)]]) for name in walk])
