"""Data sets, components and features without a recipe, for code of one's own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from slrkit.cache import Cache
from slrkit.clips import Clip, Dataset
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.devices import pick_device
from slrkit.errors import ClipError, InputError, RecipeError
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import check_landmarks, with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.hooks import Kind
from slrkit.options import validated
from slrkit.progress import showing
from slrkit.recipes.parts import AUTO, build_part, input_faults, needed_in_order
from slrkit.video import VideoOptions


def read_dataset(path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read, check and split a data set. The options are those of a recipe's `data:` block."""
    return load_dataset(Path(path), validated(DataOptions, options, ""))


def create(kind: Kind, name: str, /, **options: Any) -> Any:
    """Make an installed extractor, stream, fusion or reader, with its options checked."""
    return build_part(kind, options | {"use": name}, name).component


class ClipFeatures(Mapping[str, dict[str, Any]]):
    """Each usable clip's features by name, under its id. They are read from the cache on access.

    Attributes:
        failures: Why each other clip has none, by id.
    """

    def __init__(self, store: FeatureStore, clips: Iterable[Clip]) -> None:
        self.failures, self._store = store.failures, store
        self._clips = {clip.id: clip for clip in store.usable(clips)}

    def __getitem__(self, clip_id: str) -> dict[str, Any]:
        return self.load(clip_id, self.names)

    def __contains__(self, clip_id: object) -> bool:
        return clip_id in self._clips

    def __iter__(self) -> Iterator[str]:
        return iter(self._clips)

    def __len__(self) -> int:
        return len(self._clips)

    @property
    def names(self) -> list[str]:
        """The features that each clip has."""
        return list(self._store.plan.steps)

    def load(self, clip_id: str, names: Iterable[str]) -> dict[str, Any]:
        """Read only some of a clip's features, or raise ClipError saying why it has none."""
        if clip_id in self.failures:
            raise ClipError(f"{clip_id}: {self.failures[clip_id]}")
        return self._store.load(self._clips[clip_id], names)


def extract_features(
    clips: Iterable[Clip | str | os.PathLike[str]],
    features: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    fps: float | None = 25,
    device: str = "auto",
    workers: int | None = None,
    progress: bool = True,
) -> ClipFeatures:
    """Extract what the cache lacks, in worker processes, as a run would.

    Args:
        clips: A data set's clips, or paths, which then serve as ids.
        features: As a recipe's `features:` block. `keypoints` is there unless it is left unused.
        fps: None keeps every frame.
    """
    listed = [c if isinstance(c, Clip) else Clip.at(Path(c), id=os.fspath(c)) for c in clips]
    if not listed:
        raise InputError("there are no clips to extract features from.")
    entries = {"keypoints": {"use": AUTO}, **(features or {})}
    parts = {n: build_part("extractor", dict(e), f"features.{n}") for n, e in entries.items()}
    if faults := input_faults("features", parts, parts):
        raise RecipeError("\n".join(faults))
    steps = with_keypoint_source(needed_in_order(parts, features or parts), listed)
    check_landmarks(steps, {}, listed)
    accelerated = any(step.component.accelerated for step in steps.values())
    video = validated(VideoOptions, {"fps": fps}, "")
    plan = Plan(steps, video, pick_device(device) if accelerated else "cpu")
    plan.setup()
    store = FeatureStore(plan, listed, Cache())
    with showing(progress):
        store.fill(listed, Workers(workers))
    return ClipFeatures(store, listed)
