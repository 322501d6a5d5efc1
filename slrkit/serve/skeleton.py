"""The landmarks that the page draws, and the lines between them."""

from typing import Any

import numpy as np

from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND, Layout

_SHOWN_CONFIDENCE = 0.5
_ARMS = [
    f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow", "wrist")
]
_LIPS = [f"face_{n}" for n in (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 61)]
_BROWS = [[f"face_{n}" for n in brow] for brow in ((46, 53, 52, 65, 55), (276, 283, 282, 295, 285))]


def _hand(points: tuple[str, ...]) -> list[list[str]]:
    fingers = [list(points[knuckle : knuckle + 4]) for knuckle in range(5, 21, 4)]
    return [list(points[:5]), [points[0], *points[5::4], points[0]], *fingers]


_CHAINS = {
    "body": [_ARMS[2::-1] + _ARMS[3:]],
    "face": [_LIPS, *_BROWS],
    "left_hand": _hand(LEFT_HAND),
    "right_hand": _hand(RIGHT_HAND),
}


class Skeleton:
    """As much of the drawing as a layout has the points for."""

    def __init__(self, layout: Layout) -> None:
        self._chains = {
            part: [kept for c in chains if (kept := [n for n in c if not layout.lacks([n])])]
            for part, chains in _CHAINS.items()
        }
        names = (name for chains in self._chains.values() for chain in chains for name in chain)
        self._names = list(dict.fromkeys(names))

    def describe(self) -> dict[str, Any]:
        """Name the points, and give each part's lines as runs of places among them."""
        lines = {
            part: [[self._names.index(name) for name in chain] for chain in chains]
            for part, chains in self._chains.items()
        }
        return {"points": self._names, "lines": lines}

    def points(self, keypoints: Keypoints) -> list[list[float] | None]:
        """Return one frame's [x, y] in fractions of its size, or None for a point not seen."""
        drawn = keypoints.select(self._names)
        fractions = np.round(drawn.xy[0] / np.array(drawn.size, float), 4).tolist()
        seen = drawn.confidence[0] >= _SHOWN_CONFIDENCE
        return [xy if shown else None for xy, shown in zip(fractions, seen, strict=True)]
