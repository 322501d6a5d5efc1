"""The lines that draw keypoints as a stick figure, whichever landmarks a layout has."""

from typing import Literal

import numpy as np

from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import HAND_JOINTS, HOLISTIC, OPENPOSE

BodyPart = Literal["trunk", "body", "face", "left", "right"]

_HAND = [(0, *range(base, base + 4)) for base in (1, 5, 9, 13, 17)]
_FACE = (
    (46, 53, 52, 65), (276, 283, 282, 295), (7, 159, 155, 145, 7), (249, 386, 382, 374, 249),
    (78, 13, 324, 14, 78),
)  # fmt: skip
_OUTLINE = (10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67)
# A line skips the landmarks that a layout lacks.
_LINES: dict[BodyPart, list[list[str]]] = {
    "trunk": [["left_shoulder", "left_hip"], ["right_shoulder", "right_hip"]],
    "body": [
        ["left_shoulder", "right_shoulder"],
        *([f"{s}_shoulder", f"{s}_elbow", f"{s}_wrist"] for s in ("left", "right")),
    ],
    "face": [
        *([f"face_{index}" for index in line] for line in (*_FACE, (*_OUTLINE, _OUTLINE[0]))),
        [f"face70_{index}" for index in range(17)],
        ["nose"],
    ],
    "left": [[f"left_hand_{HAND_JOINTS[joint]}" for joint in line] for line in _HAND],
    "right": [[f"right_hand_{HAND_JOINTS[joint]}" for joint in line] for line in _HAND],
}


class Skeleton:
    """One clip's figure. Landmarks with names of a plug-in's own are drawn as dots."""

    def __init__(self, keypoints: Keypoints) -> None:
        layout = keypoints.layout
        standard = {*HOLISTIC.points, *OPENPOSE.points}
        dots = [[name] for name in layout.points if name not in standard]
        self._lines: list[tuple[BodyPart, np.ndarray]] = []
        for part, lines in _LINES.items():
            for line in lines + dots * (part == "face"):
                # Without the body's wrist, the arm ends at the hand's.
                ends = [
                    n.replace("_wrist", "_hand_wrist") if layout.lacks([n]) else n for n in line
                ]
                if names := [name for name in ends if not layout.lacks([name])]:
                    self._lines.append((part, keypoints.select(names).xy))

    def strokes(self, row: int) -> list[tuple[BodyPart, np.ndarray]]:
        """List one frame's unbroken lines as (N, 2) points, back to front. N is 1 for a dot."""
        strokes = []
        for part, xy in self._lines:
            found = np.flatnonzero(np.isfinite(xy[row]).all(1))
            runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
            strokes += [(part, xy[row, run]) for run in runs if len(run)]
        return strokes

    def square(self) -> tuple[float, float, float]:
        """Return the left, top and side of a square around the head and wherever the hands go."""
        upper = [xy[:, :1] if part in ("trunk", "body") else xy for part, xy in self._lines]
        points = np.concatenate([np.empty((0, 2)), *(xy.reshape(-1, 2) for xy in upper)])
        points = points[np.isfinite(points).all(1)]
        if not len(points):
            return 0.0, 0.0, 1.0
        low, high = np.percentile(points, [0.2, 99.8], axis=0)
        side = 1.15 * float((high - low).max()) or 1.0
        left, top = ((low + high - side) / 2).tolist()
        return left, top, side


def telling_rows(keypoints: Keypoints, count: int) -> np.ndarray:
    """Spread `count` frames over the part of a clip in which a hand is seen."""
    hands = ["_hand_" in name for name in keypoints.layout.points]
    seen = np.flatnonzero(keypoints.found[:, hands].any(1))
    rows = seen if len(seen) else np.arange(len(keypoints))
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]
