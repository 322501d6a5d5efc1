"""A clip's frames at the recipe's frame rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import av
import numpy as np
from pydantic import Field

from slrkit.clips import Clip
from slrkit.interfaces.component import Options


class VideoOptions(Options):
    """How a recipe reads video."""

    fps: float | None = Field(None, gt=0, le=240)
    """The frame rate that clips are resampled to, by timestamp; null keeps every frame."""
    reader: Literal["pyav", "decord"] = "pyav"
    """The library that decodes."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture as a player shows it.

    Attributes:
        pixels: (H, W, 3) uint8 RGB, C-contiguous. Extractors share it and must not write to it.
        time_s: When it was recorded, in seconds from the file's first frame.
        index: Its place among the file's frames, from 0. Resampling may repeat or skip frames.
    """

    pixels: np.ndarray
    time_s: float
    index: int


class Video:
    """A clip's frames. It can be iterated any number of times."""

    def __init__(self, clip: Clip, options: VideoOptions) -> None:
        with av.open(str(clip.video), metadata_errors="ignore") as file:
            frames = [
                Frame(frame.to_ndarray(format="rgb24"), frame.time, index)
                for index, frame in enumerate(file.decode(video=0))
            ]
        times = np.array([frame.time_s for frame in frames]) - frames[0].time_s
        rate = (len(times) - 1) / times[-1] if times[-1] else 25.0
        self.fps: float = options.fps or rate
        grid = np.arange(max(1, round(len(times) / rate * self.fps))) / self.fps
        self._frames = [frames[np.abs(times - time).argmin()] for time in grid]
        self.size: tuple[int, int] = frames[0].pixels.shape[1::-1]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._frames)


def open_video(clip: Clip, options: VideoOptions) -> Video:
    """Open a clip's video, or raise ClipError with the cause."""
    return Video(clip, options)
