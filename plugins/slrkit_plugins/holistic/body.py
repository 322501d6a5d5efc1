"""Follows one body from frame to frame, and steadies its landmarks."""

from collections.abc import Iterable, Iterator

import numpy as np

from slrkit.features.layouts import MEDIAPIPE_POSE
from slrkit.video import Frame
from slrkit_plugins.holistic.networks import Networks, body_region
from slrkit_plugins.holistic.regions import Region, in_view, planar

_COUNT = len(MEDIAPIPE_POSE)
# MediaPipe's One Euro constants for the landmarks, then for the two points that give the region.
_MIN_CUTOFF_HZ = np.repeat([0.05, 0.01], [_COUNT, 2])[:, None]
_BETA = np.repeat([80, 10], [_COUNT, 2])[:, None]
_VISIBILITY_CUTOFF_HZ = 0.53
# A point that has an estimate is not missing, however far it is outside the frame.
_LEAST_VISIBILITY = 1e-6
_SHOULDERS = [MEDIAPIPE_POSE.index(f"{side}_shoulder") for side in ("left", "right")]
# The longest stretch that is interpolated, and the furthest, in shoulder widths, that a landmark
# may move in it. Wrists then stay closer to the measured track than that is to MediaPipe's.
_STRIDE_S, _STRIDE_FRAMES, _CALM = 0.13, 8, 0.25
_COUNT_EVERY_S, _MOST_PEOPLE = 1.5, 6


class BodyTracker:
    """Looks for a body where it last was, and in the whole frame only when it is not there.

    Attributes:
        people: The most people that it has seen at once.
    """

    def __init__(self, networks: Networks) -> None:
        self.people = 0
        self._networks = networks
        self._region: Region | None = None
        self._smoother: Smoother | None = None
        self._counted_s = -np.inf

    def push(self, frame: Frame) -> np.ndarray | None:
        """Return the (33, 4) landmarks, or None if nobody is there."""
        rows = self._follow(frame)
        return self._steady(self._search(frame) if rows is None else rows, frame)

    def track(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, np.ndarray | None]]:
        """Like `push` on each frame of a recording, with the network run only where it is needed.

        It looks a few frames ahead. If the body has hardly moved by then, the frames between are
        interpolated.
        """
        for batch in _batches(frames):
            *between, last = batch
            start = self._smoother.latest if self._smoother else None
            end = self._follow(last)
            if start and end is not None and _is_calm(start[0], end, last):
                for frame in between:
                    share = (frame.time_s - start[1]) / (last.time_s - start[1])
                    yield frame, self._steady(start[0] + (end - start[0]) * share, frame)
            else:
                for frame in between:
                    yield frame, self.push(frame)
            yield last, self.push(last) if end is None else self._steady(end, last)
            if last.time_s - self._counted_s >= _COUNT_EVERY_S:
                self._bodies(last, more_than=self.people)

    def _follow(self, frame: Frame) -> np.ndarray | None:
        if self._smoother and self._region:
            return self._networks.body(frame.pixels, self._region)
        return None

    def _search(self, frame: Frame) -> np.ndarray | None:
        """Start afresh on the body nearest to the one that was lost, or else on the largest."""
        self._smoother, lost = None, self._region

        def rank(rows: np.ndarray) -> float:
            region = _region_of(rows)
            return abs(region.centre - lost.centre) if lost else -region.side

        return min(self._bodies(frame), key=rank, default=None)

    def _bodies(self, frame: Frame, *, more_than: int = 0) -> list[np.ndarray]:
        """Find and count the bodies in a frame, if the detector sees `more_than` so many."""
        regions = self._networks.people(frame.pixels)[:_MOST_PEOPLE]
        bodies: list[np.ndarray] = []
        for region in regions if len(regions) > more_than else ():
            rows = self._networks.body(frame.pixels, region)
            # The detector can take a hand for a head, and the same body is then found again.
            if rows is not None and not any(_is_same(rows, other) for other in bodies):
                bodies.append(rows)
        self.people, self._counted_s = max(self.people, len(bodies)), frame.time_s
        return bodies

    def _steady(self, rows: np.ndarray | None, frame: Frame) -> np.ndarray | None:
        """Smooth a frame's landmarks, and take the next frame's region from them."""
        if rows is None:
            return None
        rows[:, 3] = np.maximum(rows[:, 3], _LEAST_VISIBILITY)
        if self._smoother is None:
            self._smoother = Smoother(rows, frame.time_s)
        else:
            rows = self._smoother.push(rows, frame.time_s)
        self._region = _region_of(rows)
        return rows[:_COUNT]


def shoulder_width(body: np.ndarray) -> float:
    left, right = planar(body[_SHOULDERS])
    return float(abs(left - right))


def _region_of(rows: np.ndarray) -> Region:
    return body_region(*planar(rows[_COUNT:]))


def _is_same(one: np.ndarray, other: np.ndarray) -> bool:
    return abs(planar(one - other)[_SHOULDERS].mean()) < shoulder_width(other) / 2


def _is_calm(start: np.ndarray, end: np.ndarray, frame: Frame) -> bool:
    """Say whether no landmark that is in view at either time has moved far."""
    seen = in_view(planar(start), frame.pixels) | in_view(planar(end), frame.pixels)
    return abs(planar(end - start)[seen]).max(initial=0) <= _CALM * shoulder_width(end)


def _batches(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Group frames so that each batch ends at most a stride after the one before, if it can."""
    batch: list[Frame] = []
    start_s = -np.inf
    for frame in frames:
        if batch and not (
            start_s < batch[-1].time_s < frame.time_s <= start_s + _STRIDE_S
            and len(batch) < _STRIDE_FRAMES
        ):
            yield batch
            batch, start_s = [], batch[-1].time_s
        batch.append(frame)
    if batch:
        yield batch


class Smoother:
    """The One Euro filter (Casiez, Roussel and Vogel, 2012): the faster a point, the less it lags.

    Unlike MediaPipe, which takes every video to have 30 frames a second, it uses the real times.
    """

    def __init__(self, rows: np.ndarray, time_s: float) -> None:
        self._raw, self._smooth, self._time_s = rows, rows, time_s
        self._speed = np.zeros((len(rows), 3))

    @property
    def latest(self) -> tuple[np.ndarray, float]:
        """The last rows that it was given, and their time."""
        return self._raw, self._time_s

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
