"""The names of landmarks, and the layouts that MediaPipe and OpenPose give them in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from slrkit.errors import ClipError
from slrkit.wording import some

_FINGERS = ("index_finger", "middle_finger", "ring_finger", "pinky")
HAND_JOINTS = (
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("mcp", "pip", "dip", "tip")),
)
LEFT_HAND = tuple(f"left_hand_{joint}" for joint in HAND_JOINTS)
RIGHT_HAND = tuple(f"right_hand_{joint}" for joint in HAND_JOINTS)
FACE_MESH = tuple(f"face_{index}" for index in range(468))
OPENPOSE_FACE = tuple(f"face70_{index}" for index in range(70))

MEDIAPIPE_POSE = (
    "nose", "left_eye_inner", "left_eye", "left_eye_outer", "right_eye_inner", "right_eye",
    "right_eye_outer", "left_ear", "right_ear", "mouth_left", "mouth_right", "left_shoulder",
    "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_pinky",
    "right_pinky", "left_index", "right_index", "left_thumb", "right_thumb", "left_hip",
    "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle", "left_heel", "right_heel",
    "left_foot_index", "right_foot_index",
)  # fmt: skip
BODY_25 = (
    "nose", "neck", "right_shoulder", "right_elbow", "right_wrist", "left_shoulder", "left_elbow",
    "left_wrist", "mid_hip", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee",
    "left_ankle", "right_eye", "left_eye", "right_ear", "left_ear", "left_big_toe",
    "left_small_toe", "left_heel", "right_big_toe", "right_small_toe", "right_heel",
)  # fmt: skip
COCO_18 = BODY_25[:8] + BODY_25[9:19]

# A layout that lacks one of these points gives the midpoint of the two named beside it.
_STAND_INS = {
    "neck": ("left_shoulder", "right_shoulder"),
    "mid_hip": ("left_hip", "right_hip"),
    **{
        f"face_{mesh}": (f"face70_{nearest}", f"face70_{nearest}")
        for mesh, nearest in {
            46: 17, 53: 18, 52: 19, 65: 20, 276: 26, 283: 25, 282: 24, 295: 23, 7: 36, 159: 37,
            155: 39, 145: 41, 249: 45, 386: 44, 382: 42, 374: 46, 13: 62, 14: 66, 78: 60, 324: 64,
        }.items()
    },
}  # fmt: skip


def _face_pairs() -> Iterable[tuple[str, str]]:
    # The mesh numbers the midline and the right half first, then the left half in the same order.
    midline = {0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200}
    right_half = (FACE_MESH[index] for index in range(248) if index not in midline)
    yield from zip(right_half, FACE_MESH[248:], strict=True)
    # Each arc of the 70-point face is its own reflection: jaw, brows, nostrils, eyes, lips, pupils.
    for arc in (
        range(17), range(17, 27), range(31, 36), (36, 37, 38, 39, 42, 43, 44, 45), (40, 41, 46, 47),
        range(48, 55), range(55, 60), range(60, 65), range(65, 68), (68, 69),
    ):  # fmt: skip
        names = [OPENPOSE_FACE[index] for index in arc]
        yield from zip(names, reversed(names), strict=True)


_FACE_OPPOSITES = {one: other for pair in _face_pairs() for one, other in (pair, pair[::-1])}
# TSSI's and LSM's faces take the left mouth corner one vertex off the right one's opposite.
_MOUTH_CORNERS = ("face_78", "face_324")


def opposite(point: str) -> str:
    """Name the landmark on the other side of the body; a midline point is its own."""
    sides = {"left": "right", "right": "left"}
    return _FACE_OPPOSITES.get(point) or "_".join(sides.get(w, w) for w in point.split("_"))


@dataclass(frozen=True)
class Layout:
    """The names of a keypoint array's landmarks, in order. Names hold no spaces."""

    name: str
    points: tuple[str, ...]

    def __post_init__(self) -> None:
        if spaced := [repr(point) for point in self.points if " " in point]:
            raise ValueError(f"landmark names must hold no spaces: {some(spaced)}")

    def __len__(self) -> int:
        return len(self.points)

    def lacks(self, names: Iterable[str]) -> list[str]:
        """List the names that it can give neither directly nor through a stand-in."""
        return [name for name in names if self._source(name) is None]

    def sources(self, names: tuple[str, ...]) -> np.ndarray:
        """Return (2, len(names)) indices: each name's position is the mean of two landmarks."""
        if names not in self._sources:
            if lacking := self.lacks(names):
                raise ClipError(f"its {self.name} keypoints lack {list_points(lacking)}")
            self._sources[names] = np.array([self._source(name) for name in names]).T
        return self._sources[names]

    @cached_property
    def mirror_order(self) -> np.ndarray:
        """(V,) index of each landmark's opposite, or its own if the layout lacks that."""
        order = np.array([self._index.get(opposite(p), i) for i, p in enumerate(self.points)])
        corners = [self._index[point] for point in _MOUTH_CORNERS if point in self._index]
        if (order[corners] == corners).all():
            order[corners] = corners[::-1]
        return order

    def _source(self, name: str) -> tuple[int, int] | None:
        first, second = (name, name) if name in self._index else _STAND_INS.get(name, ("", ""))
        if first in self._index and second in self._index:
            return self._index[first], self._index[second]
        return None

    @cached_property
    def _index(self) -> dict[str, int]:
        return {point: index for index, point in enumerate(self.points)}

    @cached_property
    def _sources(self) -> dict[tuple[str, ...], np.ndarray]:
        return {}


@cache
def layout_of(name: str, points: tuple[str, ...]) -> Layout:
    """Return the one shared Layout of these points, with its look-up tables."""
    return Layout(name, points)


def list_points(names: list[str]) -> str:
    """Name the first few landmarks, for a message."""
    return some(names, 4)


HOLISTIC = layout_of("holistic", MEDIAPIPE_POSE + FACE_MESH + LEFT_HAND + RIGHT_HAND)
OPENPOSE = layout_of("openpose", BODY_25 + OPENPOSE_FACE + LEFT_HAND + RIGHT_HAND)
