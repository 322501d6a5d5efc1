"""What a video file holds, found without playing it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """A whole file's video, by its packets and not by what its header claims.

    Attributes:
        size: (width, height) of the upright picture.
        fps: The mean frame rate.
        truncated: The file was cut short. The other values describe what is left of it.
    """

    duration_s: float
    frames: int
    size: tuple[int, int]
    fps: float
    truncated: bool


def probe(path: str | Path) -> VideoInfo:
    """Describe a video file, decoding only its first frame, or raise ClipError with the cause."""
    from slrkit.video.contents import read_contents

    contents = read_contents(Path(path))
    frames, duration_s = len(contents.timing.times_s), contents.timing.duration_s
    fps = round(frames / duration_s, 6)
    return VideoInfo(duration_s, frames, contents.display.size, fps, contents.truncated)
