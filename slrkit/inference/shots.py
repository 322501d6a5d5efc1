"""Tracks the signer through a long video, a piece at a time and afresh after each cut."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import cast

from slrkit import progress
from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.extraction.plan import Plan
from slrkit.extraction.workers import Workers
from slrkit.features.keypoints import Keypoints
from slrkit.inference.cuts import find_cuts
from slrkit.inference.inputs import Inputs
from slrkit.video import open_video, probe

PIECE_S = 10
# A cut is judged against the frames around it, which may lie in the next piece.
_CONTEXT_S = 0.4
_KEYPOINTS = "keypoints"


@dataclass(frozen=True)
class Stretch:
    """Consecutive frames of one shot, with the signer's keypoints or the reason for having none."""

    start_s: float
    end_s: float
    keypoints: Keypoints | ClipError
    after_cut: bool = True


def stretches(inputs: Inputs, recording: Clip, workers: int | None) -> Iterator[Stretch]:
    """Yield a whole recording in order, or raise ClipError. Few pieces are in memory at once."""
    if not recording.path.exists():
        raise ClipError("there is no such file")
    source = inputs.keypoint_source(recording)
    plan = Plan({_KEYPOINTS: source}, inputs.plan.video, needs_signer=False)
    if recording.video is None:
        keypoints = _track(plan, recording)
        yield Stretch(0, len(keypoints) / keypoints.fps, keypoints)
        return
    video = probe(recording.video)
    fps = plan.video.fps or video.fps
    plan = replace(plan, video=plan.video.model_copy(update={"fps": fps}))
    count = max(1, math.floor(video.duration_s * fps + 1e-6))
    edges = [*range(0, count, max(1, round(PIECE_S * fps))), count]
    pieces = [_part(recording, first, stop, fps) for first, stop in pairwise(edges)]
    track = partial(_track_piece, plan=plan, count=count)
    early: dict[int, list[Stretch]] = {}
    given = 0
    with progress.task("Annotating", len(pieces)) as advance:
        for place, outcome in Workers(workers).map_clips(track, pieces):
            if isinstance(outcome, ClipError):
                if len(pieces) == 1 or video.truncated or not source.component.covers(recording):
                    raise outcome
                outcome = [Stretch(edges[place] / fps, edges[place + 1] / fps, outcome)]
            early[place] = outcome
            while given in early:
                yield from early.pop(given)
                given += 1
                advance()


def _part(recording: Clip, first: int, stop: int, fps: float) -> Clip:
    return replace(recording, start_s=first / fps, end_s=stop / fps)


def _track_piece(piece: Clip, *, plan: Plan, count: int) -> list[Stretch]:
    fps = plan.video.fps
    assert fps and piece.end_s
    first, stop, context = (round(s * fps) for s in (piece.start_s, piece.end_s, _CONTEXT_S))
    before = max(0, first - max(1, context))
    around = _part(piece, before, min(count, stop + context), fps)
    pictures = (frame.pixels for frame in open_video(around, plan.video))
    cuts = {before + place for place in find_cuts(pictures)}
    edges = sorted({first, stop, *(cut for cut in cuts if first < cut < stop)})
    return [
        Stretch(start / fps, end / fps, _track(plan, _part(piece, start, end, fps)), start in cuts)
        for start, end in pairwise(edges)
    ]


def _track(plan: Plan, clip: Clip) -> Keypoints:
    return cast(Keypoints, plan.compute(clip, [_KEYPOINTS])[_KEYPOINTS])
