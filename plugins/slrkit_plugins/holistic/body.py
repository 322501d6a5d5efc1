"""Follows one body from frame to frame, and steadies its landmarks."""

import numpy as np

from slrkit.features.layouts import MEDIAPIPE_POSE
from slrkit_plugins.holistic.networks import Networks, body_region
from slrkit_plugins.holistic.regions import Region, planar

_COUNT = len(MEDIAPIPE_POSE)
# MediaPipe's One Euro constants for the landmarks, then for the two points that give the region.
_MIN_CUTOFF_HZ = np.repeat([0.05, 0.01], [_COUNT, 2])[:, None]
_BETA = np.repeat([80, 10], [_COUNT, 2])[:, None]
_VISIBILITY_CUTOFF_HZ = 0.53
# A point that has an estimate is not missing, however far it is outside the frame.
_LEAST_VISIBILITY = 1e-6


class BodyTracker:
    """Looks for a body where it last was, and in the whole frame only when it is not there."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._region: Region | None = None
        self._smoother: Smoother | None = None

    def push(self, pixels: np.ndarray, time_s: float) -> np.ndarray | None:
        """Return the (33, 4) landmarks, or None if nobody is there."""
        rows = self._networks.body(pixels, self._region) if self._region else None
        if rows is None:
            people = self._networks.people(pixels)
            rows = self._networks.body(pixels, people[0]) if people else None
            self._region = self._smoother = None
        if rows is None:
            return None
        rows[:, 3] = np.maximum(rows[:, 3], _LEAST_VISIBILITY)
        if self._smoother is None:
            self._smoother = Smoother(rows, time_s)
        else:
            rows = self._smoother.push(rows, time_s)
        self._region = body_region(*planar(rows[_COUNT:]))
        return rows[:_COUNT]


class Smoother:
    """The One Euro filter (Casiez, Roussel and Vogel, 2012): the faster a point, the less it lags.

    Unlike MediaPipe, which takes every video to have 30 frames a second, it uses the real times.
    """

    def __init__(self, rows: np.ndarray, time_s: float) -> None:
        self._raw, self._smooth, self._time_s = rows, rows, time_s
        self._speed = np.zeros((len(rows), 3))

    def push(self, rows: np.ndarray, time_s: float) -> np.ndarray:
        step_s = time_s - self._time_s if time_s > self._time_s else 1 / 30
        hips, top = planar(rows[_COUNT:])
        speed = (rows - self._raw)[:, :3] / step_s / max(2 * abs(top - hips), 1)
        self._speed += (speed - self._speed) * _share(1.0, step_s)
        cutoff_hz = np.full(rows.shape, _VISIBILITY_CUTOFF_HZ)
        cutoff_hz[:, :3] = _MIN_CUTOFF_HZ + _BETA * np.abs(self._speed)
        smooth = self._smooth + (rows - self._smooth) * _share(cutoff_hz, step_s)
        self._raw, self._smooth, self._time_s = rows, smooth.astype(np.float32), time_s
        return self._smooth


def _share(cutoff_hz: np.ndarray | float, step_s: float) -> np.ndarray | float:
    """The weight of a new sample in a low-pass filter."""
    return 1 / (1 + 1 / (2 * np.pi * cutoff_hz * step_s))
