"""From stored pixels to the picture that a player shows."""

from dataclasses import dataclass

import av
import numpy as np
from av.video.stream import VideoStream

from slrkit.errors import ClipError
from slrkit.opencv import cv2
from slrkit.video import hdr, limits


@dataclass(frozen=True, slots=True)
class Display:
    """How a file's pictures are to be shown.

    Attributes:
        pixel_aspect: A stored pixel's width over its height.
        transpose, flip_x, flip_y: The orientation, applied in this order.
        transfer: The transfer function, by its number in ITU-T H.273.
        size: (width, height) as shown.
    """

    pixel_aspect: float
    transpose: bool
    flip_x: bool
    flip_y: bool
    interlaced: bool
    transfer: int
    size: tuple[int, int]

    @classmethod
    def of(cls, stream: VideoStream, first: av.VideoFrame) -> "Display":
        """Read the tags of a stream and of its first frame."""
        aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        if not 1 / limits.MAX_PIXEL_ASPECT <= aspect <= limits.MAX_PIXEL_ASPECT:
            raise ClipError(
                f"its pixels are tagged as {aspect:g} times as wide as high, beyond the limit of "
                f"{limits.MAX_PIXEL_ASPECT} either way; correct its aspect ratio"
            )
        width, height = max(1, round(first.width * aspect)), first.height
        limits.check_size(first.width, height)
        limits.check_size(width, height)

        # The display matrix takes a stored (x, y) to (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        transpose = abs(b) + abs(c) > abs(a) + abs(d)
        return cls(
            pixel_aspect=aspect,
            transpose=transpose,
            flip_x=(c if transpose else a) < 0,
            flip_y=(b if transpose else d) < 0,
            interlaced=first.interlaced_frame,
            transfer=first.color_trc,
            size=(height, width) if transpose else (width, height),
        )

    def show(self, pixels: np.ndarray) -> np.ndarray:
        """Turn (H, W, 3) uint8 RGB as stored into RGB of `size`, upright and of true shape."""
        if self.interlaced:
            pixels = _deinterlace(pixels)
        if self.transfer in hdr.TRANSFERS:
            pixels = hdr.tone_map(pixels, self.transfer)
        pixels = self._fit(pixels)
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_x:
            pixels = cv2.flip(pixels, 1)
        if self.flip_y:
            pixels = cv2.flip(pixels, 0)
        return pixels

    def _fit(self, pixels: np.ndarray) -> np.ndarray:
        """Make pixels square. A frame of another shape than the first gets black bars."""
        width, height = self.size[::-1] if self.transpose else self.size
        if pixels.shape[:2] == (height, width) and self.pixel_aspect == 1:
            return pixels
        own_width, own_height = max(1, round(pixels.shape[1] * self.pixel_aspect)), len(pixels)
        scale = min(width / own_width, height / own_height)
        inner = max(1, round(own_width * scale)), max(1, round(own_height * scale))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
        fitted = np.zeros((height, width, 3), np.uint8)
        fitted[top : top + inner[1], left : left + inner[0]] = cv2.resize(
            pixels, inner, interpolation=method
        )
        return fitted


def _deinterlace(pixels: np.ndarray) -> np.ndarray:
    """Rebuild the picture from its top field: blending both would show a fast hand twice."""
    field = pixels[::2]
    whole = np.repeat(field, 2, axis=0)[: len(pixels)]
    if len(field) > 1:
        whole[1 : 2 * len(field) - 1 : 2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
    return whole
