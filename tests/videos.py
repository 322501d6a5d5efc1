"""Test videos, written with PyAV, whose frames say which frame they are."""

from fractions import Fraction

import av
import numpy as np

from slrkit.clips import Clip
from slrkit.video import VideoOptions, open_video

B_FRAMES = {"x264-params": "keyint=10:scenecut=0:bframes=2:b-adapt=0"}
OPEN_GOP = {"x264-params": B_FRAMES["x264-params"].replace("=10", "=12") + ":open-gop=1"}
NO_B_FRAMES = {"x264-params": "keyint=10:bframes=0"}


def numbered(count):
    """Frames of 80x48 whose ten bars spell the frame's number in binary."""
    bits = (np.arange(count)[:, None] >> np.arange(10) & 1) * 255
    return np.tile(bits.repeat(8, axis=1).astype(np.uint8)[:, None, :, None], (1, 48, 1, 3))


def number_of(pixels):
    return int((pixels[24, 4::8, 1] > 127) @ (1 << np.arange(10)))


def numbers(frames):
    return [number_of(frame.pixels) for frame in frames]


def flat(colour, size=(64, 48), count=2):
    return np.full((count, size[1], size[0], len(colour)), colour, np.uint8)


def opened(path, *, fps=None, reader="pyav", **clip):
    return open_video(Clip("clip", path, **clip), VideoOptions(fps=fps, reader=reader))


def encode(
    path, frames, *, codec="libx264", pix_fmt="yuv420p", fps=25, options=None, tags=None,
    muxer=None, format=None, prepare=None,
):  # fmt: skip
    """Write arrays or VideoFrames. `tags` are set on the codec; `prepare` is given the stream."""
    quiet = {"x265-params": "log-level=none:pools=1"} if codec == "libx265" else {}
    with av.open(str(path), "w", format=format, container_options=muxer) as container:
        stream = container.add_stream(codec, rate=fps, options=quiet | (options or {}))
        stream.codec_context.thread_count = 1
        for number, frame in enumerate(frames):
            if isinstance(frame, np.ndarray):
                layout = "rgba" if frame.shape[2] == 4 else "rgb24"
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format=layout)
            if number == 0:
                stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, pix_fmt
                for name, value in (tags or {}).items():
                    setattr(stream.codec_context, name, value)
                if prepare:
                    prepare(stream)
            container.mux(stream.encode(frame.reformat(format=pix_fmt, threads=1)))
        container.mux(stream.encode())
    return path


def restamp(source, path, time_ms, *, muxer=None):
    """Copy a 25 fps video, moving frame n to `time_ms(n)`."""
    with av.open(str(source)) as old, av.open(str(path), "w", container_options=muxer) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                shown, decoded = (
                    round(t * packet.time_base * 25) for t in (packet.pts, packet.dts)
                )
                packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 1000), 40
                packet.pts, packet.dts = time_ms(shown), time_ms(decoded)
                new.mux(packet)
    return path
