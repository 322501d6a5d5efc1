"""Means of probabilities, plain and weighted."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

import slrkit
from slrkit.evaluation.calibration import fit_temperature, tempered

_EM_ROUNDS = 500
_NEEDS_VALIDATION = "`weighted` needs validation clips. Give `weights` or use `mean`."


class Mean(slrkit.Fusion):
    """Every stream has one vote, as in Maruyama et al."""

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.mean(list(probs.values()), axis=0)


class Weighted(slrkit.Fusion):
    """A weighted mean. Fitting first calibrates each stream, which flattens a useless one, and then
    finds the weights that make the validation clips' glosses most probable.
    """

    weights: dict[str, NonNegativeFloat] | None = None
    """A weight for each stream, by name; null fits them on the validation clips."""
    temperatures: dict[str, PositiveFloat] = {}
    """A stream's probabilities are raised to the power 1 / temperature. Fitted with the weights."""
    prior_clips: float = Field(1.0, ge=0)
    """Fitting credits each stream with this many clips, which pulls the weights towards equal."""

    def faults(self, streams: Sequence[str], *, has_validation: bool = True) -> list[str]:
        if unknown := self.temperatures.keys() - set(streams):
            return [f"`temperatures` names {sorted(unknown)}, which are not streams."]
        if self.weights is None:
            return [] if has_validation else [_NEEDS_VALIDATION]
        if set(self.weights) != set(streams):
            return [
                f"`weights` names {sorted(self.weights)}, but the streams are {sorted(streams)}."
            ]
        return [] if any(self.weights.values()) else ["at least one weight must be above 0."]

    def fit(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> Self:
        if self.weights is not None:
            return self
        if not len(labels):
            raise slrkit.InputError(f"fusion: {_NEEDS_VALIDATION}")
        temperatures = {name: fit_temperature(p, labels) for name, p in probs.items()}
        calibrated = np.array(_calibrated(probs, temperatures), float)
        right = calibrated[:, np.arange(len(labels)), labels] + 1e-12  # (S, B)
        weights = np.full(len(right), 1 / len(right))
        # Expectation-maximisation for the weights of a mixture. The likelihood is concave.
        for _ in range(_EM_ROUNDS):
            credit = weights * (right / (weights @ right)).sum(1) + self.prior_clips
            weights = credit / credit.sum()
        named = dict(zip(probs, weights.tolist(), strict=True))
        return self.model_copy(update={"weights": named, "temperatures": temperatures})

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        if self.weights is None:
            raise slrkit.InputError("fusion: `weighted` must be given weights, or be fitted first.")
        weights = [self.weights[name] for name in probs]
        return np.average(_calibrated(probs, self.temperatures), axis=0, weights=weights)


def _calibrated(probs: Mapping[str, np.ndarray], temperatures: Mapping[str, float]) -> list:
    return [tempered(p, temperatures[n]) if n in temperatures else p for n, p in probs.items()]
