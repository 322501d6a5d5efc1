"""Writing RGB frames as a video that any player opens."""

import itertools
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from slrkit.storage import replacing

_SMPTE170M = 6  # FFmpeg's number for the BT.601 matrix, which its RGB conversion uses


def write_video(path: str | Path, frames: Iterable[np.ndarray], *, fps: float) -> None:
    """Write an H.264 MP4, whole or not at all. The same frames give the same bytes.

    Args:
        frames: Each (H, W, 3) uint8 RGB, all of one size. They are encoded as they come.
    """
    import av

    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise ValueError("a video needs at least one frame")
    height, width = first.shape[:2]
    with (
        replacing(Path(path)) as scratch,
        scratch.open("wb") as file,
        av.open(file, "w", format="mp4") as container,
    ):
        stream = container.add_stream(
            "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"preset": "ultrafast", "crf": "18", "threads": "1"},
        )
        stream.codec_context.width, stream.codec_context.height = width, height
        # Colour at half resolution is what every player supports, but it needs even sides.
        stream.codec_context.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        stream.codec_context.colorspace = _SMPTE170M
        for pixels in itertools.chain([first], frames):
            if pixels.shape != (height, width, 3) or pixels.dtype != np.uint8:
                raise ValueError(
                    f"expected uint8 frames of shape {(height, width, 3)}, "
                    f"got {pixels.dtype} of shape {pixels.shape}"
                )
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            container.mux(
                stream.encode(frame.reformat(format=stream.codec_context.pix_fmt, threads=1))
            )
        container.mux(stream.encode())
