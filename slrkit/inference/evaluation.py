"""`slrkit.evaluate`: a trained model's accuracy on any labelled set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from slrkit.clips import SPLITS, Clip, Dataset, Split
from slrkit.data.loading import load_dataset
from slrkit.data.names import natural_order, split_named
from slrkit.data.options import DataOptions
from slrkit.data.paths import PathLike
from slrkit.data.summary import clip_mark, training_fingerprint
from slrkit.errors import ClipError, InputError
from slrkit.model import Model, load
from slrkit.recipes.recipe import data_options
from slrkit.recipes.settings import Settings
from slrkit.runs.results import SplitScores, data_metrics
from slrkit.training.examples import labels_of
from slrkit.wording import count, some

ALL = "all"

# A model's data options that no other set takes over, and those that a set takes if they fit it.
_CHOICE_OF_CLIPS, _LAYOUT = {"split", "folds", "fold", "glosses"}, {"reader", "options"}


def evaluate(
    model: Model | PathLike,
    data: PathLike,
    *,
    split: str | None = None,
    settings: Settings = (),
    device: str = "auto",
    workers: int | None = None,
) -> dict[str, Any]:
    """Score a model on one split of a data set, and return metrics shaped like `metrics.json`.

    Args:
        split: "train", "val", "test" or "all". The default is "test" for a data set that has
            its own test split or that the model was trained on, and "all" for any other.
            In another set than the model's own, this and "test" leave out the clips that the
            model has seen.
        settings: Changes to how the model's recipe reads data, such as `{"data.mirrored": True}`.
    """
    if split not in (None, ALL) and not (split := split_named(str(split))):
        raise InputError(f"the split must be one of {', '.join(SPLITS)} and {ALL}.")
    model = model if isinstance(model, Model) else load(model, device=device)
    dataset, options, familiar = _read(model, path := Path(data), settings)
    wants_unseen = split in (None, "test") and not familiar
    split = split or ("test" if familiar or _has_own_test_split(path, options) else ALL)
    chosen = _only(dataset, split)
    seen = {clip.id for clip in chosen.clips if clip_mark(clip) in model.seen_clips}
    if wants_unseen:
        chosen = replace(chosen, clips=tuple(c for c in chosen.clips if c.id not in seen))
    if not chosen.clips:
        cause = f" The model was trained on all {len(seen):,}; --split all scores them." * bool(
            seen
        )
        raise InputError(f"{data}: there are no usable clips in the split {split!r}.{cause}")
    clips = _respelt(chosen.clips, model.glosses, match_case=options.match_case)
    streams, failures = _score(model, clips, workers)
    if not (scored := [clip for clip in clips if clip.id not in failures]):
        raise InputError(f"{data}: every clip failed. {clips[0].id}: {failures[clips[0].id]}.")
    scores = SplitScores("test", scored, streams, labels_of(scored, model.glosses))
    entry = scores.metrics(fused := model.fuse(streams), chosen)
    sure = fused.max(1) >= model.unsure_below
    right = (fused.argmax(1) == scores.labels)[sure]
    entry["sure"] = {"clips": len(right), "top1": float(right.mean()) if len(right) else None}
    unknown = [c.gloss for c, label in zip(scored, scores.labels, strict=True) if label < 0]
    return {
        "recipe": model.recipe.header.name,
        "caveat": model.caveat,
        "fusion": model.recipe.fusion.use,
        "unsure_below": model.unsure_below,
        "data": data_metrics(dataset),
        "notes": _notes(dataset, options, split, len(seen), unknown, left_out=wants_unseen),
        "splits": {split: entry},
        "unknown_glosses": sorted(set(unknown), key=natural_order),
        "failed": [{"clip": id, "error": error} for id, error in sorted(failures.items())],
    }


def _read(model: Model, path: Path, settings: Settings) -> tuple[Dataset, DataOptions, bool]:
    """Read a data set, and say whether it is the model's own. Only that is split as it was."""
    as_trained = model.recipe.header.data.model_dump
    with suppress(InputError):
        dataset = load_dataset(path, options := data_options(settings, as_trained()))
        if training_fingerprint(dataset) == model.data_fingerprint:
            return dataset, options, True
    with suppress(InputError):
        options = data_options(settings, as_trained(exclude=_CHOICE_OF_CLIPS))
        return load_dataset(path, options), options, False
    options = data_options(settings, as_trained(exclude=_CHOICE_OF_CLIPS | _LAYOUT))
    return load_dataset(path, options), options, False


def _has_own_test_split(path: Path, options: DataOptions) -> bool:
    as_given = options.model_copy(update={"split": "auto", "test_fraction": 0})
    return bool(load_dataset(path, as_given).split("test"))


def _only(dataset: Dataset, split: str) -> Dataset:
    """Keep one split's clips, or all, as the test split of a data set that has no other."""
    test: Split = "test"
    clips, missing = (
        tuple(replace(clip, split=test) for clip in listed if split in (ALL, clip.split))
        for listed in (dataset.clips, dataset.missing)
    )
    return replace(dataset, clips=clips, missing=missing)


def _respelt(clips: Sequence[Clip], glosses: Sequence[str], *, match_case: bool) -> list[Clip]:
    """Spell glosses as the model does, where only their letter case differs."""
    known = set(glosses)
    spellings = {} if match_case else {gloss.lower(): gloss for gloss in glosses}
    return [
        c if c.gloss in known else replace(c, gloss=spellings.get(c.gloss.lower(), c.gloss))
        for c in clips
    ]


def _score(
    model: Model, clips: Sequence[Clip], workers: int | None
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return each stream's (B, K) probabilities, and by id the clips that have no row."""
    stores, failures = model.inputs.cached(clips, workers)
    stored = [(store, clip) for store, usable in stores for clip in usable]
    features = (store.load(clip, store.plan.steps) for store, clip in stored)
    by_id = {}
    for place, probs in model.score_all(enumerate(features), len(stored)):
        _, clip = stored[place]
        if isinstance(probs, ClipError):
            failures[clip.id] = str(probs)
        else:
            by_id[clip.id] = probs
    rows = [by_id[clip.id] for clip in clips if clip.id in by_id]
    streams = {name: np.concatenate([row[name] for row in rows]) for name in model.networks if rows}
    return streams, failures


def _notes(
    dataset: Dataset,
    options: DataOptions,
    split: str,
    seen: int,
    unknown: list[str],
    *,
    left_out: bool,
) -> list[str]:
    notes = [] if split == ALL else list(dataset.notes)
    if split == ALL and dataset.missing:
        notes.append(f"{count(len(dataset.missing), 'listed clip')} can't be found or used.")
    if changed := options.model_dump(exclude_defaults=True):
        listing = ", ".join(f"data.{key}={value}" for key, value in changed.items())
        notes.append(f"The data set was read with {listing}. --set changes that.")
    if seen:
        effect = "Those are left out." if left_out else "Those raise the scores."
        notes.append(f"The model was trained or tuned on {count(seen, 'clip')} here. {effect}")
    if unknown:
        glosses = some([repr(gloss) for gloss in sorted(set(unknown), key=natural_order)])
        notes.append(
            f"The model doesn't know the gloss of {count(len(unknown), 'clip')}: {glosses}. "
            "They count as wrong."
        )
    return notes
