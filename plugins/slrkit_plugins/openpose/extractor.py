"""The `openpose` extractor."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from slrkit import Clip, ClipError, KeypointExtractor, Keypoints, Layout, Source
from slrkit.features.layouts import OPENPOSE
from slrkit.features.people import follow_signer
from slrkit.interfaces.stored import check_frame, check_length
from slrkit.video import probe
from slrkit_plugins.openpose.frame_file import NOBODY, read_people
from slrkit_plugins.openpose.program import VARIABLE, find_program, run_program
from slrkit_plugins.openpose.search import WLASL_FOLDER, Recording, find_recording

_VIDEO_DIGITS = 12
_WLASL_SIZE = (256, 256)


class OpenPose(KeypointExtractor):
    """Reads OpenPose JSON (BODY_25 or COCO), or runs OpenPose on clips that have none."""

    fps: float = Field(25, ge=1, le=1000)
    """The frame rate of clips that have no video; the files don't record it."""
    size: tuple[PositiveInt, PositiveInt] | None = None
    """The [width, height] of the frames that the JSON was made on, if not the video's."""

    def setup(self) -> None:
        find_program()

    def layout(self, clip: Clip) -> Layout:
        return OPENPOSE

    def covers(self, clip: Clip) -> bool:
        recording = find_recording(clip)
        if recording and clip.video and recording.folder.parent.name == WLASL_FOLDER:
            # WLASL's export was made on square copies, and says nothing of the raw downloads.
            with suppress(ClipError):
                return len(set(probe(clip.video).size)) == 1
        return bool(recording or (clip.video and find_program()))

    def files(self, clip: Clip) -> Sequence[Path]:
        if recording := find_recording(clip):
            if recording.name is None:
                return [recording.folder]
            return sorted(recording.frames().values())
        return [program] if (program := find_program()) else []

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        if recording := find_recording(source.clip):
            return source.align(self._read(recording, source))
        if source.clip.video and (program := find_program()):
            video = source.video
            return _signer(run_program(program, video), fps=video.fps, size=video.size)
        stem = source.clip.path.stem
        raise ClipError(
            f"it has no OpenPose JSON. Put {stem}_000000000000_keypoints.json and the rest beside "
            f"the video or in a folder named {stem}, or set {VARIABLE} to your OpenPose program, "
            "or pick an extractor that tracks the video itself"
        )

    def _read(self, recording: Recording, source: Source) -> Keypoints:
        files = _by_frame(recording.frames(), source.clip)
        first, last = self._span(source)
        frames = [
            read_people(files[index]) if index in files and first <= index <= last else NOBODY
            for index in range(max(files) + 1)
        ]
        stored = _sized(_signer(frames, fps=self.fps, size=None), recording)
        check_length(stored, source)
        if self.size is None:
            check_frame(stored, source)
            return stored
        in_fractions = stored.size == (1, 1)
        return stored.fitted(self.size) if in_fractions else replace(stored, size=self.size)

    def _span(self, source: Source) -> tuple[float, float]:
        """Bound the frames that the clip uses: only they are read and pick the signer."""
        clip = source.clip
        if clip.video:
            return source.video.indices[0], source.video.indices[-1]
        return clip.start_s * self.fps - 1, (clip.end_s or np.inf) * self.fps


def _signer(frames: list[np.ndarray], *, fps: float, size: tuple[int, int] | None) -> Keypoints:
    rows, people = follow_signer(frames, OPENPOSE)
    return Keypoints.from_rows(rows, OPENPOSE, fps=fps, size=size, people=people)


def _by_frame(files: dict[str, Path], clip: Clip) -> dict[int, Path]:
    """Turn the files' numbers into places among the recording's frames."""
    numbered = {int(number): file for number, file in files.items()}
    low, high = min(numbered), max(numbered)
    if clip.video is None and clip.end_s is None and not clip.start_s:
        origin = low
    elif len(next(iter(files))) == _VIDEO_DIGITS:
        # OpenPose counts a video's frames from 0, so an absent first file is a gap, unless the
        # numbers also run one past the video's end.
        origin = int(low == 1 and clip.video is not None and high == probe(clip.video).frames)
    else:
        origin = min(low, 1)
    if high - origin > 1000 + 30 * len(numbered):
        raise ClipError(
            f"its {len(numbered)} OpenPose files are numbered from {low} to {high}, "
            "which can't be frame numbers"
        )
    return {number - origin: file for number, file in numbered.items()}


def _sized(stored: Keypoints, recording: Recording) -> Keypoints:
    """State the frame that the coordinates refer to, where that is not the video's."""
    if recording.folder.parent.name == WLASL_FOLDER:
        return replace(stored, size=_WLASL_SIZE)
    points = stored.xy[stored.found]
    if not len(points) or np.abs(points).max() > 2:
        return stored
    # `--keypoint_scale` 3 gives fractions of the frame, and 4 gives -1 to 1.
    centred = (points < 0).any(axis=1).mean() > 0.15
    return replace(stored, xy=(stored.xy + 1) / 2 if centred else stored.xy, size=(1, 1))
