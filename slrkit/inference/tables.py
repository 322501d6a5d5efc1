"""Answers as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Sequence

from slrkit.inference.answers import Prediction
from slrkit.tables import as_text


def answers_csv(columns: Sequence[str], rows: Sequence[tuple[Sequence[str], Prediction]]) -> str:
    """Write a row for each answer: its own cells under `columns`, then its glosses and scores."""
    ranks = max([1, *(len(answer.predictions) for _, answer in rows)])
    guess_columns = [f"{name}_{n}" for n in range(2, ranks + 1) for name in ("gloss", "score")]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow([*columns, "gloss", "score", "unsure", *guess_columns, "error", "caveat"])
    for cells, answer in rows:
        guesses = [cell for gloss, score in answer.predictions for cell in (gloss, f"{score:.4f}")]
        guesses += [""] * (2 * ranks - len(guesses))
        guesses.insert(2, "" if answer.error else str(int(answer.unsure)))
        table.writerow(map(as_text, [*cells, *guesses, answer.error or "", answer.caveat]))
    return text.getvalue()
