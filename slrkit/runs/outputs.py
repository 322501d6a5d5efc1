"""Writes a run folder's files, other than the model."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import safetensors.numpy
import yaml

from slrkit.evaluation.metrics import ranking
from slrkit.progress import duration
from slrkit.recipes.recipe import Recipe
from slrkit.runs import summary
from slrkit.runs.folder import METRICS
from slrkit.runs.results import SplitScores
from slrkit.storage import write_file

_GUESSES = 5


def write_outputs(
    folder: Path,
    *,
    recipe: Recipe,
    glosses: Sequence[str],
    splits: Mapping[str, SplitScores],
    fused: Mapping[str, np.ndarray],
    metrics: dict[str, Any],
) -> None:
    caveat = metrics["caveat"]
    document = yaml.safe_dump(recipe.to_document(), sort_keys=False, allow_unicode=True)
    write_file(folder / "recipe.yaml", (f"# {caveat}\n" if caveat else "") + document)
    write_file(folder / "predictions.csv", _predictions(glosses, splits, fused, caveat))
    write_file(folder / "scores.safetensors", _scores(glosses, splits, caveat))
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined)
    write_file(
        folder / "report.html", page.render(metrics=metrics, summary=summary, duration=duration)
    )
    write_file(folder / METRICS, json.dumps(metrics, indent=1) + "\n")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a cell for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _predictions(
    glosses: Sequence[str],
    splits: Mapping[str, SplitScores],
    fused: Mapping[str, np.ndarray],
    caveat: str,
) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    ranks = range(1, min(_GUESSES, len(glosses)) + 1)
    suffixes = ["" if rank == 1 else f"_{rank}" for rank in ranks]
    guess_columns = [column + suffix for suffix in suffixes for column in ("predicted", "score")]
    table.writerow(["clip", "split", "signer", "gloss", "correct", *guess_columns, "caveat"])
    for split, scores in splits.items():
        for clip, label, probs in zip(scores.clips, scores.labels, fused[split], strict=True):
            best = ranking(probs)[: len(ranks)]
            guesses = [cell for k in best for cell in (glosses[k], f"{probs[k]:.6f}")]
            correct = str(int(best[0] == label))
            row = [clip.id, split, clip.signer or "", clip.gloss, correct, *guesses, caveat]
            table.writerow(map(as_text, row))
    return text.getvalue()


def _scores(glosses: Sequence[str], splits: Mapping[str, SplitScores], caveat: str) -> bytes:
    arrays = {
        f"{split}/{stream}": np.ascontiguousarray(probs)
        for split, scores in splits.items()
        for stream, probs in scores.streams.items()
    }
    clips = {split: [[c.id, c.gloss] for c in scores.clips] for split, scores in splits.items()}
    index = {"glosses": glosses, "clips": clips, "caveat": caveat}
    return safetensors.numpy.save(arrays, {"index": json.dumps(index)})
