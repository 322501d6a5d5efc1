"""The demo's made-up signs, as the poses of cartoon signers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from slrkit.features.layouts import LEFT_HAND, OPENPOSE_FACE, RIGHT_HAND

FPS = 16
FRAME_SIZE = 224, 192

Colour = tuple[int, int, int]
Expression = Literal["plain", "mouth_open", "eyes_shut"]

# The wrist's offset in shoulder widths, from a phase in radians.
_MOVEMENTS: dict[str, Callable[[float], tuple[float, float]]] = {
    "hold": lambda phase: (0.03 * np.sin(phase), 0.03 * np.cos(phase)),
    "wave": lambda phase: (0.3 * np.sin(phase), 0.0),
    "tap": lambda phase: (0.0, 0.3 * np.sin(phase)),
}
# How far each finger is stretched, from the thumb to the little finger.
_HAND_SHAPES = {"open": (1, 1, 1, 1, 1), "fist": (0, 0, 0, 0, 0), "point": (0, 1, 0, 0, 0)}
_FINGER_ANGLES = np.radians([62, 24, 4, -16, -38])


@dataclass(frozen=True)
class Sign:
    movement: str = "hold"
    hand_shape: str = "open"
    expression: Expression = "plain"


SIGNS = {
    "move-wave": Sign(movement="wave"),
    "move-tap": Sign(movement="tap"),
    "hand-fist": Sign(hand_shape="fist"),
    "hand-point": Sign(hand_shape="point"),
    "face-mouth": Sign(expression="mouth_open"),
    "face-eyes": Sign(expression="eyes_shut"),
}


@dataclass(frozen=True, eq=False)
class Signer:
    """A cartoon's looks and habits. It performs every sign with the same timing, so that two
    glosses of a family differ in the one thing alone and no stream can learn them by a side effect.
    """

    neck: np.ndarray
    shoulder_width: float
    hand_place: np.ndarray
    skin: Colour
    shirt: Colour
    wall: Colour
    num_frames: int
    rate_hz: float
    phase: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        def colour(base: Colour, spread: int, shade: float) -> Colour:
            red, green, blue = (
                (shade * (base + rng.uniform(-spread, spread, 3))).astype(int).tolist()
            )
            return red, green, blue

        return cls(
            neck=np.array([120, 84]) + rng.uniform(-8, 8, 2),
            shoulder_width=rng.uniform(58, 68),
            hand_place=np.array([-0.62, 0.28]) + rng.uniform(-0.06, 0.06, 2),
            skin=colour((232, 184, 148), 8, rng.uniform(0.8, 1.0)),
            shirt=colour((58, 84, 128), 20, 1.0),
            wall=colour((118, 136, 132), 14, 1.0),
            num_frames=int(rng.integers(26, 33)),
            rate_hz=rng.uniform(0.9, 1.2),
            phase=rng.uniform(0, 2 * np.pi),
        )


@dataclass(frozen=True)
class Pose:
    """One frame: landmarks in pixels by their OpenPose names, and the face's expression."""

    points: dict[str, np.ndarray]
    expression: Expression


def perform(signer: Signer, sign: Sign) -> list[Pose]:
    """Return a pose for each frame of the sign."""
    poses = []
    for frame in range(signer.num_frames):
        phase = signer.phase + 2 * np.pi * signer.rate_hz * frame / FPS
        wrist = signer.hand_place + _MOVEMENTS[sign.movement](phase)
        points = _trunk() | _face(sign.expression)
        points |= _arm("right", wrist, sign.hand_shape) | _arm("left", np.array([0.4, 1.3]), "open")
        pixels = {n: signer.neck + signer.shoulder_width * np.array(p) for n, p in points.items()}
        poses.append(Pose(pixels, sign.expression))
    return poses


# Below, lengths are shoulder widths from the neck. The signer's right is the picture's left.


def _trunk() -> dict:
    points: dict = {"neck": (0, 0), "nose": (0, -0.52), "mid_hip": (0, 1.5)}
    for side, x in (("right", -1), ("left", 1)):
        points |= {
            f"{side}_shoulder": (0.5 * x, 0),
            f"{side}_hip": (0.36 * x, 1.5),
            f"{side}_eye": (0.12 * x, -0.66),
            f"{side}_ear": (0.3 * x, -0.58),
        }
    return points


def _arm(side: str, wrist: np.ndarray, shape: str) -> dict:
    outwards = 1 if side == "left" else -1
    elbow = np.array([0.66 * outwards, 0.72]) + 0.3 * (wrist - [0.62 * outwards, 0.28]) * [1, 0.6]
    heading = np.arctan2(*(wrist - elbow)[::-1])
    joints = [wrist]
    for angle, stretch in zip(_FINGER_ANGLES, _HAND_SHAPES[shape], strict=True):
        direction = np.array([np.cos(turn := heading - outwards * angle), np.sin(turn)])
        reaches = (0.15, 0.23, 0.3, 0.36) if stretch else (0.15, 0.17, 0.14, 0.11)
        joints += [wrist + reach * direction for reach in reaches]
    hand = dict(zip(LEFT_HAND if side == "left" else RIGHT_HAND, joints, strict=True))
    return hand | {f"{side}_elbow": elbow, f"{side}_wrist": wrist}


def _face(expression: Expression) -> dict:
    def ring(count: int, centre: tuple, radii: tuple, start: float = -1, turn: float = 2) -> list:
        angles = np.pi * (start + turn * np.arange(count) / count)
        return list(np.add(centre, np.multiply(radii, np.c_[np.cos(angles), np.sin(angles)])))

    eye = 0.065, 0.006 if expression == "eyes_shut" else 0.055
    gap = 0.085 if expression == "mouth_open" else 0.008
    points = [
        *ring(17, (0, -0.58), (0.3, 0.37), start=1, turn=-17 / 16),
        *(p for x in (-0.12, 0.12) for p in ring(5, (x, -0.74), (0.08, 0.03), turn=5 / 4)),
        *((0, y) for y in np.linspace(-0.64, -0.52, 4)),
        *((x, -0.49) for x in np.linspace(-0.04, 0.04, 5)),
        *ring(6, (-0.12, -0.66), eye),
        *ring(6, (0.12, -0.66), eye),
        *ring(12, (0, -0.37), (0.12, gap + 0.015)),
        *ring(8, (0, -0.37), (0.1, gap)),
        *((x, -0.66) for x in (-0.12, 0.12)),
    ]
    return dict(zip(OPENPOSE_FACE, points, strict=True))
