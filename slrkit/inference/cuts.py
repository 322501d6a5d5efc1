"""Finds the cuts in an edited video, where one shot gives way to another."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from slrkit.opencv import cv2

# Changes are mean differences between thumbnails, in levels of 255.
_THUMBNAIL_PX = 64, 48
_REPEAT, _LEAST_CUT = 0.05, 5
_NEIGHBOURS, _CONTRAST = 3, 3


def find_cuts(pictures: Iterable[np.ndarray]) -> list[int]:
    """Return the places of the (H, W, 3) pictures that open a new shot.

    A cut changes the picture much more than the frames around it do; movement builds up.
    """
    thumbnails = np.array([_thumbnail(pixels) for pixels in pictures], np.int16)
    changes = np.abs(np.diff(thumbnails, axis=0)).mean(axis=(1, 2, 3))
    # Repeated frames say nothing of how much the picture usually changes.
    places = np.flatnonzero(changes > _REPEAT)
    if not len(places):
        return []
    changes = changes[places]
    around = sliding_window_view(np.pad(changes, _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
    # The second largest, since a short shot has a cut at either end.
    usual = np.sort(np.delete(around, _NEIGHBOURS, axis=1))[:, -2]
    return (places[changes > np.maximum(_LEAST_CUT, _CONTRAST * usual)] + 1).tolist()


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    # Averaging is fast only by a whole factor.
    width, height = _THUMBNAIL_PX
    sampled = cv2.resize(pixels, (4 * width, 4 * height))
    return cv2.resize(sampled, _THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
