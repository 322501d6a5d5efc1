"""Puts the body, face and hand trackers together."""

import numpy as np

from slrkit.features.layouts import FACE_MESH, HAND_JOINTS, MEDIAPIPE_POSE
from slrkit.video import Frame
from slrkit_plugins.holistic.body import BodyTracker
from slrkit_plugins.holistic.face import FaceTracker
from slrkit_plugins.holistic.hands import HandTracker
from slrkit_plugins.holistic.networks import Networks


class HolisticTracker:
    def __init__(self, networks: Networks, *, face: bool, hands: bool) -> None:
        self._body = BodyTracker(networks)
        self._parts: list = [(FaceTracker(networks), len(FACE_MESH))] * face
        self._parts += [
            (HandTracker(networks, s), len(HAND_JOINTS)) for s in ("left", "right")
        ] * hands

    def push(self, frame: Frame) -> np.ndarray:
        body = self._body.push(frame.pixels, frame.time_s)
        parts = [(body, len(MEDIAPIPE_POSE))]
        parts += [(None if body is None else t.push(frame.pixels, body), n) for t, n in self._parts]
        missing = np.float32([np.nan, np.nan, np.nan, 0])
        return np.concatenate([np.tile(missing, (n, 1)) if p is None else p for p, n in parts])
