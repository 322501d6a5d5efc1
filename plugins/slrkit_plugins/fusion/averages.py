"""Means of probabilities, plain and weighted."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat

import slrkit

_EM_ROUNDS = 500


class Mean(slrkit.Fusion):
    """Every stream has one vote, as in Maruyama et al."""

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.mean(list(probs.values()), axis=0)


class Weighted(slrkit.Fusion):
    """A weighted mean. Fitted weights make the validation clips' glosses most probable."""

    weights: dict[str, NonNegativeFloat] | None = None
    """A weight for each stream, by name; null fits them on the validation clips."""
    prior_clips: float = Field(1.0, ge=0)
    """Fitting credits each stream with this many clips, which pulls the weights towards equal."""

    def faults(self, streams: Sequence[str]) -> list[str]:
        if self.weights is None:
            return []
        if set(self.weights) != set(streams):
            return [
                f"`weights` names {sorted(self.weights)}, but the streams are {sorted(streams)}."
            ]
        return [] if any(self.weights.values()) else ["at least one weight must be above 0."]

    def fit(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> Self:
        if self.weights is not None:
            return self
        if not len(labels):
            raise slrkit.InputError(
                "fusion: `weighted` needs validation clips. Give `weights` or use `mean`."
            )
        clips = np.arange(len(labels))
        right = np.array([p[clips, labels] for p in probs.values()], float) + 1e-12  # (S, B)
        weights = np.full(len(right), 1 / len(right))
        # Expectation-maximisation for the weights of a mixture. The likelihood is concave.
        for _ in range(_EM_ROUNDS):
            credit = weights * (right / (weights @ right)).sum(1) + self.prior_clips
            weights = credit / credit.sum()
        return self.model_copy(update={"weights": dict(zip(probs, weights.tolist(), strict=True))})

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        if self.weights is None:
            raise slrkit.InputError("fusion: `weighted` must be given weights, or be fitted first.")
        weights = [self.weights[name] for name in probs]
        return np.average(list(probs.values()), axis=0, weights=weights)
