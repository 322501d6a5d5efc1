"""Follows the hands of a tracked body."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slrkit.features.layouts import HAND_JOINTS, MEDIAPIPE_POSE
from slrkit_plugins.holistic.body import shoulder_width
from slrkit_plugins.holistic.networks import Hand, Networks
from slrkit_plugins.holistic.regions import Region, in_view, planar

_ARMS = [
    [MEDIAPIPE_POSE.index(f"{side}_{joint}") for joint in ("elbow", "wrist", "pinky", "index")]
    for side in ("left", "right")
]
_WRIST = HAND_JOINTS.index("wrist")
_KNUCKLES = [HAND_JOINTS.index(f"{name}_finger_mcp") for name in ("index", "middle", "ring")]
_PALM = [i for i, joint in enumerate(HAND_JOINTS) if not joint.endswith(("_dip", "_tip"))]

# In shoulder widths: how far a hand may be from its arm's wrist, how close two sightings of one
# hand are, the side of a region that fits a hand, and how deep in the frame a whole hand is.
_REACH, _SAME, _HAND_SIDE, _WHOLE = 0.35, 0.08, 0.9, 0.15
# A hand that moved by less than this fraction of its region has kept its angle and size.
_STEADY = 0.15


class Arm(NamedTuple):
    """Where the body's landmarks put one arm."""

    elbow: complex
    wrist: complex
    knuckles: complex
    visibility: float
    shoulder_width: float


class HandTracker:
    """Tries a few regions for each hand, the likeliest first, until one holds that hand."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._last: list[tuple[Hand, Arm] | None] = [None, None]

    def push(self, pixels: np.ndarray, body: np.ndarray | None) -> list[np.ndarray | None]:
        """Return the (21, 4) landmarks of the left hand and the right, or None for one not seen."""
        if body is None:
            self._last = [None, None]
            return [None, None]
        arms = [_arm(body, joints) for joints in _ARMS]
        hands: list[Hand | None] = [None, None]
        for side, arm in enumerate(arms):
            for region in self._regions(pixels, arm, self._last[side]):
                hand = self._networks.hand(pixels, region)
                if hand is None or not _fits(hand, arm, pixels):
                    continue
                if (other := hands[1 - side]) and _is_same(hand, other, arm):
                    # One hand hides the other, and both searches found it: its looks decide.
                    if hand.looks_right != bool(side):
                        continue
                    hands[1 - side] = None
                hands[side] = hand
                break
        self._last = [(hand, arm) if hand else None for hand, arm in zip(hands, arms, strict=True)]
        return [hand.rows if hand else None for hand in hands]

    def _regions(
        self, pixels: np.ndarray, arm: Arm, last: tuple[Hand, Arm] | None
    ) -> Iterator[Region]:
        held = None
        if last:
            moved, region = arm.knuckles - last[1].knuckles, _region_of(last[0])
            held = Region(region.centre + moved, region.across)
            if abs(moved) < _STEADY * held.side:
                yield held
                held = None
        # The body network also places hands that are outside the frame. Nothing can find those.
        if arm.visibility > 0.1 and in_view(arm.knuckles, pixels):
            rough = Region.pointing(arm.knuckles, arm.knuckles - arm.wrist).grown(2.7, rise=0.1)
            yield self._networks.hand_region(pixels, rough)
        if held and in_view(held.centre, pixels):
            yield held
        # A hand that points at the camera or is blurred gives the rough region no size or angle.
        if arm.visibility > 0.5 and in_view(arm.knuckles, pixels, by=_WHOLE * arm.shoulder_width):
            along = np.exp(1j * np.angle(arm.wrist - arm.elbow))
            yield Region.pointing(arm.knuckles, along * _HAND_SIDE / 2 * arm.shoulder_width)


def _arm(body: np.ndarray, joints: list[int]) -> Arm:
    elbow, wrist, pinky, index = planar(body[joints])
    return Arm(elbow, wrist, (2 * index + pinky) / 3, body[joints[1], 3], shoulder_width(body))


def _region_of(hand: Hand) -> Region:
    points = planar(hand.rows)
    index, middle, ring = points[_KNUCKLES]
    up = (index + ring) / 4 + middle / 2 - points[_WRIST]
    return Region.around(points[_PALM], 1j * up, rise=0.1).grown(2)


def _fits(hand: Hand, arm: Arm, pixels: np.ndarray) -> bool:
    """Say whether a hand is at the end of this arm, and more seen than guessed."""
    points = planar(hand.rows)
    attached = abs(points[_WRIST] - arm.wrist) <= _REACH * arm.shoulder_width
    return bool(attached and in_view(points.mean(), pixels))


def _is_same(one: Hand, other: Hand, arm: Arm) -> bool:
    # Two hands pressed together lie in the same place too, but one of them looks left.
    apart = abs(planar(one.rows - other.rows)).mean()
    return one.looks_right == other.looks_right and apart < _SAME * arm.shoulder_width
