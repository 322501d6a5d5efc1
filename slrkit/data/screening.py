"""The quick checks, which play no video: what can't be used, and what is there twice."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from slrkit.clips import SPLITS, Clip, Problem
from slrkit.data.identity import recording_digest
from slrkit.data.probes import probe_all
from slrkit.errors import InputError
from slrkit.video import VideoInfo
from slrkit.wording import count, some

MIN_DURATION_S = 0.3
_SPAN_SLACK_S = 0.2
_BOX_SLACK = 1.05


@dataclass(frozen=True)
class Screened:
    """What the quick checks found.

    Attributes:
        durations_s: Of the usable clips that have a video, by id.
        identical: Groups of ids of usable clips with the same bytes and span.
    """

    usable: list[Clip]
    dropped: list[Clip]
    problems: list[Problem]
    durations_s: dict[str, float]
    identical: list[list[str]]


def screen(clips: Sequence[Clip], *, workers: int | None = None) -> Screened:
    """Open each file once, and sort the clips into usable and not."""
    statuses = {path: _status(path) for path in {clip.path for clip in clips}}
    present = {path: s for path, s in statuses.items() if not isinstance(s, str)}
    infos = probe_all({c.video: present[c.video] for c in clips if c.video in present}, workers)
    usable, dropped, problems, durations_s = [], [], [], {}
    for clip in clips:
        found = infos.get(clip.path) or statuses[clip.path]
        if fault := _fault(clip, found):
            dropped.append(clip)
            problems.append(Problem(fault[0], (clip.id,), f"{clip.id} is left out: {fault[1]}"))
            continue
        usable.append(clip)
        if isinstance(found, VideoInfo):
            durations_s[clip.id] = min(clip.end_s or found.duration_s, found.duration_s)
            durations_s[clip.id] -= clip.start_s
            problems += _warnings(clip, found, durations_s[clip.id])
    identical = _identical(usable, present)
    return Screened(_with_fitting_boxes(usable, infos), dropped, problems, durations_s, identical)


def copies_problem(kind: str, relation: str, clips: Sequence[Clip]) -> Problem:
    """Describe clips that show one recording, with what that does to a score."""
    message = f"{some([clip.id for clip in clips])} {relation}"
    if len(glosses := list(dict.fromkeys(repr(clip.gloss) for clip in clips))) > 1:
        message += f", with different glosses ({some(glosses)})"
    if len(splits := [s for s in SPLITS if any(clip.split == s for clip in clips)]) > 1:
        message += f", across splits ({', '.join(splits)}), which skews the scores"
    return Problem(kind, tuple(clip.id for clip in clips), message + ".")


def _status(path: Path) -> os.stat_result | str:
    """Return the status of a file or folder, or why it can't be a clip."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return status if any(path.iterdir()) else "empty folder"
    except OSError as error:
        return str(error.strerror).lower()
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    return status if status.st_size else "empty file"


def _fault(clip: Clip, found: VideoInfo | os.stat_result | str) -> tuple[str, str] | None:
    if isinstance(found, str):
        return "unreadable", f"{found.rstrip('.')}."
    if clip.end_s is not None and clip.end_s <= clip.start_s:
        return "span", f"it ends at {clip.end_s:g} s but starts at {clip.start_s:g} s."
    if isinstance(found, VideoInfo):
        if found.truncated:
            return "truncated", (
                f"the file is truncated, and only {found.duration_s:.2f} s of it are there. "
                "Copy or download it again."
            )
        if clip.start_s and clip.start_s >= found.duration_s:
            return "span", (
                f"it starts at {clip.start_s:g} s, outside its video of {found.duration_s:.2f} s. "
                "Are the times in seconds, and is the video already trimmed?"
            )
    return None


def _warnings(clip: Clip, info: VideoInfo, duration_s: float) -> Iterable[Problem]:
    if clip.end_s is not None and clip.end_s > info.duration_s + _SPAN_SLACK_S:
        yield Problem(
            "span",
            (clip.id,),
            f"{clip.id} ends at {clip.end_s:g} s, outside its video of {info.duration_s:.2f} s. "
            "The part inside is used.",
        )
    if duration_s < MIN_DURATION_S or info.frames == 1:
        frames = count(max(1, round(duration_s * info.fps)), "frame")
        message = f"{clip.id} lasts {duration_s:.2f} s ({frames}), too short for most signs."
        yield Problem("too_short", (clip.id,), message)


def _identical(clips: Sequence[Clip], statuses: Mapping[Path, os.stat_result]) -> list[list[str]]:
    # Only files of one size can be identical, so most are never read.
    by_size = defaultdict(list)
    for clip in clips:
        status = statuses[clip.path]
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        by_size[size, clip.start_s, clip.end_s].append(clip)
    by_content = defaultdict(list)
    for key, group in by_size.items():
        for clip in group if len(group) > 1 else ():
            # Extraction names a file that can't be read.
            with suppress(OSError, InputError):
                by_content[key, recording_digest(clip.path)].append(clip.id)
    return sorted(ids for ids in by_content.values() if len(ids) > 1)


def _with_fitting_boxes(clips: list[Clip], infos: Mapping[Path, VideoInfo | str]) -> list[Clip]:
    """Remove boxes that were drawn on another copy of the video."""
    boxed, misfits = 0, set()
    for clip in clips:
        if clip.box and isinstance(info := infos.get(clip.path), VideoInfo):
            boxed += 1
            if any(
                edge > side * _BOX_SLACK for edge, side in zip(clip.box[2:], info.size, strict=True)
            ):
                misfits.add(clip.id)
    # In a set of resized copies, the boxes that happen to fit are wrong too.
    resized = len(misfits) > boxed / 2
    return [replace(c, box=None) if resized or c.id in misfits else c for c in clips]
