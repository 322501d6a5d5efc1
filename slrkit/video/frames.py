"""A clip's frames at the recipe's frame rate."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from slrkit.clips import Clip
from slrkit.errors import ClipError, InputError
from slrkit.options import Options
from slrkit.video import limits
from slrkit.video.timing import Timing

if TYPE_CHECKING:
    from slrkit.video.contents import Contents

MEMORY_BUDGET_BYTES = 512 << 20


class VideoOptions(Options):
    """How a recipe reads video."""

    fps: float | None = Field(None, gt=0, le=240)
    """The frame rate that clips are resampled to, by timestamp; null keeps every frame."""
    reader: Literal["pyav", "decord"] = "pyav"
    """The library that decodes."""

    def setup(self) -> None:
        """Raise SetupError if the reader is not installed. Call it before any long work."""
        if self.reader == "decord":
            from slrkit.video.decord_reader import import_decord

            import_decord()


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture as a player shows it.

    Attributes:
        pixels: (H, W, 3) uint8 RGB, C-contiguous. Extractors share it, so it is read-only.
        time_s: When it was recorded, in seconds from the file's first frame.
        index: Its place among the file's frames, from 0. Resampling may repeat or skip frames.
    """

    pixels: np.ndarray
    time_s: float
    index: int


class Video:
    """A clip's frames, made by `open_video` or `Video.from_frames`.

    It can be iterated any number of times. Frames are decoded as they are asked for, and kept
    for later passes if all of them fit in `MEMORY_BUDGET_BYTES`. A pass that meets damage raises
    ClipError.

    Attributes:
        fps: The rate asked for, or else the frames' true mean rate.
        size: (width, height) of every frame.
        indices: (T,) each frame's `Frame.index`, known without decoding.
    """

    def __init__(
        self,
        read: Callable[[np.ndarray], Iterator[np.ndarray]],
        timing: Timing,
        size: tuple[int, int],
        clip: Clip,
        fps: float | None,
    ) -> None:
        """Sample a source whose `read` yields the upright pixels for some rising indices."""
        self.size = size
        self.indices, self.fps = timing.sample(clip.start_s, clip.end_s, fps)
        self._read = read
        self._times_s = timing.times_s
        self._mirrored = clip.mirrored
        self._distinct, self._repeats = np.unique(self.indices, return_counts=True)
        self._fits = len(self._distinct) * math.prod(size) * 3 <= MEMORY_BUDGET_BYTES
        self._kept: list[Frame] = []

    @classmethod
    def from_frames(
        cls,
        frames: Iterable[np.ndarray],
        fps: float,
        options: VideoOptions | None = None,
        *,
        mirrored: bool = False,
    ) -> "Video":
        """Make a video of frames in memory, resampled as a file's would be.

        Args:
            frames: Each (H, W, 3) uint8 RGB, all of one size. OpenCV's BGR must be converted.
            fps: The rate at which they were recorded.
            mirrored: They are a mirror image, which is to be undone.
        """
        if not 0 < fps <= limits.MAX_SOURCE_FPS:
            raise InputError(f"fps must be above 0 and at most {limits.MAX_SOURCE_FPS}, got {fps}")
        pictures = _collect(frames, fps)
        height, width = pictures[0].shape[:2]
        return cls(
            lambda indices: (pictures[index] for index in indices),
            Timing(np.arange(len(pictures)) / fps, len(pictures) / fps),
            (width, height),
            Clip("frames", mirrored=mirrored),
            options.fps if options else None,
        )

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Frame]:
        for frame, repeats in zip(self._distinct_frames(), self._repeats, strict=True):
            yield from itertools.repeat(frame, repeats)

    def _distinct_frames(self) -> Iterator[Frame]:
        done = 0
        while done < len(self._kept):
            yield self._kept[done]
            done += 1
        rest = self._distinct[done:]
        if not len(rest):
            return
        for index, pixels in zip(rest.tolist(), self._read(rest), strict=True):
            pixels = np.ascontiguousarray(pixels[:, ::-1] if self._mirrored else pixels).view()
            pixels.flags.writeable = False
            frame = Frame(pixels, float(self._times_s[index]), index)
            if self._fits and done == len(self._kept):  # another pass may be ahead of this one
                self._kept.append(frame)
            done += 1
            yield frame


def open_video(clip: Clip, options: VideoOptions) -> Video:
    """Open a clip's video, or raise ClipError with the cause."""
    from slrkit.video.contents import read_contents

    contents = read_contents(clip.path)
    timing = contents.timing
    if contents.truncated:
        raise ClipError(
            f"ends early: the file is cut off after {timing.duration_s:.2f} s "
            f"({len(timing.times_s):,} frames); copy or download it again"
        )
    read = partial(_read_file, contents, options.reader)
    return Video(read, timing, contents.display.size, clip, options.fps)


def _read_file(contents: "Contents", reader: str, indices: np.ndarray) -> Iterator[np.ndarray]:
    from slrkit.video import decord_reader, pyav_reader

    read = decord_reader.read if reader == "decord" else pyav_reader.read
    return map(contents.display.show, read(contents, indices))


def _collect(frames: Iterable[np.ndarray], fps: float) -> list[np.ndarray]:
    """Check frames as they come. An iterator's are copied, since a camera reuses its buffer."""
    pictures: list[np.ndarray] = []
    for number, frame in enumerate(frames):
        pixels = np.array(frame) if isinstance(frames, Iterator) else np.asarray(frame)
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise ClipError(
                f"frame {number} must be uint8 RGB of shape (height, width, 3), "
                f"got {pixels.dtype} of shape {pixels.shape}"
            )
        if pictures and pixels.shape != pictures[0].shape:
            raise ClipError(
                f"frame {number} has the shape {pixels.shape}, and the first {pictures[0].shape}"
            )
        limits.check_size(pixels.shape[1], pixels.shape[0])
        limits.check_length((number + 1) / fps, number + 1)
        pictures.append(pixels)
    if not pictures:
        raise ClipError("it has no frames")
    return pictures
