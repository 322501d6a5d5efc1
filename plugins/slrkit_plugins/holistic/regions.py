"""Rotated squares of a frame, which the networks look at.

A point of the frame is the complex number x + iy, in pixels, with y downwards. Multiplying by a
complex number turns and scales, so a square is two numbers.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np


def planar(rows: np.ndarray) -> np.ndarray:
    """Turn (..., C) rows that start with x and y into (...) complex points."""
    return rows[..., 0] + 1j * rows[..., 1]


class Region(NamedTuple):
    """A square with a `centre`, whose top edge, from left to right, is the vector `across`."""

    centre: complex
    across: complex

    @classmethod
    def pointing(cls, centre: complex, up: complex) -> Self:
        """The square whose top edge has its midpoint at `centre + up`."""
        return cls(complex(centre), complex(2j * up))

    @classmethod
    def around(cls, points: np.ndarray, across: complex, *, rise: float = 0.0) -> Self:
        """The square on the longer side of the points' box, turned to lie along `across`.

        `rise` moves it up by that fraction of the box's height.
        """
        turn = np.exp(1j * np.angle(across))
        centre, width, height = box(points / turn)
        return cls(
            complex((centre - 1j * rise * height) * turn), complex(max(width, height) * turn)
        )

    @property
    def side(self) -> float:
        return abs(self.across)

    def grown(self, scale: float, *, rise: float = 0.0) -> Self:
        """Move up by `rise` of the side, then scale about the centre."""
        return type(self)(self.centre - 1j * rise * self.across, self.across * scale)

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        """Map points in fractions of the square, from its top left corner, to the frame."""
        return self.centre + self.across * (points - (0.5 + 0.5j))

    def landmarks(self, fractions: np.ndarray, confidence: np.ndarray | float) -> np.ndarray:
        """Turn (V, 3) fractions of the square into (V, 4) float32 x, y, z and confidence."""
        points = self.to_frame(planar(fractions))
        rows = np.empty((len(points), 4), np.float32)
        rows[:, 0], rows[:, 1] = points.real, points.imag
        rows[:, 2], rows[:, 3] = fractions[:, 2] * self.side, confidence
        return rows

    def crop(self, pixels: np.ndarray, out: np.ndarray, *, black_outside: bool) -> None:
        """Resample the square into (S, S, 3) `out`. Outside the frame is black or its edge."""
        step, corner = self.across / len(out), self.centre - self.across * (0.5 + 0.5j)
        to_frame = [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        cv2.warpAffine(
            pixels,
            np.array(to_frame),
            out.shape[:2],
            out,
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            cv2.BORDER_CONSTANT if black_outside else cv2.BORDER_REPLICATE,
        )


def box(points: np.ndarray) -> tuple[complex, float, float]:
    """Return the centre, width and height of the points' upright bounding box."""
    low = complex(points.real.min(), points.imag.min())
    high = complex(points.real.max(), points.imag.max())
    return (low + high) / 2, (high - low).real, (high - low).imag


def in_view(points: np.ndarray | complex, pixels: np.ndarray, *, by: float = 0.0) -> np.ndarray:
    """Say which points are inside the frame, `by` at least so many pixels."""
    height, width = pixels.shape[:2]
    offsets = points - complex(width, height) / 2
    return (np.abs(offsets.real) <= width / 2 - by) & (np.abs(offsets.imag) <= height / 2 - by)
