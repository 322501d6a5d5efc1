"""Puts the body, face and hand trackers together."""

from collections.abc import Iterable, Iterator

import numpy as np

from slrkit.features.layouts import FACE_MESH, HAND_JOINTS, MEDIAPIPE_POSE
from slrkit.video import Frame
from slrkit_plugins.holistic.body import BodyTracker
from slrkit_plugins.holistic.face import FaceTracker
from slrkit_plugins.holistic.hands import HandTracker
from slrkit_plugins.holistic.networks import Networks


class HolisticTracker:
    """Gives (V, 4) rows for one person: the body, then the face and the hands if they are on."""

    def __init__(self, networks: Networks, *, face: bool, hands: bool) -> None:
        self._body = BodyTracker(networks)
        self._face = FaceTracker(networks) if face else None
        self._hands = HandTracker(networks) if hands else None

    @property
    def people(self) -> int:
        """The most people that it has seen at once."""
        return self._body.people

    def push(self, frame: Frame) -> np.ndarray:
        """Answer for a live frame, at once."""
        return self._rows(frame, self._body.push(frame))

    def track(self, frames: Iterable[Frame]) -> Iterator[np.ndarray]:
        """Answer for each frame of a recording, which looking ahead makes cheaper."""
        return (self._rows(frame, body) for frame, body in self._body.track(frames))

    def _rows(self, frame: Frame, body: np.ndarray | None) -> np.ndarray:
        parts: list[tuple[np.ndarray | None, tuple[str, ...]]] = [(body, MEDIAPIPE_POSE)]
        if self._face:
            parts.append((self._face.push(frame.pixels, body), FACE_MESH))
        if self._hands:
            parts += [(hand, HAND_JOINTS) for hand in self._hands.push(frame.pixels, body)]
        return np.concatenate([_missing(len(names)) if r is None else r for r, names in parts])


def _missing(count: int) -> np.ndarray:
    return np.full((count, 4), (np.nan, np.nan, np.nan, 0), np.float32)
