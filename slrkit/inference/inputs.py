"""Makes a model's features from whatever it is given, by the plan that training used.

Nothing here imports torch, so extraction can begin while torch is still loading.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

import numpy as np
from pydantic import BaseModel

from slrkit.cache import Cache
from slrkit.clips import Clip
from slrkit.devices import pick_device
from slrkit.errors import ClipError, InputError, RecipeError
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout
from slrkit.interfaces.extractor import Extractor, KeypointExtractor, Source
from slrkit.model_json import read_model_json, reading_recipe
from slrkit.recipes.parts import AUTO, Part, build_part, input_faults, needed_in_order
from slrkit.recipes.settings import Document
from slrkit.video import Video, VideoOptions, probe

logger = logging.getLogger(__name__)

Features = dict[str, Feature]

LONGEST_SIGN_S = 30
FRAMES = Clip("frames")
"""Stands for frames that are in no file."""
_SOME_VIDEO = Clip("video", Path("video"))


class _Extraction(BaseModel):
    video: VideoOptions = VideoOptions()
    features: dict[str, Document]


class _Stored(BaseModel):
    recipe: _Extraction


@dataclass(frozen=True)
class Inputs:
    """The way from a file, frames or keypoints to the features that a model's streams read."""

    plan: Plan

    @classmethod
    def of_model(cls, folder: Path, device: str) -> Self:
        """Plan a model folder's extraction, and fetch what its extractors need."""
        stored = read_model_json(folder, _Stored).recipe
        with reading_recipe(folder):
            steps = {
                name: build_part("extractor", entry, f"features.{name}")
                for name, entry in stored.features.items()
            }
            if faults := input_faults("features", steps, steps):
                raise RecipeError("\n".join(faults))
            steps = needed_in_order(steps, steps)
        accelerated = any(step.component.accelerated for step in steps.values())
        plan = Plan(steps, stored.video, pick_device(device) if accelerated else "cpu")
        plan.setup()
        return cls(plan)

    @property
    def keypoint_feature(self) -> str | None:
        """The name of the first feature that a keypoint extractor makes from the clip alone."""
        for name, step in self.plan.steps.items():
            if isinstance(step.component, KeypointExtractor) and not step.component.inputs():
                return name
        return None

    @property
    def needs_pixels(self) -> bool:
        """Whether it makes anything besides those keypoints."""
        return any(name != self.keypoint_feature for name in self.plan.steps)

    def keypoint_source(self, clip: Clip = _SOME_VIDEO) -> Part[KeypointExtractor]:
        """Return the extractor that finds the signer in a clip, or raise ClipError.

        It is the model's own. A stand-in reads a file that holds the same kind of keypoints, or
        serves a model that has none.
        """
        if self.keypoint_feature is None:
            return _automatic_source(clip)
        own = cast(Part[KeypointExtractor], self.plan.steps[self.keypoint_feature])
        if clip.video or not own.component.tracks:
            return own
        reader = _automatic_source(clip)
        self._check_layout(reader.component.layout(clip))
        return reader

    def why_not_live(self) -> str | None:
        """Say why frames that are in no file can't be used, if they can't."""
        for step in self.plan.steps.values():
            if isinstance(step.component, KeypointExtractor) and not step.component.tracks:
                return (
                    f"this model takes its keypoints from {step.use!r}, which works on files and "
                    "can't follow a camera or frames in memory. Train it with an extractor that "
                    "tracks, as in --set features.keypoints.use=holistic"
                )
        return None

    def plan_for(self, clip: Clip) -> Plan:
        """Return the plan, with a reader in the tracker's place if the clip is a keypoint file."""
        if self.keypoint_feature is None or not clip.path.exists():
            return self.plan
        steps = {**self.plan.steps, self.keypoint_feature: self.keypoint_source(clip)}
        return replace(self.plan, steps=steps)

    def of_clip(self, clip: Clip) -> Features:
        _warn_if_long(clip)
        plan = self.plan_for(clip)
        return plan.compute(clip, plan.steps)

    def of_clips(
        self, clips: Sequence[Clip], workers: int | None = None
    ) -> Iterator[tuple[int, Features | ClipError]]:
        """Yield each clip's place and its features, or why it has none, as they are ready."""
        return Workers(workers).map_clips(self.of_clip, clips)

    def cached(
        self, clips: Sequence[Clip], workers: int | None = None
    ) -> tuple[list[tuple[FeatureStore, list[Clip]]], dict[str, str]]:
        """Extract through the cache, where videos and each kind of keypoint file have own plans.

        Return each plan's store with its usable clips, and by id why the other clips failed.
        """
        groups: dict[tuple[str, ...], tuple[Plan, list[Clip]]] = {}
        stores, failures = [], {}
        for clip in clips:
            try:
                plan = self.plan_for(clip)
            except ClipError as error:
                failures[clip.id] = str(error)
                continue
            uses = tuple(step.use for step in plan.steps.values())
            groups.setdefault(uses, (plan, []))[1].append(clip)
        for plan, members in groups.values():
            store = FeatureStore(plan, members, Cache())
            store.fill(members, Workers(workers))
            stores.append((store, store.usable(members)))
            failures |= store.failures
        return stores, failures

    def of_frames(self, frames: Iterable[np.ndarray], fps: float, *, mirrored: bool) -> Features:
        if cause := self.why_not_live():
            raise ClipError(cause)
        video = Video.from_frames(frames, fps, self.plan.video, mirrored=mirrored)
        return self.plan.complete({}, FRAMES, video)

    def of_keypoints(self, keypoints: Keypoints, *, mirrored: bool) -> Features:
        if self.keypoint_feature is None:
            raise ClipError("this model reads no keypoints; give it the video")
        self._check_layout(keypoints.layout)
        aligned = Source(replace(FRAMES, mirrored=mirrored), self.plan.video).align(keypoints)
        return self.plan.complete({self.keypoint_feature: aligned}, FRAMES)

    def _check_layout(self, given: Layout) -> None:
        own = self.keypoint_source()
        if own.component.tracks:
            expected = own.component.layout(FRAMES)
            if given.name != expected.name and set(given.points) != set(expected.points):
                raise ClipError(
                    f"it holds {given.name} keypoints, and this model was trained on those of "
                    f"{own.use!r}; give it the video"
                )


def _warn_if_long(clip: Clip) -> None:
    """Speak up before minutes go into an answer that means nothing."""
    with suppress(ClipError):
        if clip.video and (length_s := probe(clip.video).duration_s) > LONGEST_SIGN_S:
            logger.warning(
                "%s lasts %.0f s and is taken for one sign. `slrkit annotate` finds several.",
                clip.id,
                length_s,
            )


def _automatic_source(clip: Clip) -> Part[KeypointExtractor]:
    automatic: Part[Extractor] = build_part("extractor", {"use": AUTO}, "")
    try:
        [source] = with_keypoint_source({AUTO: automatic}, [clip]).values()
    except InputError as error:
        raise ClipError("it is neither a video nor keypoints that an extractor reads") from error
    source.component.setup()
    return cast(Part[KeypointExtractor], source)
