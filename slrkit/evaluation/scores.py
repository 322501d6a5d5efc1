"""Probabilities that carry the clips and glosses that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from slrkit.errors import SlrkitError
from slrkit.records import Arrays, Record


@dataclass(frozen=True, eq=False)
class Scores(Record):
    """One stream's, or a fusion's, scores.

    Attributes:
        probs: (B, K) float32, a row for each of `clips` and a column for each of `glosses`.
        failures: Why a clip has no row, by clip id.
    """

    clips: tuple[str, ...]
    glosses: tuple[str, ...]
    probs: np.ndarray
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        expected = len(self.clips), len(self.glosses)
        if self.probs.shape != expected:
            raise ValueError(f"probs must have the shape {expected}, not {self.probs.shape}")
        if not ((self.probs >= 0).all() and np.allclose(self.probs.sum(1), 1, atol=1e-3)):
            raise ValueError("probs must be probabilities: none negative, each row summing to 1")

    def aligned(self, clips: Sequence[str], glosses: Sequence[str]) -> np.ndarray:
        """Return the probabilities with these rows and columns, joined by name."""
        rows = {clip: row for row, clip in enumerate(self.clips)}
        columns = {gloss: column for column, gloss in enumerate(self.glosses)}
        try:
            return self.probs[np.ix_([rows[c] for c in clips], [columns[g] for g in glosses])]
        except KeyError as error:
            raise SlrkitError(f"a stream has no score for {error}.") from error

    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        values = {"clips": self.clips, "glosses": self.glosses, "failures": self.failures}
        return {"probs": self.probs}, values

    @classmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        return cls(
            tuple(values["clips"]), tuple(values["glosses"]), arrays["probs"], values["failures"]
        )
