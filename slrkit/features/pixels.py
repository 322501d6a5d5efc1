"""Pixel features, kept compressed in memory and on disk.

Consecutive frames are stacked into one tall JPEG, a strip, so that a training window costs a few
decoder calls and no more of a clip is decoded than the window touches.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from slrkit.errors import ClipError
from slrkit.features.base import Arrays, Feature
from slrkit.opencv import cv2

_STRIP_FRAMES = 8
_JPEG_QUALITY = 92
_FLOW_LIMIT_PX = 64.0

Area = tuple[slice, slice]
_WHOLE: Area = np.s_[:, :]


@dataclass(frozen=True, eq=False)
class _Strips(Feature):
    """T images of one shape.

    Attributes:
        strips: Each is an encoded JPEG (1-D uint8) or, if lossless, the images themselves.
        shape: (T, H, W, C).
        fps: Images per second.
    """

    strips: tuple[np.ndarray, ...]
    shape: tuple[int, ...]
    fps: float

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self), _STRIP_FRAMES):
            yield from self.read(np.arange(start, min(start + _STRIP_FRAMES, len(self))))

    @abstractmethod
    def read(self, rows: np.ndarray | None = None, area: Area = _WHOLE) -> np.ndarray:
        """Decode the given images, or all, into (T, H, W, C), keeping `area` of each."""

    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        strips = {str(number): strip for number, strip in enumerate(self.strips)}
        return strips, {"shape": self.shape, "fps": self.fps}

    @classmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        strips = tuple(arrays[str(number)] for number in range(len(arrays)))
        return cls(strips, tuple(values["shape"]), values["fps"])

    @classmethod
    def collect(cls, images: Iterable[np.ndarray], *, fps: float, lossless: bool = False) -> Self:
        """Take (H, W, C) images one at a time, compressing them unless `lossless`."""
        strips, count, image_shape = [], 0, ()
        remaining = iter(images)
        while group := list(islice(remaining, _STRIP_FRAMES)):
            stack = np.stack(group)
            strips.append(stack if lossless else cls._encode(stack))
            count, image_shape = count + len(stack), stack.shape[1:]
        if not strips:
            raise ClipError("it has no frames")
        return cls(tuple(strips), (count, *image_shape), float(fps))

    @staticmethod
    @abstractmethod
    def _encode(stack: np.ndarray) -> np.ndarray:
        """Compress (N, H, W, C) images into a strip."""

    @abstractmethod
    def _decode(self, strip: np.ndarray) -> np.ndarray:
        """Return a strip's (N, H, W, C) images."""

    def _stack(self, rows: np.ndarray | None, area: Area) -> np.ndarray:
        rows = np.arange(len(self)) if rows is None else rows
        numbers, offsets = np.divmod(rows, _STRIP_FRAMES)
        stack = np.empty(0)
        for number in np.unique(numbers):
            images = self._decode(self.strips[number])[:, *area]
            if not stack.size:
                stack = np.empty((len(rows), *images.shape[1:]), images.dtype)
            for place in np.flatnonzero(numbers == number):
                stack[place] = images[offsets[place]]
        return stack


class Frames(_Strips):
    """RGB crops: (T, H, W, 3) uint8."""

    def read(self, rows: np.ndarray | None = None, area: Area = _WHOLE) -> np.ndarray:
        return self._stack(rows, area)

    def to_arrays(self) -> Arrays:
        return {"frames": self.read(), "fps": np.array(self.fps)}

    @staticmethod
    def _encode(stack: np.ndarray) -> np.ndarray:
        return _jpeg(cv2.cvtColor(stack.reshape(-1, *stack.shape[2:]), cv2.COLOR_RGB2BGR))

    def _decode(self, strip: np.ndarray) -> np.ndarray:
        if strip.ndim > 1:
            return strip
        return _pixels(strip, cv2.IMREAD_COLOR_RGB).reshape(-1, *self.shape[1:])


class Flow(_Strips):
    """Optical flow from each frame to the next: (T - 1, H, W, 2) float32, (x, y) in pixels.

    Compressed flow is stored as the 8-bit signed square root, which is finest near zero: steps
    are 0.04 px at 0.1 px, 0.13 px at 1 px and 0.56 px at 20 px, up to a limit of 64 px.
    """

    LEVELS_PX = np.array(
        [_FLOW_LIMIT_PX * step * abs(step) / 127**2 for step in range(-128, 128)], np.float32
    )
    """The displacement that each of the 256 codes stands for. Negation is `256 - code`."""

    def read(self, rows: np.ndarray | None = None, area: Area = _WHOLE) -> np.ndarray:
        if self.strips[0].ndim > 1:
            return self._stack(rows, area)
        return self.LEVELS_PX[self.codes(rows, area)]

    def codes(self, rows: np.ndarray | None = None, area: Area = _WHOLE) -> np.ndarray:
        """Return (T, H, W, 2) uint8 indices into `LEVELS_PX`: a quarter of the bytes to move."""
        stack = self._stack(rows, area)
        return stack if stack.dtype == np.uint8 else _flow_codes(stack)

    def to_arrays(self) -> Arrays:
        return {"flow": self.read(), "fps": np.array(self.fps)}

    @staticmethod
    def _encode(stack: np.ndarray) -> np.ndarray:
        # One grey image, x beside y: JPEG's colour path would mix and subsample the components.
        codes = _flow_codes(stack)
        return _jpeg(np.hstack(cv2.split(codes.reshape(-1, *codes.shape[2:]))))

    def _decode(self, strip: np.ndarray) -> np.ndarray:
        if strip.ndim > 1:
            return strip
        codes = cv2.merge(np.hsplit(_pixels(strip, cv2.IMREAD_GRAYSCALE), 2))
        # JPEG's ringing can reach code 0, the one whose negation is no code.
        return np.maximum(codes, 1, out=codes).reshape(-1, *self.shape[1:])


def _flow_codes(flow: np.ndarray) -> np.ndarray:
    steps = np.sqrt(np.minimum(np.abs(flow), _FLOW_LIMIT_PX) * (127**2 / _FLOW_LIMIT_PX))
    return (np.copysign(steps, flow) + 128.5).astype(np.uint8)


def _jpeg(image: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].ravel()


def _pixels(jpeg: np.ndarray, mode: int) -> np.ndarray:
    image = cv2.imdecode(jpeg, mode)
    if image is None:
        raise ClipError("its cached pixels are damaged; `slrkit cache prune --all` clears them")
    return image
