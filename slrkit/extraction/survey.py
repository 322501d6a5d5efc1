"""Keypoints of a data set's clips, for checking them."""

from collections.abc import Iterator, Sequence
from typing import cast

from slrkit.cache import Cache
from slrkit.clips import Clip
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.features.keypoints import Keypoints
from slrkit.recipes.parts import AUTO, build_part
from slrkit.video import VideoOptions

# The bundled recipes' rate, so that a run finds these keypoints in the cache.
_FPS = 25


def keypoints_of(
    clips: Sequence[Clip], workers: int | None = None
) -> Iterator[tuple[Clip, Keypoints | str]]:
    """Yield each clip with its keypoints, or with the reason why it has none."""
    if not clips:
        return
    steps = with_keypoint_source({"keypoints": build_part("extractor", {"use": AUTO}, "")}, clips)
    plan = Plan(steps, VideoOptions(fps=_FPS))
    plan.setup()
    store = FeatureStore(plan, clips, Cache())
    store.fill(clips, Workers(workers))
    for clip in clips:
        if clip.id in store.failures:
            yield clip, store.failures[clip.id]
        else:
            yield clip, cast(Keypoints, store.load(clip, steps)["keypoints"])
