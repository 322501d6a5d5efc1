"""What `.pose` files call each landmark, and which landmarks their viewers join."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import quote, unquote

from pose_format import PoseHeader
from pose_format.pose_header import PoseHeaderComponent

from slrkit.features import layouts
from slrkit.features.layouts import Layout

with warnings.catch_warnings():
    # The module has an invalid escape, of which Python warns wherever the installer made no .pyc.
    warnings.filterwarnings("ignore", ".*invalid escape sequence")
    from pose_format.utils.openpose import OpenPose_Components, hand_colors

_OTHER = "SLRKIT_POINTS"


@dataclass(frozen=True)
class _Part:
    """A standard component, with the landmark that each of its points is."""

    standard: PoseHeaderComponent
    landmarks: Sequence[str]

    def reduced(self, landmarks: Sequence[str], point_format: str) -> PoseHeaderComponent:
        places = {self.landmarks.index(name): place for place, name in enumerate(landmarks)}
        whole = self.standard
        limbs = [(places[a], places[b]) for a, b in whole.limbs if a in places and b in places]
        points = [whole.points[index] for index in places]
        return PoseHeaderComponent(whole.name, points, limbs, whole.colors, point_format)


def _holistic(
    name: str, landmarks: Sequence[str], points: Iterable[str], chains: str, colours: list
) -> _Part:
    limbs = [limb for chain in chains.split(",") for limb in pairwise(map(int, chain.split()))]
    return _Part(
        PoseHeaderComponent(name, [*map(str.upper, points)], limbs, colours, ""), landmarks
    )


_BODY_CHAINS = """0 1 2 3 7, 0 4 5 6 8, 9 10, 11 12 24, 11 23 24, 11 13 15 17 19, 15 19, 15 21,
    12 14 16 18 20, 16 20, 16 22, 23 25 27 29 31, 27 31, 24 26 28 30 32, 28 32"""
_HAND_CHAINS = """0 1 2 3 4, 0 5 9 13 17, 0 17 18 19 20, 5 6 7 8, 9 10 11 12, 13 14 15 16"""
# The mesh's contours: outer and inner lips, eyes, brows and the outline.
_FACE_CHAINS = """61 146 91 181 84 17 314 405 321 375 291 409 270 269 267 0 37 39 40 185 61,
    78 95 88 178 87 14 317 402 318 324 308 415 310 311 312 13 82 81 80 191 78,
    263 249 390 373 374 380 381 382 362 398 384 385 386 387 388 466 263,
    33 7 163 144 145 153 154 155 133 173 157 158 159 160 161 246 33,
    276 283 282 295 285, 300 293 334 296 336, 46 53 52 65 55, 70 63 105 66 107,
    10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 152
    148 176 149 150 136 172 58 132 93 234 127 162 21 54 103 67 109 10"""

_BODY, _FACE, _JOINTS = layouts.MEDIAPIPE_POSE, layouts.FACE_MESH, layouts.HAND_JOINTS
_HANDS = (layouts.LEFT_HAND, layouts.RIGHT_HAND)
_FAMILIES = {
    layouts.HOLISTIC: [
        _holistic("POSE_LANDMARKS", _BODY, _BODY, _BODY_CHAINS, [(255, 0, 0)]),
        _holistic("FACE_LANDMARKS", _FACE, map(str, range(468)), _FACE_CHAINS, [(128, 0, 0)]),
        _holistic("LEFT_HAND_LANDMARKS", _HANDS[0], _JOINTS, _HAND_CHAINS, hand_colors),
        _holistic("RIGHT_HAND_LANDMARKS", _HANDS[1], _JOINTS, _HAND_CHAINS, hand_colors),
    ],
    layouts.OPENPOSE: [
        *map(_Part, OpenPose_Components, (layouts.BODY_25, layouts.OPENPOSE_FACE, *_HANDS))
    ],
}
_LANDMARKS = {
    (part.standard.name, point): landmark
    for parts in _FAMILIES.values()
    for part in parts
    for point, landmark in zip(part.standard.points, part.landmarks, strict=True)
}


def header_landmarks(header: PoseHeader) -> tuple[Layout, list[int]]:
    """Name the points that are known landmarks, and give their places in the file."""
    points = ((part.name, point) for part in header.components for point in part.points)
    places: dict[str, int] = {}
    for place, (part, point) in enumerate(points):
        if (
            name := unquote(point).replace(" ", "_")
            if part == _OTHER
            else _LANDMARKS.get((part, point))
        ):
            places.setdefault(name, place)
    openpose = {part.name for part in OpenPose_Components} & {c.name for c in header.components}
    family = layouts.OPENPOSE if openpose else layouts.HOLISTIC
    return layouts.layout_of(family.name, tuple(places)), list(places.values())


def layout_components(
    layout: Layout, point_format: str
) -> tuple[list[PoseHeaderComponent], list[int]]:
    """Describe a layout in the standard components that name most of it.

    Returns the components, and the layout's index of each of their points.
    """
    points = set(layout.points)
    family = max(_FAMILIES, key=lambda f: (len(points & set(f.points)), f.name == layout.name))
    parts = {name: part for part in _FAMILIES[family] for name in part.landmarks}
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(layout.points):
        groups.setdefault(parts[name].standard.name if name in parts else _OTHER, []).append(index)
    components = []
    for group, indices in groups.items():
        names = [layout.points[index] for index in indices]
        if group == _OTHER:
            # pose-format cuts a name short unless each of its characters is one byte.
            names = list(map(quote, names))
            components.append(PoseHeaderComponent(group, names, [], [(0, 0, 255)], point_format))
        else:
            components.append(parts[names[0]].reduced(names, point_format))
    return components, [index for indices in groups.values() for index in indices]
