"""The `pose` extractor."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from slrkit import Clip, ClipError, KeypointExtractor, Keypoints, Layout, Source
from slrkit.digests import content_digest
from slrkit.features.pose_file import PLACEHOLDER_SIZE, read_pose
from slrkit.interfaces.stored import check_frame, check_length
from slrkit.video import probe
from slrkit_plugins.pose_files.npz import read_npz

_READERS = {".pose": read_pose, ".npz": read_npz}
_SAME_DURATION_S = 0.15


class PoseFiles(KeypointExtractor):
    """Reads the clip's keypoint file, or the `.pose` file beside its video."""

    def covers(self, clip: Clip) -> bool:
        return bool(self.files(clip))

    def files(self, clip: Clip) -> Sequence[Path]:
        if clip.keypoints:
            paths = [clip.keypoints] if clip.keypoints.suffix.lower() in _READERS else []
        else:
            names = (f"{clip.path.name}.pose", f"{clip.path.stem}.pose", f"{clip.path.stem}.POSE")
            paths = [clip.path.with_name(name) for name in names]
        return next(([path] for path in paths if path.is_file()), [])

    def layout(self, clip: Clip) -> Layout:
        return self._read(clip).layout

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        stored = self._read(source.clip)
        if source.clip.video:
            video = probe(source.clip.video)
            as_long = abs(len(stored) / stored.fps - video.duration_s) < _SAME_DURATION_S
            if as_long and abs(len(stored) - video.frames) > 1:
                stored = stored.resampled(video.fps)
            if stored.size == PLACEHOLDER_SIZE:
                # These are thousandths of the frame, whatever its shape.
                stored = stored.fitted(source.video.size)
        check_length(stored, source)
        check_frame(stored, source)
        return source.align(stored)

    def _read(self, clip: Clip) -> Keypoints:
        if not (files := self.files(clip)):
            raise ClipError(
                f"it has no .pose file. Put {clip.path.stem}.pose beside the video, "
                "or pick an extractor that tracks the video itself"
            )
        return _last_read(files[0], content_digest(files[0]))


@lru_cache(maxsize=1)
def _last_read(path: Path, _content: str) -> Keypoints:
    """Consecutive clips are often spans of one long recording."""
    return _READERS[path.suffix.lower()](path)
