"""Follows the hands of a tracked body."""

import numpy as np

from slrkit.features.layouts import MEDIAPIPE_POSE
from slrkit_plugins.holistic.networks import Networks
from slrkit_plugins.holistic.regions import Region, planar

_PALM = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


class HandTracker:
    def __init__(self, networks: Networks, side: str) -> None:
        self._networks = networks
        self._arm = [MEDIAPIPE_POSE.index(f"{side}_{p}") for p in ("wrist", "pinky", "index")]
        self._hand: np.ndarray | None = None

    def push(self, pixels: np.ndarray, body: np.ndarray) -> np.ndarray | None:
        previous, self._hand = self._hand, None
        if body[self._arm[0], 3] <= 0.1:
            return None
        wrist, pinky, index = planar(body[self._arm])
        knuckles = (2 * index + pinky) / 3
        rough = Region.pointing(knuckles, knuckles - wrist).grown(2.7, rise=0.1)
        region = self._networks.hand_region(pixels, rough)
        if previous is not None:
            hand = planar(previous)
            up = (hand[5] + hand[13]) / 4 + hand[9] / 2 - hand[0]
            held = Region.around(hand[_PALM], 1j * up, rise=0.1).grown(2)
            offset, ratio = (
                (held.centre - region.centre) / region.across,
                held.across / region.across,
            )
            local = (hand - region.centre) / region.across
            if (
                abs(np.angle(ratio, deg=True)) <= 40
                and max(abs(offset.real), abs(offset.imag)) <= 0.2
                and abs(abs(ratio) - 1) <= 0.4
                and max(abs(local.real).max(), abs(local.imag).max()) <= 0.45
            ):
                region = held
        self._hand = self._networks.hand(pixels, region)
        return self._hand
