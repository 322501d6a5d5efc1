"""Compares runs with the first of them: what was changed, and whether it made a difference."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from slrkit.errors import InputError
from slrkit.evaluation.significance import difference_interval, holm, sign_flip_p, welch_p
from slrkit.runs import summary
from slrkit.runs.answers import Answer, Tally
from slrkit.runs.stored import StoredRun
from slrkit.tables import Column, Table, percent, whole

_LEVEL = 0.05
_UNCOMPARED = ("description", "published", "format")


class Comparison(NamedTuple):
    """The settings in which the runs differ, and their scores with a paired test."""

    settings: Table
    scores: Table

    def _repr_markdown_(self) -> str:
        return "\n".join(table.to_markdown() for table in self)


def compare(*runs: str | os.PathLike[str], split: str | None = None) -> Comparison:
    """Test each run's top-1 against the first's, on the clips that both scored.

    Each may be a series of seeds or folds. `split` is "test" or "val".
    """
    if len(runs) < 2:
        raise InputError("give at least two runs to compare. The first is the baseline.")
    stored = [StoredRun(run) for run in runs]
    split = stored[0].split(split)
    names = _names([run.folder for run in stored])
    caveat = " ".join(dict.fromkeys(filter(None, (run.metrics["caveat"] for run in stored))))
    outcomes = [_Outcomes(run, run.split(split)) for run in stored]
    rows = [one.row(name) for name, one in zip(names, outcomes, strict=True)]
    for row, one in zip(rows[1:], outcomes[1:], strict=True):
        row |= _paired(outcomes[0], one)
    tested = [row for row in rows if "p" in row]
    for row, p in zip(tested, holm([row["p"] for row in tested]), strict=True):
        direction = "better" if row["difference"] > 0 else "worse"
        row |= {"p": p, "verdict": direction if p < _LEVEL else "could be noise"}
    title = f"{summary.SPLIT_NAMES[split]} accuracy, and the difference in top-1 from {names[0]}"
    scores = Table(title, _COLUMNS, rows, _notes(rows), caveat)
    return Comparison(_settings_table(stored, names, caveat), scores)


class _Outcomes:
    """A run's or series' answers.

    Attributes:
        right: (seeds,) bool for each clip that every seed scored, by id and gloss.
    """

    def __init__(self, run: StoredRun, split: str) -> None:
        self.answers: list[Answer] = []
        by_seed: defaultdict[int, dict[tuple[str, str], bool]] = defaultdict(dict)
        if run.metrics.get("folds") and split != "test":
            raise InputError(f"{run.folder}: its folds share validation clips. Compare on test.")
        for member in run.members:
            self.answers += (answers := member.answers(split))
            by_seed[member.metrics["seed"]] |= {(a.clip, a.gloss): a.right for a in answers}
        self.seeds = len(by_seed)
        everywhere = set.intersection(*map(set, by_seed.values()))
        self.right = {key: [seed[key] for seed in by_seed.values()] for key in everywhere}

    def row(self, name: str) -> dict[str, Any]:
        tally = Tally.of(self.answers)
        ranks = np.array([answer.rank or math.inf for answer in self.answers])
        shares = {f"top{k}": float((ranks <= k).mean()) for k in (1, 5, 10)}
        counts = {"seeds": self.seeds, "clips": tally.clips}
        return {"run": name, **counts, **shares, "interval": tally.interval}


def _paired(base: _Outcomes, other: _Outcomes) -> dict[str, Any]:
    shared = sorted(base.right.keys() & other.right.keys())
    if not shared:
        return {"shared_clips": 0, "verdict": "no shared clips"}
    before, after = (np.array([one.right[key] for key in shared]) for one in (base, other))
    steps = after.sum(1) * base.seeds - before.sum(1) * other.seeds
    differences = steps / (base.seeds * other.seeds)
    tests = {"p_clips": sign_flip_p(steps)}
    if min(base.seeds, other.seeds) > 1:
        tests["p_seeds"] = welch_p(before.mean(0), after.mean(0))
    return tests | {
        "shared_clips": len(shared),
        "won": int((steps > 0).sum()),
        "lost": int((steps < 0).sum()),
        "difference": float(differences.mean()),
        "difference_interval": difference_interval(differences),
        "p": max(tests.values()),
    }


def _notes(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    base, others = rows[0], rows[1:]
    notes = ["Differences are in points. p is from an exact paired test over clips"]
    if any("p_seeds" in row for row in others):
        notes[0] += ", or from Welch's test over seeds where that is larger"
    notes[0] += ", adjusted by Holm's method." if len(others) > 1 else "."
    if any("p" in row and "p_seeds" not in row for row in others):
        notes.append(
            "With one seed, a verdict is about these models, not their recipes. "
            "Give each side several, as in --seed 0,1,2."
        )
    return notes + [
        f"{row['run']} and {base['run']} scored different clips, and share {row['shared_clips']:,}."
        for row in others
        if row["shared_clips"] < max(row["clips"], base["clips"])
    ]


def _settings_table(runs: Sequence[StoredRun], names: Sequence[str], caveat: str) -> Table:
    keys = [f"run_{place}" for place in range(1, len(runs) + 1)]
    rows = [
        {"setting": setting} | dict(zip(keys, map(_worded, values), strict=True))
        for setting, values in _differences([_settings(run) for run in runs], "")
    ]
    columns = [Column("setting", "Setting"), *map(Column, keys, names)]
    notes = [] if rows else ["None differs."]
    return Table("Settings that differ", columns, rows, notes, caveat)


def _settings(run: StoredRun) -> dict[str, Any]:
    metrics = run.metrics
    settings = {k: v for k, v in run.members[0].recipe.items() if k not in _UNCOMPARED}
    if "runs" in metrics:
        settings["seed"] = metrics["seeds"][0] if len(metrics["seeds"]) == 1 else metrics["seeds"]
    data = {key: metrics["data"][key] for key in ("name", "clips", "fingerprint")}
    origins = sorted({one["origin"] for one in run.members[0].metrics["training"].values()})
    return settings | {"starts from": origins, "data set": data, "versions": metrics["versions"]}


def _differences(documents: Sequence[Any], path: str) -> list[tuple[str, Sequence[Any]]]:
    """List the dotted keys whose values differ. A part that is swapped or absent takes one line."""
    if all(document == documents[0] for document in documents):
        return []
    present = [document for document in documents if document is not None]
    if not all(isinstance(document, dict) for document in present):
        return [(path, documents)]
    swapped = len({str(document.get("use")) for document in present}) > 1
    lines = [(path, documents)] if swapped or len(present) < len(documents) else []
    for key in () if swapped else dict.fromkeys(k for document in present for k in document):
        values = [document.get(key) for document in present]
        if path == "versions" and None in values:
            continue
        for inner, found in _differences(values, f"{path}.{key}" if path else key):
            remaining = iter(found)
            lines.append((inner, [None if d is None else next(remaining) for d in documents]))
    return lines


def _worded(value: Any) -> str:
    if isinstance(value, dict) and "use" in value:
        return str(value["use"])
    if value is None or isinstance(value, str):
        return "none" if value is None else value
    return json.dumps(value, ensure_ascii=False, default=str)


def _names(folders: Sequence[Path]) -> list[str]:
    short = [folder.resolve().name for folder in folders]
    return short if len(set(short)) == len(short) else list(map(str, folders))


def _points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


_COLUMNS = (
    Column("run", "Run"),
    Column("seeds", "Seeds", whole),
    Column("clips", "Clips", whole),
    Column("top1", "Top-1", percent),
    summary.INTERVAL,
    Column("top5", "Top-5", percent),
    Column("difference", "Difference", _points),
    Column("difference_interval", "95% interval", lambda ends: " to ".join(map(_points, ends))),
    Column("won", "Won", whole),
    Column("lost", "Lost", whole),
    Column("p", "p", lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
    Column("verdict", "Verdict"),
)
