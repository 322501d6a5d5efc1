"""Picks the frames of a clip that a network sees."""

import numpy as np


def random_window(length: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return the indices of `size` consecutive frames, at a random place.

    A shorter clip is filled, at random, with its first frame before it or its last after it.
    """
    if length >= size:
        start = int(rng.integers(length - size + 1))
    else:
        start = (length - size) * int(rng.integers(2))
    return np.clip(np.arange(start, start + size), 0, length - 1)


def all_frames(length: int, at_least: int) -> np.ndarray:
    """Return every frame's index, with the first and last repeated equally up to `at_least`."""
    size = max(length, at_least)
    return np.clip(np.arange(size) - (size - length) // 2, 0, length - 1)
