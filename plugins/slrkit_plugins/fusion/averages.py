"""Means of probabilities, plain and weighted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

import slrkit
from slrkit.evaluation.calibration import fit_temperature, tempered
from slrkit_plugins.fusion.weights import ByWeights

_EM_ROUNDS = 500


class Mean(slrkit.Fusion):
    """Every stream has one vote, as in Maruyama et al."""

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.mean(list(probs.values()), axis=0)


class Weighted(ByWeights):
    """A weighted mean. Fitting first calibrates each stream, which flattens a useless one, and then
    finds the weights that make the validation clips' glosses most probable.
    """

    temperatures: dict[str, PositiveFloat] = {}
    """A stream's probabilities are raised to the power 1 / temperature. Fitted with the weights."""
    prior_clips: float = Field(1.0, ge=0)
    """Fitting credits each stream with this many clips, which pulls the weights towards equal."""

    def faults(self, streams: Sequence[str]) -> list[str]:
        if unknown := self.temperatures.keys() - set(streams):
            return [f"`temperatures` names {sorted(unknown)}, which are not streams."]
        return super().faults(streams)

    def fitted(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> dict[str, Any]:
        temperatures = {name: fit_temperature(p, labels) for name, p in probs.items()}
        calibrated = np.array(_calibrated(probs, temperatures), float)
        right = calibrated[:, np.arange(len(labels)), labels] + 1e-12  # (S, B)
        weights = np.full(len(right), 1 / len(right))
        # Expectation-maximisation for the weights of a mixture. The likelihood is concave.
        for _ in range(_EM_ROUNDS):
            credit = weights * (right / (weights @ right)).sum(1) + self.prior_clips
            weights = credit / credit.sum()
        named = dict(zip(probs, weights.tolist(), strict=True))
        return {"weights": named, "temperatures": temperatures}

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        weights = self.weights_of(probs)
        return np.average(_calibrated(probs, self.temperatures), axis=0, weights=weights)


def _calibrated(probs: Mapping[str, np.ndarray], temperatures: Mapping[str, float]) -> list:
    return [tempered(p, temperatures[n]) if n in temperatures else p for n, p in probs.items()]
