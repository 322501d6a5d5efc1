"""Follows the face of a tracked body."""

import numpy as np

from slrkit.features.layouts import MEDIAPIPE_POSE
from slrkit_plugins.holistic.networks import Networks
from slrkit_plugins.holistic.regions import Region, box, planar

_HEAD = slice(MEDIAPIPE_POSE.index("left_shoulder"))
_NOSE, _RIGHT_EYE, _LEFT_EYE = map(MEDIAPIPE_POSE.index, ("nose", "right_eye", "left_eye"))
_MESH_NOSE, _MESH_RIGHT_EYE, _MESH_LEFT_EYE = 1, 33, 263
# The mesh is trusted while its nose is within this fraction of its region from the body's.
_DRIFT = 0.15


class FaceTracker:
    """Looks for the face where it last was, and with the detector only when it is not there."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._face: np.ndarray | None = None

    def push(self, pixels: np.ndarray, body: np.ndarray | None) -> np.ndarray | None:
        """Return the (468, 4) mesh, or None if it is not seen."""
        previous, self._face = self._face, None
        if body is None:
            return None
        head = planar(body[_HEAD])
        if previous is not None:
            mesh = planar(previous)
            region = _upright_around(mesh, mesh[_MESH_LEFT_EYE] - mesh[_MESH_RIGHT_EYE], 1.5)
            if abs(mesh[_MESH_NOSE] - head[_NOSE]) < _DRIFT * region.side:
                self._face = self._networks.face(pixels, region)
        if self._face is None:
            rough = _upright_around(head, head[_LEFT_EYE] - head[_RIGHT_EYE], 3)
            if detected := self._networks.face_region(pixels, rough):
                self._face = self._networks.face(pixels, detected)
        return self._face


def _upright_around(points: np.ndarray, level: complex, scale: float) -> Region:
    """A square sized by the points' upright box, as the models expect, then turned to `level`."""
    centre, width, height = box(points)
    return Region(centre, scale * max(width, height) * np.exp(1j * np.angle(level)))
