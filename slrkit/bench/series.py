"""Repeats a run over several seeds, over folds of signers, or both."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from slrkit.digests import digest
from slrkit.errors import InputError
from slrkit.recipes.recipe import load_recipe
from slrkit.recipes.settings import Settings
from slrkit.runs import summary
from slrkit.runs.answers import Answer, Tally
from slrkit.runs.folder import claimed, clear_everything, folder_name
from slrkit.runs.job import RunResult, run
from slrkit.runs.launcher import led
from slrkit.runs.report.page import series_page
from slrkit.runs.stored import METRICS, RUN_FORMAT, StoredRun
from slrkit.storage import write_file

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Series:
    """Finished runs of one recipe. `slrkit.compare` takes it as it would its folder.

    Attributes:
        metrics: The content of its `metrics.json`, with each accuracy's mean and spread.
    """

    folder: Path
    metrics: dict[str, Any] = field(repr=False)
    runs: tuple[RunResult, ...] = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.folder)


@led
def repeat(
    recipe: str | os.PathLike[str],
    *,
    seeds: Sequence[int] = (),
    folds: int | None = None,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    preset: str | None = None,
    settings: Settings = (),
    overwrite: bool = False,
    **options: Any,
) -> Series:
    """Run a recipe once for each seed and fold, each in a folder of its own inside `out`.

    Args:
        seeds: The default is the recipe's seed.
        folds: Cross-validate: deal the signers into so many folds, and test on each in turn.
        options: The other arguments of `slrkit.run`.
    """
    if len(set(seeds)) < len(seeds):
        raise InputError(f"the seeds {list(seeds)} repeat, which would understate the spread.")
    if len(seeds) < 2 and folds is None:
        raise InputError("a series needs at least two seeds, or folds.")
    if folds is not None:
        settings = _with(settings, {"data.split": "signer", "data.folds": folds})
    # Loading the recipe with every seed finds a faulty one before the first run.
    recipes = [
        load_recipe(
            os.fspath(recipe), preset=preset, settings=settings, seed=s, prefer_quick=data is None
        )
        for s in seeds or [None]  # type: ignore[list-item]
    ]
    seeds = [one.header.seed for one in recipes]
    parts = [part.digest() for part in recipes[0].parts()]
    sources = [path and Path(path).resolve() for path in (data, options.get("start_from"))]
    series_id = digest(recipes[0].to_document(), parts, seeds, sources)
    name = folder_name(recipes[0].header.name) + ("-folds" if folds else "-seeds")
    members = list(product(range(1, (folds or 1) + 1), seeds))
    target = None if out is None else Path(out).expanduser()
    with claimed(target, name=name, run_id=series_id, overwrite=overwrite) as folder:
        results = []
        for number, (fold, seed) in enumerate(members, 1):
            words = [f"fold-{fold}"] * bool(folds) + [f"seed-{seed}"] * (len(seeds) > 1)
            logger.info("Run %d of %d: %s", number, len(members), ", ".join(words))
            result = run(
                recipe,
                data=data,
                out=folder / "-".join(words),
                preset=preset,
                seed=seed,
                settings=_with(settings, {"data.fold": fold} if folds else {}),
                overwrite=overwrite,
                **options,
            )
            results.append(result)
        split = next(iter(results[0].metrics["splits"]))
        stored = [StoredRun(result) for result in results]
        answers = [answer for one in stored for answer in one.answers(one.split(split))]
        metrics = _metrics(results, split, answers)
        metrics |= {"run_id": series_id, "seeds": seeds, "folds": folds}
        clear_everything(folder)
        write_file(folder / "report.html", series_page(metrics, answers))
        write_file(folder / METRICS, json.dumps(metrics, indent=1) + "\n")
        return Series(folder, metrics, tuple(results))


def _with(settings: Settings, more: Mapping[str, Any]) -> Settings:
    if isinstance(settings, Mapping):
        return {**settings, **more}
    return [*settings, *(f"{key}={value}" for key, value in more.items())]


def _metrics(results: Sequence[RunResult], split: str, answers: list[Answer]) -> dict[str, Any]:
    first = results[0].metrics
    entries = [result.metrics["splits"][split] for result in results]
    pooled = Tally.of(answers)
    shared = "recipe", "preset", "caveat", "data", "keypoints", "fusion", "versions"
    entry = {
        "clips": pooled.clips,
        "pooled": {"top1": pooled.top1, "interval": list(pooled.interval)},
        "fused": _mean_and_spread([entry["fused"] for entry in entries]),
        "streams": {
            name: _mean_and_spread([entry["streams"][name] for entry in entries])
            for name in entries[0]["streams"]
        },
    }
    runs = [
        {
            "folder": result.folder.name,
            "train_clips": result.metrics["data"]["splits"]["train"],
            **{key: value for key, value in entry.items() if key != "streams"},
        }
        for result, entry in zip(results, entries, strict=True)
    ]
    return {
        "format": RUN_FORMAT,
        **{key: first[key] for key in shared},
        "notes": [n for n in first["notes"] if all(n in r.metrics["notes"] for r in results)],
        "splits": {split: entry},
        "runs": runs,
    }


def _mean_and_spread(measured: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the mean of each accuracy over the runs, and its sample standard deviation."""
    rows = [summary.score_row(scores) for scores in measured]
    values = {key: [row[key] for row in rows] for key in summary.SHARES}
    spread = {key: stdev(shares) for key, shares in values.items()}
    return {key: fmean(shares) for key, shares in values.items()} | {"spread": spread}
