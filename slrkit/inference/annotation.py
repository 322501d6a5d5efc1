"""`slrkit.annotate`: the signs in a long video, where pauses or cuts separate them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slrkit.clips import Clip
from slrkit.data.paths import PathLike
from slrkit.errors import ClipError
from slrkit.inference.answers import Event, Sign
from slrkit.inference.segmenter import Pauses
from slrkit.inference.shots import Stretch, stretches
from slrkit.inference.spotter import Spotter
from slrkit.model import Model, check_top, load


@dataclass(frozen=True)
class Annotations:
    """What was found in one recording.

    Attributes:
        gaps: The stretches that could not be read, each as a sentence with its times and cause.
        caveat: Says that the model was trained on synthetic data or with a reduced preset.
    """

    video: Path
    signs: tuple[Sign, ...]
    gaps: tuple[str, ...] = ()
    caveat: str = ""


def annotate(
    model: Model | PathLike,
    video: PathLike,
    *,
    top: int = 5,
    mirrored: bool = False,
    pauses: Pauses | None = None,
    device: str = "auto",
    workers: int | None = None,
) -> Annotations:
    """Find and name the signs in a video or keypoint file, or raise ClipError saying why not.

    This is not translation: signs that flow into each other are not told apart.
    """
    check_top(top)
    model = model if isinstance(model, Model) else load(model, device=device)
    recording = Clip.at(Path(video), id=os.fspath(video), mirrored=mirrored)
    gaps: list[str] = []
    try:
        if recording.video is None and model.inputs.needs_pixels:
            raise ClipError("it is not a video, and this model needs pixels")
        parts = stretches(model.inputs, recording, workers)
        events = _events(model, recording, parts, gaps, pauses=pauses or Pauses(), top=top)
        signs = tuple(event for event in events if isinstance(event, Sign))
    except ClipError as error:
        raise ClipError(f"{video}: {error}.") from error
    return Annotations(recording.path, signs, tuple(gaps), model.caveat)


def _events(
    model: Model,
    recording: Clip,
    parts: Iterable[Stretch],
    gaps: list[str],
    *,
    pauses: Pauses,
    top: int,
) -> Iterator[Event]:
    spotter = None
    for part in parts:
        if spotter and part.after_cut:
            yield from spotter.finish()
            spotter = None
        if isinstance(found := part.keypoints, ClipError):
            gaps.append(f"from {part.start_s:.1f} s to {part.end_s:.1f} s: {found}")
            continue
        spotter = spotter or Spotter(
            model, found.layout, found.size, pauses=pauses, top=top, recording=recording
        )
        depth = [] if found.z is None else [found.z]
        for place, rows in enumerate(np.dstack([found.xy, *depth, found.confidence])):
            yield from spotter.push(round(part.start_s + place / found.fps, 9), rows)
    if spotter:
        yield from spotter.finish()
