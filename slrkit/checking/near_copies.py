"""Finds recordings that are there twice in different bytes: re-encoded, resized or resampled.

One signer before one backdrop looks the same in every clip, so a clip's length and first frame
only pick the suspects. Those are played, and are copies if they also move alike.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from slrkit.clips import Clip, Problem
from slrkit.data.probes import in_threads
from slrkit.data.screening import Screened, copies_problem
from slrkit.errors import ClipError
from slrkit.opencv import cv2
from slrkit.video import VideoOptions, open_video

_SIDE_PX = 32
_MOMENTS = 8
_FPS = 15
_MAX_FRAMES = 4 * _FPS
_DURATION_SLACK_S = 0.2
_MIN_LOOK_MATCH = 0.997
# On WLASL, re-encoded copies mostly correlate above 0.95 and other takes of a signer below 0.8.
_MIN_MOTION_MATCH = 0.93
_BLOCK = 256


def near_copies(
    clips: Sequence[Clip], screened: Screened, *, workers: int | None = None
) -> list[Problem]:
    """Report the groups of clips that show one recording without being identical files."""
    durations_s = screened.durations_s
    twins = {ids[0]: ids for ids in screened.identical}
    repeats = {id for ids in screened.identical for id in ids[1:]}
    videos = [clip for clip in clips if clip.id in durations_s and clip.id not in repeats]
    videos.sort(key=lambda clip: durations_s[clip.id])
    lengths_s = np.array([durations_s[clip.id] for clip in videos])

    looks = in_threads("Comparing first frames", _look, videos, workers)
    suspected = np.zeros(len(videos), bool)
    for places in _matches(looks, lengths_s, _MIN_LOOK_MATCH):
        suspected[places] = True
    suspects = np.flatnonzero(suspected)
    motions = in_threads("Comparing similar clips", _motion, [videos[i] for i in suspects], workers)

    by_id = {clip.id: clip for clip in clips}
    reported = np.zeros(len(videos), bool)
    problems = []
    for places in _matches(motions, lengths_s[suspects], _MIN_MOTION_MATCH):
        first, *others = suspects[places]
        group = [first, *(i for i in others if looks[first] @ looks[i] >= _MIN_LOOK_MATCH)]
        if len(group) > 1 and not reported[group].all():
            reported[group] = True
            ids = [id for i in group for id in twins.get(videos[i].id, [videos[i].id])]
            copies = [by_id[id] for id in sorted(ids)]
            problems.append(copies_problem("near_duplicate", "look like one recording", copies))
    return sorted(problems, key=lambda problem: problem.clips)


def _matches(
    signatures: Sequence[np.ndarray], durations_s: np.ndarray, least: float
) -> Iterator[np.ndarray]:
    """Yield each index with the later ones that match it. Durations come in ascending order."""
    ends = np.searchsorted(durations_s, durations_s + _DURATION_SLACK_S, side="right")
    for first in range(0, len(signatures), _BLOCK):
        window = np.stack(signatures[first : ends[first : first + _BLOCK][-1]])
        for index, row in enumerate(window[:_BLOCK] @ window.T >= least, first):
            later = np.flatnonzero(row[index + 1 - first : ends[index] - first]) + index + 1
            if len(later):
                yield np.append(index, later)


def _look(clip: Clip) -> np.ndarray:
    """(H * W,) unit vector of the first frame."""
    first = _thumbnails(clip, 1)[0]
    return _unit(first - first.mean())


def _motion(clip: Clip) -> np.ndarray:
    """(_MOMENTS * H * W,) unit vector of how each part of the clip departs from its mean."""
    frames = _thumbnails(clip, _MAX_FRAMES).reshape(-1, _SIDE_PX**2)
    moments = cv2.resize(frames, (_SIDE_PX**2, _MOMENTS), interpolation=cv2.INTER_AREA)
    return _unit(moments - moments.mean(axis=0))


def _thumbnails(clip: Clip, limit: int) -> np.ndarray:
    """(T, H, W) float32 grey frames; one blank frame if the clip does not decode."""
    try:
        frames = islice(open_video(clip, VideoOptions(fps=_FPS)), limit)
        small = [_shrunk(frame.pixels) for frame in frames]
    except ClipError:
        small = []
    return np.array(small or [np.zeros((_SIDE_PX, _SIDE_PX))], np.float32)


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    # Averaging is many times faster by a whole factor.
    grey = cv2.cvtColor(cv2.resize(pixels, (8 * _SIDE_PX, 8 * _SIDE_PX)), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)


def _unit(values: np.ndarray) -> np.ndarray:
    """Scale to length 1, or to 0 if there is next to nothing: a blank frame, a still clip."""
    length = float(np.linalg.norm(values))
    return values.ravel() * (1 / length if length > 1 else 0)
