"""Fuses every subset of a run's streams again, from its stored scores."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from slrkit.data.names import natural_order
from slrkit.errors import InputError, RecipeError
from slrkit.evaluation.metrics import accuracy, hits
from slrkit.interfaces.fusion import Fusion
from slrkit.recipes.files import read_document
from slrkit.recipes.parts import build_part
from slrkit.recipes.settings import Document
from slrkit.registry import installed
from slrkit.runs import summary
from slrkit.runs.answers import Tally, grouped
from slrkit.runs.stored import StoredRun
from slrkit.tables import Column, Table, percent, whole
from slrkit.wording import count

Subset = tuple[str, ...]

_MOST_STREAMS_FOR_ALL_SUBSETS = 10
_MEAN = {"use": "mean"}


def ablate(
    run: str | os.PathLike[str],
    *,
    split: str | None = None,
    fusion: str | None = None,
    recipes_only: bool = False,
    by: Literal["gloss", "signer"] | None = None,
) -> Table:
    """Measure each subset of a run's streams. Nothing is trained, and the data isn't read.

    Args:
        split: "test" or "val". The default is test, where the run has it.
        fusion: A fusion to use in place of the run's. It is fitted anew for each subset.
        recipes_only: Keep the subsets that an installed recipe names, as in a paper's table.
        by: Instead of subsets, give each stream's top-1 for each gloss or signer.
    """
    stored = StoredRun(run)
    if "runs" in stored.metrics:
        raise InputError(f"{run} is a series. Give one run, such as {stored.members[0].folder}.")
    split = stored.split(split)
    if by and (fusion or recipes_only):
        raise InputError("--by shows the run's own streams and fusion, so it takes no subsets.")
    if by:
        return _breakdown(stored, split, by)
    entry = {"use": fusion} if fusion else stored.recipe["fusion"]
    named = _recipes_within(stored.recipe["streams"], entry)
    streams = tuple(stored.recipe["streams"])
    if recipes_only and not named:
        raise InputError(f"no installed recipe is made of the streams of {run}.")
    subsets = list(named) if recipes_only else _subsets(streams, named)
    rows = list(_measured(stored, split, build_part("fusion", entry, "fusion").component, subsets))
    for subset, row in zip(subsets, rows, strict=True):
        recipe = named.get(subset, {})
        row["recipe"] = recipe.get("name")
        if split == "test" and "published_top1" in stored.metrics:
            row["published_top1"] = recipe.get("published", {}).get(stored.metrics["data"]["name"])
    columns = [
        Column("recipe", "Recipe"),
        Column("streams", "Streams"),
        *summary.SCORE_COLUMNS,
        Column("val_top1", "Val top-1", percent),
        Column("published_top1", "Paper", percent),
    ]
    columns = [c for c in columns if any(row.get(c.key) is not None for row in rows)]
    notes = [f"Fusion: {entry['use']}.", *summary.scope(stored.metrics, split)]
    if not recipes_only and len(subsets) < 2 ** len(streams) - 1:
        notes.append("With so many streams, each is shown alone and left out, not every subset.")
    if not recipes_only and split == "test" and len(rows) > 1:
        notes.append("Choose among subsets by validation: the best test score of many is inflated.")
    return Table(_title(stored, split, "streams"), columns, rows, notes, stored.metrics["caveat"])


def _measured(
    run: StoredRun, split: str, fusion: Fusion, subsets: Sequence[Subset]
) -> Iterator[dict[str, Any]]:
    (probs, labels), (val, val_labels) = run.scores(split), run.scores("val")
    known = val_labels >= 0
    fitting = {name: scores[known] for name, scores in val.items()}
    for subset in subsets:
        if faults := fusion.faults(subset, has_validation=bool(known.any())):
            raise InputError(
                f"the fusion can't fuse only {' + '.join(subset)}: {faults[0]} "
                "Name one that can, as in --fusion mean."
            )
        fitted = fusion.fit(_only(fitting, subset), val_labels[known])
        row = summary.score_row(accuracy(fitted.fuse(_only(probs, subset)), labels))
        if split != "val" and len(val_labels):
            row["val_top1"] = accuracy(fitted.fuse(_only(val, subset)), val_labels)["top1"]
        yield {"streams": " + ".join(subset)} | row


def _only(probs: Mapping[str, np.ndarray], subset: Subset) -> dict[str, np.ndarray]:
    return {name: probs[name] for name in subset}


def _subsets(streams: Subset, named: Mapping[Subset, Document]) -> list[Subset]:
    total = len(streams)
    sizes = range(1, total + 1) if total <= _MOST_STREAMS_FOR_ALL_SUBSETS else (1, total - 1, total)
    subsets = [subset for size in sizes for subset in combinations(streams, size)]
    return sorted(dict.fromkeys([*subsets, *named]), key=len)


def _recipes_within(streams: Mapping[str, Document], fusion: Document) -> dict[Subset, Document]:
    """Find the installed recipes with this fusion whose streams all have a like one here."""
    found: dict[Subset, Document] = {}
    for name, path in installed().recipes.items():
        # Somebody's faulty recipe is no reason to withhold the table.
        with suppress(RecipeError, LookupError, TypeError, AttributeError):
            recipe = read_document(path)
            alike = all(
                streams[stream][key] == entry[key]
                for stream, entry in recipe["streams"].items()
                for key in entry.keys() & {"use", "feature"}
            )
            if alike and recipe["streams"] and recipe.get("fusion", _MEAN)["use"] == fusion["use"]:
                subset = tuple(stream for stream in streams if stream in recipe["streams"])
                found.setdefault(subset, recipe | {"name": name})
    return found


def _breakdown(run: StoredRun, split: str, by: str) -> Table:
    answers, (probs, labels) = run.answers(split), run.scores(split)
    groups = grouped(answers, attrgetter(by))
    if not groups:
        raise InputError(f"the data set of {run.folder} names no signers.")
    places = {answer.clip: place for place, answer in enumerate(answers)}
    right = {f"top1_{name}": hits(scores, labels)[:, 0] for name, scores in probs.items()}
    rows = []
    for name in sorted(groups, key=natural_order):
        tally, members = Tally.of(groups[name]), [places[answer.clip] for answer in groups[name]]
        shares = {key: float(hit[members].mean()) for key, hit in right.items()}
        rows.append({by: name, "clips": tally.clips, **shares, "top1": tally.top1})
        rows[-1]["interval"] = tally.interval
    columns = [
        Column(by, by.capitalize()),
        Column("clips", "Clips", whole),
        *(Column(f"top1_{name}", name, percent) for name in probs),
        Column("top1", "Fused", percent),
        summary.INTERVAL,
    ]
    notes = ["Figures are top-1.", *summary.scope(run.metrics, split)]
    return Table(_title(run, split, by), columns, rows, notes, run.metrics["caveat"])


def _title(run: StoredRun, split: str, by: str) -> str:
    subject = f"{run.metrics['recipe']} on {run.metrics['data']['name']}"
    clips = count(run.metrics["splits"][split]["clips"], "clip")
    return f"{summary.SPLIT_NAMES[split]} accuracy of {subject} by {by}, {clips}"
