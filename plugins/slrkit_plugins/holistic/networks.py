"""MediaPipe's six networks, each as a question about a region of a frame.

Landmarks are (V, 4) float32 rows of x, y, z and confidence, in pixels of the frame.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slrkit_plugins.holistic.regions import Region, box, planar
from slrkit_plugins.holistic.runtime import Network, sigmoid

_PRESENT = 0.5
# The side of each grid of anchors, and the anchors in each of its cells.
_POSE_GRIDS = ((28, 2), (14, 2), (7, 6))
_FACE_GRIDS = ((16, 2), (8, 6))


class Hand(NamedTuple):
    """A hand's 21 landmarks, and whether it has the shape of a right hand."""

    rows: np.ndarray
    looks_right: bool


class Networks:
    """The networks of one tracker. All are loaded at once, so that no live frame waits for one.

    Only the three large ones use bfloat16: the others would save little, and its 8 bits would
    round the face mesh's small movements.
    """

    def __init__(self, files: dict[str, Path], *, face: bool, hands: bool, bf16: bool) -> None:
        self._pose_detector = Network(files["pose_detection"], (0, 1), detector=True, bf16=bf16)
        # Output 2 is the segmentation mask, whose decoder is much of the model's work.
        self._pose = Network(files["pose_landmark_full"], (0, 1, 3), bf16=bf16)
        if hands:
            self._hand_recrop = Network(files["hand_recrop"], (0,))
            self._hand = Network(files["hand_landmark_full"], (0, 1, 2), bf16=bf16)
        if face:
            short_range = files["face_detection_short_range"]
            self._face_detector = Network(short_range, (0, 1), detector=True)
            self._face = Network(files["face_landmark"], (0, 1))

    def people(self, pixels: np.ndarray) -> list[Region]:
        """Find the region of each body in the frame, the surest first."""
        height, width = pixels.shape[:2]
        frame = Region(complex(width, height) / 2, max(width, height))
        found = _detect(self._pose_detector, _POSE_GRIDS, pixels, frame)
        return [body_region(points[0], points[1]) for points in found]

    def body(self, pixels: np.ndarray, region: Region) -> np.ndarray | None:
        """Return the 33 body landmarks, then the two that `body_region` takes."""
        points, score, heat = self._pose(pixels, region)
        if not score.item() > _PRESENT:
            return None
        points = points.reshape(-1, 5)[:35]
        fractions = points[:, :3] / self._pose.size
        fractions[:, :2] = refined(fractions[:, :2], heat)
        return region.landmarks(fractions, sigmoid(points[:, 3]))

    def hand_region(self, pixels: np.ndarray, rough: Region) -> Region:
        """Fit a region to the hand that lies somewhere in a rough one."""
        (points,) = self._hand_recrop(pixels, rough)
        centre, wrist = rough.to_frame(planar(points.reshape(2, 2)) / self._hand_recrop.size)
        return Region.pointing(centre, centre - wrist).grown(1, rise=0.1)

    def hand(self, pixels: np.ndarray, region: Region) -> Hand | None:
        points, score, rightness = self._hand(pixels, region)
        if not score.item() > _PRESENT:
            return None
        fractions = points.reshape(-1, 3) / self._hand.size / (1, 1, 0.4)
        return Hand(region.landmarks(fractions, score.item()), rightness.item() > 0.5)

    def face_region(self, pixels: np.ndarray, rough: Region) -> Region | None:
        """Fit a region to the face in a rough one, if there is one."""
        found = _detect(self._face_detector, _FACE_GRIDS, pixels, rough)
        if not found:
            return None
        centre, width, height = box(found[0])
        level = np.exp(1j * np.angle(found[0][1] - found[0][0]))  # from eye to eye
        return Region(centre - 0.1j * height * level, 2 * max(width, height) * level)

    def face(self, pixels: np.ndarray, region: Region) -> np.ndarray | None:
        points, logit = self._face(pixels, region)
        score = sigmoid(logit).item()
        if not score > _PRESENT:
            return None
        return region.landmarks(points.reshape(-1, 3) / self._face.size, score)


def body_region(hips: complex, top: complex) -> Region:
    """The region of a whole body, from its mid-hip point and a point above its head."""
    return Region.pointing(hips, top - hips).grown(1.25)


def refined(points: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Move each point to the centre of mass of its heat map's 7x7 window, if that has a peak.

    Args:
        points: (V, 2) fractions of the region.
        heat: (S, S, V or more) logits.
    """
    size = len(heat)
    cells = (points * size).astype(int)
    window = cells[..., None] + np.arange(-3, 4)  # (V, 2, 7)
    inside = (window >= 0) & (window < size)
    columns, rows = window.clip(0, size - 1).swapaxes(0, 1)
    weights = sigmoid(
        heat[rows[:, :, None], columns[:, None], np.arange(len(points))[:, None, None]]
    )
    weights *= inside[:, 1, :, None] & inside[:, 0, None]  # (V, 7, 7)
    peaked = inside[..., 3].all(1) & (weights.max((1, 2)) >= _PRESENT)
    weights, result = weights[peaked], points.copy()
    margins = np.stack([weights.sum(1), weights.sum(2)], 1)
    result[peaked] = (margins * window[peaked]).sum(2) / margins.sum(2) / size
    return result


def _detect(
    network: Network, grids: tuple[tuple[int, int], ...], pixels: np.ndarray, region: Region
) -> list[np.ndarray]:
    """Return each detection's keypoints, the surest first, averaged over overlapping boxes."""
    boxes, logits = network(pixels, region)
    (likely,) = np.nonzero(logits[:, 0] >= 0)
    likely = likely[np.argsort(-logits[likely, 0], kind="stable")]
    scores = sigmoid(logits[likely, 0])
    pairs = boxes[likely].reshape(len(likely), boxes.shape[1] // 2, 2) / network.size
    anchors = _anchors(grids)[likely]
    centres, sizes, keypoints = pairs[:, 0] + anchors, pairs[:, 1], pairs[:, 2:] + anchors[:, None]
    low, high, areas = centres - sizes / 2, centres + sizes / 2, sizes.prod(1)
    found, waiting = [], np.ones(len(likely), bool)
    while waiting.any():
        best = waiting.argmax()
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
        same = waiting & (shared > 0.3 * (areas + areas[best] - shared))
        same[best] = True
        found.append(region.to_frame(planar(np.average(keypoints[same], 0, scores[same]))))
        waiting &= ~same
    return found


@cache
def _anchors(grids: tuple[tuple[int, int], ...]) -> np.ndarray:
    """(N, 2) anchor centres in fractions of the region: grid by grid, then row by row."""
    return np.concatenate(
        [
            ((np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) / side).repeat(count, 0)
            for side, count in grids
        ]
    )
