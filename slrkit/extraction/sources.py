"""Settles where keypoints come from, and that they hold the landmarks that the recipe needs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from slrkit.clips import Clip
from slrkit.errors import ClipError, InputError, RecipeError
from slrkit.features.layouts import Layout, list_points
from slrkit.interfaces.component import Consumer
from slrkit.interfaces.extractor import Extractor, KeypointExtractor
from slrkit.recipes.parts import AUTO, Part, build_part
from slrkit.registry import installed

_LAYOUT_SAMPLES = 20


def with_keypoint_source(
    features: Mapping[str, Part[Extractor]], clips: Sequence[Clip]
) -> dict[str, Part[Extractor]]:
    """Replace `use: auto` by the first-ranked keypoint extractor that covers the most clips.

    A later one has to cover over a tenth more to win, so a few absent files don't throw away a
    data set's own keypoints. All clips then use the one source.
    """
    if all(part.use != AUTO for part in features.values()):
        return dict(features)
    chosen, most = None, 0
    for offer in installed().ranked("extractor"):
        if 1.1 * most >= len(clips):
            break
        if not installed().works(offer):
            continue
        candidate = build_part("extractor", {"use": offer.name}, "")
        covered = sum(map(candidate.component.covers, clips))
        if covered > 1.1 * most:
            chosen, most = candidate, covered
    if chosen is None:
        raise InputError(f"no installed extractor gives keypoints for {clips[0].path}.")
    return {name: chosen if part.use == AUTO else part for name, part in features.items()}


def check_landmarks(
    features: Mapping[str, Part[Extractor]],
    streams: Mapping[str, Part[Consumer]],
    clips: Sequence[Clip],
) -> None:
    """Raise RecipeError if a part asks for landmarks that its keypoint source lacks."""
    layouts = {
        name: layout
        for name, part in features.items()
        if isinstance(part.component, KeypointExtractor)
        and (layout := _fullest_layout(part.component, clips))
    }
    faults = [
        f"{section}.{name} needs landmarks that the {features[read].use!r} keypoints lack: "
        f"{list_points(lacking)}."
        for section, parts in (("features", features), ("streams", streams))
        for name, part in parts.items()
        for read in part.component.inputs()
        if read in layouts and (lacking := layouts[read].lacks(part.component.points()))
    ]
    if faults:
        raise RecipeError("\n".join(faults))


def _fullest_layout(extractor: KeypointExtractor, clips: Iterable[Clip]) -> Layout | None:
    layouts = []
    for clip in filter(extractor.covers, clips):
        with suppress(ClipError):
            layouts.append(extractor.layout(clip))
        if len(layouts) == _LAYOUT_SAMPLES:
            break
    return max(layouts, key=len, default=None)
