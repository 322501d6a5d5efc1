"""Tracks a video's mirror image, on which the networks make other mistakes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from slrkit import Layout
from slrkit.video import Frame
from slrkit_plugins.holistic.tracker import HolisticTracker


class MirrorTracker:
    """Gives the landmarks of the frames as they are, from what `tracker` finds in a mirror."""

    def __init__(self, tracker: HolisticTracker, layout: Layout) -> None:
        self._tracker, self._order = tracker, layout.mirror_order

    @property
    def people(self) -> int:
        return self._tracker.people

    def push(self, frame: Frame) -> np.ndarray:
        return self._reflected(self._tracker.push(_flipped(frame)), frame.pixels.shape[1])

    def track(self, frames: Iterable[Frame]) -> Iterator[np.ndarray]:
        flipped = map(_flipped, frames)
        first = next(flipped)
        width = first.pixels.shape[1]
        return (self._reflected(r, width) for r in self._tracker.track(chain([first], flipped)))

    def _reflected(self, rows: np.ndarray, width: int) -> np.ndarray:
        rows = rows[self._order]
        rows[:, 0] = width - rows[:, 0]
        return rows


def _flipped(frame: Frame) -> Frame:
    return replace(frame, pixels=cv2.flip(frame.pixels, 1))
