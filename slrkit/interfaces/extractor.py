"""The Extractor interface: frames, or other extractors' output, become a feature."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout
from slrkit.interfaces.component import Consumer
from slrkit.video import Frame, Video, VideoOptions, open_video


@dataclass(frozen=True)
class Source:
    """One clip as extractors see it.

    Attributes:
        options: The recipe's frame rate and video reader.
        device: "cpu", or the torch device that an `accelerated` extractor may use.
        lossless: Pixel features are for export, so they must not be compressed.
        frames: Frames in memory, which take the place of the clip's video file.
    """

    clip: Clip
    options: VideoOptions
    device: str = "cpu"
    lossless: bool = False
    frames: Video | None = None

    @cached_property
    def video(self) -> Video:
        """The clip's frames, shared by all of its extractors."""
        if self.frames is not None:
            return self.frames
        if self.clip.video is None:
            raise ClipError("it has keypoints but no video, and this recipe needs pixels")
        return open_video(self.clip, self.options)

    def align(self, stored: Keypoints) -> Keypoints:
        """Fit keypoints read from a file, a row for each recorded frame, to this clip.

        The result has the clip's span and the recipe's frame rate, with a mirror image undone.
        Where there is a video, it has one row for each frame of `video`, in that frame's pixels.
        """
        if self.clip.video is None:
            keypoints = stored.span(self.clip.start_s, self.clip.end_s)
            keypoints = keypoints.resampled(self.options.fps) if self.options.fps else keypoints
        else:
            rows = np.array(self.video.indices)
            keypoints = replace(stored.take(rows), fps=self.video.fps).fitted(self.video.size)
        return keypoints.mirrored() if self.clip.mirrored else keypoints


class Extractor(Consumer):
    """Makes one feature of a clip. The core orders, parallelises and caches the work."""

    makes: ClassVar[type[Feature]]
    accelerated: ClassVar[bool] = False
    """It runs on `source.device` when that is a GPU."""

    def files(self, clip: Clip) -> Sequence[Path]:
        """List the files other than the video that it reads, so that the cache follows them."""
        return ()

    def regions(self, source: Source, features: Mapping[str, Any]) -> np.ndarray | None:
        """If it cuts boxes from the frames, give `slrkit preview` their (T, 4) left, top, right
        and bottom in pixels, NaN where there is none."""
        return None

    @abstractmethod
    def extract(self, source: Source, features: Mapping[str, Any]) -> Feature:
        """Make the feature from the clip and from the `features` that `inputs` names.

        Raise ClipError if this clip can't be used. The result must not depend on earlier clips.
        """


class Tracker(Protocol):
    """Follows one signer through consecutive frames, recorded or live."""

    def push(self, frame: Frame) -> np.ndarray:
        """Return (V, 4) float32: x, y, z in pixels and confidence; x and y NaN where missing."""


class KeypointExtractor(Extractor):
    """Makes Keypoints. Implement `tracker` to find them in frames, or `extract` to read files."""

    makes: ClassVar[type[Feature]] = Keypoints

    @abstractmethod
    def layout(self, clip: Clip) -> Layout:
        """Say which landmarks it gives for clips like this one."""

    def covers(self, clip: Clip) -> bool:
        """Say whether it can give this clip's keypoints."""
        return clip.video is not None

    @property
    def tracks(self) -> bool:
        """Whether it has a `tracker`, and so works on frames that are in no file."""
        return type(self).tracker is not KeypointExtractor.tracker

    def tracker(self) -> Tracker:
        """Start a tracker that has seen no frame."""
        raise NotImplementedError(f"{type(self).__name__} reads keypoints and can't track them")

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        tracker = self.tracker()
        rows: list[np.ndarray] = []
        previous = None
        for frame in source.video:
            # A video slower than the recipe's rate repeats frames.
            rows.append(rows[-1] if frame.index == previous else tracker.push(frame))
            previous = frame.index
        return Keypoints.from_rows(
            np.stack(rows), self.layout(source.clip), fps=source.video.fps, size=source.video.size
        )
