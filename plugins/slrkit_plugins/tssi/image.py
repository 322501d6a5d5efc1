"""Turns keypoints into a (T, columns, 3) float32 image, and augments it."""

from functools import cache
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np
import torch
from torch import Tensor

from slrkit import Layout
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND
from slrkit.networks.landmarks import Landmarks, at_times
from slrkit_plugins.tssi.tree import NODES, NOSE, ROOT, columns

Coordinates = Literal["image", "body"]

# Body-centred images put the neck in the middle and span this many shoulder widths.
_BODY_SPAN = 4.0


def skeleton_image(landmarks: Landmarks, *, coordinates: Coordinates, depth: bool) -> Tensor:
    """Write a row for each frame with a body: x, y, and z or 0."""
    walk = columns(with_nose=not landmarks.layout.lacks([NOSE]))
    names = (*dict.fromkeys(walk), "left_wrist", "right_wrist")
    points = (landmarks.body_centred() if coordinates == "body" else landmarks).select(names)
    points = points[~points[:, names.index(ROOT), 0].isnan()]
    torch._check(points.shape[0] > 0)
    # Each column takes the first point that is found among its node and that node's stand-ins.
    choices = torch.tensor(_choices(walk, names))
    lost = points[..., 0].isnan()[:, choices]
    chosen = choices[torch.arange(len(walk)), lost.int().argmin(2)]
    image = points.gather(1, chosen[..., None].expand(-1, -1, 3)).nan_to_num()
    image = image * torch.tensor([1.0, 1.0, depth])
    if coordinates == "body":
        return image / _BODY_SPAN + torch.tensor([0.5, 0.5, 0])
    size = landmarks.size[[0, 1, 0]]
    lowest = image.amin((0, 1)).clamp(max=0) * torch.tensor([1, 1, 0])
    return torch.where(size > 0, image / size, image - lowest)


def with_rows(image: np.ndarray, rows: int) -> np.ndarray:
    """Stretch time bilinearly, with half-pixel centres and no anti-aliasing."""
    return cv2.resize(image, (image.shape[1], rows), interpolation=cv2.INTER_LINEAR)


def fit_rows(image: Tensor, rows: int) -> Tensor:
    """Shrink a longer image as `with_rows` does, and put zero rows below a shorter one."""
    length, row = torch.scalar_tensor(image.shape[0]), torch.arange(rows)
    times = (row + 0.5) * (length / rows).clamp(min=1) - 0.5
    fitted = at_times(image.flatten(1)[None], times[None])[0] * (row < length)[:, None]
    return fitted.unflatten(1, (-1, 3))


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
def _choices(walk: tuple[str, ...], names: tuple[str, ...]) -> list[list[int]]:
    """List each column's node and then its stand-ins, as indices into `names`, ending at the root.

    A missing hand ends up at its pose wrist and a missing face at the nose, as in the paper.
    Any other point takes its parent's place.
    """
    wrists = {LEFT_HAND[0]: ["left_wrist"], RIGHT_HAND[0]: ["right_wrist"]}
    chains = {ROOT: [ROOT]}
    for parent, node in pairwise(walk):
        chains.setdefault(node, [node, *wrists.get(node, []), *chains[parent]])
    longest = max(map(len, chains.values()))
    return [[names.index(n) for n in (chains[node] + [ROOT] * longest)[:longest]] for node in walk]


@cache
def _mirror_columns(count: int) -> np.ndarray:
    walk = columns(with_nose=count == len(columns()))
    order = Layout("tssi", NODES).mirror_order
    return np.array([walk.index(NODES[order[NODES.index(name)]]) for name in walk])
