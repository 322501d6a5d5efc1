"""Writes a run folder's files, other than the model."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from slrkit.evaluation.metrics import best_classes
from slrkit.recipes.recipe import Recipe
from slrkit.runs.answers import answers_of
from slrkit.runs.report.page import run_page
from slrkit.runs.report.sketches import Sketcher
from slrkit.runs.results import SplitScores
from slrkit.runs.stored import METRICS, SCORES, scores_bytes
from slrkit.storage import write_file
from slrkit.tables import as_text

_GUESSES = 5


def write_outputs(
    folder: Path,
    *,
    recipe: Recipe,
    glosses: Sequence[str],
    splits: Mapping[str, SplitScores],
    fused: Mapping[str, np.ndarray],
    metrics: dict[str, Any],
    sketcher: Sketcher,
) -> None:
    caveat = metrics["caveat"]
    document = yaml.safe_dump(recipe.to_document(), sort_keys=False, allow_unicode=True)
    answers = {name: answers_of(s.clips, glosses, fused[name]) for name, s in splits.items()}
    streams = {name: split.streams for name, split in splits.items()}
    page = run_page(metrics, next(iter(answers.values())), recipe=document, sketcher=sketcher)
    write_file(folder / "recipe.yaml", (f"# {caveat}\n" if caveat else "") + document)
    write_file(folder / "predictions.csv", _predictions(glosses, splits, fused, caveat))
    write_file(folder / SCORES, scores_bytes(glosses, streams, answers, caveat))
    write_file(folder / "report.html", page)
    write_file(folder / METRICS, json.dumps(metrics, indent=1) + "\n")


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
        guessed = best_classes(fused[split], _GUESSES).tolist()
        for clip, probs, best in zip(scores.clips, fused[split], guessed, strict=True):
            guesses = [cell for k in best for cell in (glosses[k], f"{probs[k]:.6f}")]
            correct = str(int(glosses[best[0]] == clip.gloss))
            row = [clip.id, split, clip.signer or "", clip.gloss, correct, *guesses, caveat]
            table.writerow(map(as_text, row))
    return text.getvalue()
