"""Runs one extractor alone, and writes a file for each video."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from slrkit import progress
from slrkit.clips import Clip
from slrkit.data.paths import clips_at
from slrkit.devices import pick_device
from slrkit.errors import ClipError, InputError, RecipeError
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import check_landmarks, with_keypoint_source
from slrkit.extraction.workers import DEFAULT_TIMEOUT_S, Workers
from slrkit.features.keypoints import Keypoints
from slrkit.options import validated
from slrkit.recipes.parts import AUTO, build_part, input_faults, needed_in_order
from slrkit.recipes.settings import Document, Settings, apply_settings
from slrkit.storage import replacing, write_file
from slrkit.video import VideoOptions

FileFormat = Literal["pose", "npz"]
_OUTPUT = "output"


@dataclass(frozen=True)
class Extracted:
    """The file written for a video, or the `error` that says why there is none."""

    video: str
    file: Path | None = None
    error: str | None = None


def extract(
    videos: Iterable[str | os.PathLike[str]],
    *,
    extractor: str,
    out: str | os.PathLike[str],
    format: FileFormat | None = None,
    settings: Settings = (),
    fps: float | None = None,
    mirrored: bool = False,
    device: str = "auto",
    workers: int | None = None,
    clip_timeout_s: float = DEFAULT_TIMEOUT_S,
) -> list[Extracted]:
    """Write `out/<video stem>.<format>` for each video, uncompressed and outside the cache.

    Args:
        videos: Files, or folders of them.
        format: The default is "pose" for keypoints and "npz" for anything else.
        settings: The extractor's options.
        fps: The rate to resample to. The default keeps every frame.
    """
    clips = clips_at(videos, mirrored=mirrored)
    if not clips:
        return []
    entry: Document = {"use": extractor}
    apply_settings(entry, settings)
    plan = _plan(entry, clips, validated(VideoOptions, {"fps": fps}, ""), device)
    makes_keypoints = issubclass(plan.steps[_OUTPUT].component.makes, Keypoints)
    format = format or ("pose" if makes_keypoints else "npz")
    if format == "pose" and not makes_keypoints:
        raise InputError(f"{extractor} makes no keypoints, so it can't write .pose files. Use npz.")
    folder = Path(out).expanduser()
    _check_names(clips, folder, format)
    plan.setup()
    folder.mkdir(parents=True, exist_ok=True)
    results: dict[int, Extracted] = {}
    write = partial(_write, plan=plan, folder=folder, format=format)
    with progress.task("Extracting", len(clips)) as advance:
        for place, outcome in Workers(workers, clip_timeout_s).map_clips(write, clips):
            if isinstance(outcome, ClipError):
                results[place] = Extracted(clips[place].id, error=str(outcome))
            else:
                results[place] = Extracted(clips[place].id, outcome)
            advance()
    return [results[place] for place in range(len(clips))]


def _plan(entry: Document, clips: list[Clip], video: VideoOptions, device: str) -> Plan:
    """Plan the extractor, after the keypoints if it needs them."""
    output = build_part("extractor", entry, "")
    keypoints = build_part("extractor", {"use": AUTO}, "")
    features = {_OUTPUT: output, "keypoints": keypoints}
    if faults := input_faults("extractor", {output.use: output}, features):
        raise RecipeError("\n".join(faults) + " Alone, an extractor can read only `keypoints`.")
    steps = with_keypoint_source(needed_in_order(features, [_OUTPUT]), clips)
    check_landmarks(steps, {}, clips)
    device = pick_device(device) if output.component.accelerated else "cpu"
    return Plan(steps, video, device, lossless=True, needs_signer=len(steps) > 1)


def _target(clip: Clip, folder: Path, format: FileFormat) -> Path:
    return folder / f"{clip.path.stem}.{format}"


def _check_names(clips: list[Clip], folder: Path, format: FileFormat) -> None:
    sources: dict[str, Clip] = {}
    for clip in clips:
        target = _target(clip, folder, format)
        first = sources.setdefault(target.name.casefold(), clip)
        if first.path != clip.path:
            raise InputError(
                f"{first.id} and {clip.id} would both be written to {target}. "
                "Extract them into different folders."
            )
        if target.resolve() == clip.path.resolve():
            raise InputError(f"{clip.id} would be overwritten. Choose another --out folder.")


def _write(clip: Clip, *, plan: Plan, folder: Path, format: FileFormat) -> Path:
    feature, target = plan.compute(clip, [_OUTPUT])[_OUTPUT], _target(clip, folder, format)
    if format == "pose":
        from slrkit.features.pose_file import pose_bytes

        assert isinstance(feature, Keypoints)
        write_file(target, pose_bytes(feature))
    else:
        with replacing(target) as scratch, scratch.open("wb") as file:
            np.savez(file, **feature.to_arrays())  # type: ignore[arg-type]
    return target
