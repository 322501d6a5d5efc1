"""Checks that keypoints read from a file describe the clip's video."""

import numpy as np

from slrkit.errors import ClipError
from slrkit.features.keypoints import Keypoints
from slrkit.features.people import HEAD_AND_SHOULDERS, UPPER_BODY
from slrkit.interfaces.extractor import Source
from slrkit.video import probe

_REMEDY = "Make them again from this video, or pick an extractor that tracks the video itself"


def check_length(stored: Keypoints, source: Source) -> None:
    """Raise ClipError unless there is about one row for each frame of the whole video file."""
    if source.clip.video is None:
        return
    count = probe(source.clip.video).frames
    # Decoders differ by a few frames at the end of a file.
    if abs(len(stored) - count) > np.clip(0.05 * count, 3, 12):
        raise ClipError(
            f"its keypoints have {len(stored)} frames, but its video has {count}. {_REMEDY}"
        )


def check_frame(stored: Keypoints, source: Source) -> None:
    """Raise ClipError if the keypoints plainly come from another picture than the video's."""
    if source.clip.video is None:
        return
    width, height = size = source.video.size
    if misfit := _misfit(stored, size):
        raise ClipError(f"its keypoints don't fit its {width}x{height} video: {misfit}. {_REMEDY}")


def _misfit(stored: Keypoints, size: tuple[int, int]) -> str | None:
    if stored.size and stored.size != (1, 1):
        stretch = stored.size[0] / stored.size[1] * size[1] / size[0]
        if not 0.97 < stretch < 1.03:
            return f"they were made on a {stored.size[0]}x{stored.size[1]} frame"
    points = stored.xy / (stored.size or size)
    sure = stored.confidence > 0.2
    # A tracker that states its frame may place arms beyond the edge; OpenPose never does.
    inside = HEAD_AND_SHOULDERS if stored.size else UPPER_BODY
    body = points[sure & np.isin(stored.layout.points, inside)]
    if not len(body):
        return None
    if (np.abs(body - 0.5) > 0.53).any(axis=1).mean() > (0.5 if stored.size else 0.2):
        return "much of the body lies outside the picture"
    if stored.size is None and points[sure].max() < 0.55:
        return "the body lies in the top left corner, as if made on a smaller frame"
    return None
