"""Which extractors run on a clip, in what order, and under which cache keys."""

import logging
import time
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from slrkit.cache import Cache
from slrkit.clips import Clip
from slrkit.digests import content_digest, digest
from slrkit.errors import ClipError, SlrkitError
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.interfaces.extractor import Extractor, Source
from slrkit.recipes.parts import Part
from slrkit.video import Video, VideoOptions

logger = logging.getLogger(__name__)

# Raise this when a change to the core (decoding, alignment, compression) alters features.
FEATURE_FORMAT = 1
# A body that is seen for less than both of these is a detector's slip in an empty room.
_GLIMPSE_S, _GLIMPSE_SHARE = 0.2, 0.25

Keys = Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    """Makes the features of any clip, the same way for training and for prediction.

    Attributes:
        steps: Extractors by the name of their feature, each after its inputs.
        needs_signer: A clip in whose keypoints nobody appears is an error.
    """

    steps: Mapping[str, Part[Extractor]]
    video: VideoOptions
    device: str = "cpu"
    lossless: bool = False
    needs_signer: bool = True

    def setup(self) -> None:
        self.video.setup()
        for step in self.steps.values():
            step.component.setup()

    def keys(self, clip: Clip) -> Keys:
        """Key each feature by the clip's content and by everything that leads to the feature."""
        content = clip.video and content_digest(clip.video)
        source = digest(content, clip.start_s, clip.end_s, clip.box, clip.mirrored)
        keys: dict[str, str] = {}
        for name, step in self.steps.items():
            files = [content_digest(file) for file in step.component.files(clip)]
            inputs = [keys[read] for read in step.component.inputs()]
            # An extractor that reads neither video nor files still mustn't confuse two clips.
            identity = source if content or files or inputs else [source, str(clip.path)]
            keys[name] = digest(self._step_digests[name], identity, files, inputs)
        return keys

    def without_accelerated(self) -> "Plan":
        """Keep the steps that need no GPU work done before them."""
        steps: dict[str, Part[Extractor]] = {}
        for name, step in self.steps.items():
            if not step.component.accelerated and steps.keys() >= step.component.inputs().keys():
                steps[name] = step
        return replace(self, steps=steps, device="cpu")

    def compute(self, clip: Clip, wanted: Iterable[str]) -> dict[str, Feature]:
        """Make the wanted features, leaving nothing on disk."""
        if not clip.path.exists():
            raise ClipError("there is no such file")
        made = self.complete({}, clip)
        return {name: made[name] for name in wanted}

    def complete(
        self, known: Mapping[str, Feature], clip: Clip, frames: Video | None = None
    ) -> dict[str, Feature]:
        """Make every feature that is not `known`, from the clip's files or else from `frames`."""
        source = Source(clip, self.video, self.device, self.lossless, frames)
        made = {name: self._with_signer(feature) for name, feature in known.items()}
        for name in self.steps:
            if name not in made:
                made[name] = self._extract(name, source, made)
        return made

    def fill(self, clip: Clip, keys: Keys, cache: Cache) -> float:
        """Make and store the features that the cache lacks, and return the seconds it took."""
        started = time.perf_counter()
        source = Source(clip, self.video, self.device)
        made: dict[str, Feature] = {}
        for name, step in self.steps.items():
            if not cache.holds("features", keys[name]):
                unread = step.component.inputs().keys() - made.keys()
                made |= self.load(unread, keys, cache)
                made[name] = self._extract(name, source, made)
                cache.store("features", keys[name], made[name])
        return time.perf_counter() - started

    def load(self, names: Iterable[str], keys: Keys, cache: Cache) -> dict[str, Feature]:
        """Read one clip's features from the cache."""
        return {n: cache.load("features", keys[n], self.steps[n].component.makes) for n in names}

    def _extract(self, name: str, source: Source, made: Mapping[str, Feature]) -> Feature:
        step = self.steps[name]
        try:
            feature = step.component.extract(source, {n: made[n] for n in step.component.inputs()})
        except SlrkitError:
            raise
        except Exception as error:
            # A fault that one odd clip sets off in an extractor must not end a night's job.
            logger.debug("%s failed on %s", step.use, source.clip.id, exc_info=True)
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ClipError(
                f"the extractor {step.use!r} failed with {error!r} in {place.name}, "
                f"line {place.lineno}"
            ) from error
        if not isinstance(feature, step.component.makes):
            raise TypeError(f"{step.use} declares {step.component.makes} and made {type(feature)}")
        return self._with_signer(feature)

    def _with_signer(self, feature: Feature) -> Feature:
        if self.needs_signer and isinstance(feature, Keypoints):
            seen = feature.found.any(axis=1)
            if seen.sum() < _GLIMPSE_S * feature.fps and seen.mean() < _GLIMPSE_SHARE:
                raise ClipError("no signer found")
        return feature

    @cached_property
    def _step_digests(self) -> dict[str, str]:
        video = self.video.model_dump()
        return {n: digest(FEATURE_FORMAT, video, step.digest()) for n, step in self.steps.items()}
