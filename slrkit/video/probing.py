"""What a video file holds, found without decoding it."""

from dataclasses import dataclass
from pathlib import Path

from slrkit.errors import ClipError


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """A whole file's video."""

    duration_s: float
    frames: int
    size: tuple[int, int]
    fps: float
    truncated: bool


def probe(path: str | Path) -> VideoInfo:
    """Describe a video file, or raise ClipError with the cause."""
    import av

    try:
        with Path(path).open("rb") as file, av.open(file, metadata_errors="ignore") as container:
            stream = container.streams.video[0]
            count = sum(1 for packet in container.demux(stream) if packet.size)
            fps = float(stream.average_rate or 25)
            size = (stream.width, stream.height)
            return VideoInfo(count / fps, count, size, fps, count < stream.frames)
    except (av.FFmpegError, OSError, IndexError) as error:
        raise ClipError("not a video that can be read") from error
