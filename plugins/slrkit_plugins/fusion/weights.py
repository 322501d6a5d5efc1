"""What the fusions with a weight for each stream share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import NonNegativeFloat

import slrkit


class ByWeights(slrkit.Fusion):
    """Takes its weights from the recipe, or else fits them."""

    weights: dict[str, NonNegativeFloat] | None = None
    """A weight for each stream, by name; null fits them on the validation clips."""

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
                "fusion: fitting weights needs validation clips. Give `weights` or use `mean`."
            )
        return self.model_copy(update=self.fitted(probs, labels))

    @abstractmethod
    def fitted(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> dict[str, Any]:
        """Return the options that suit these clips."""

    def weights_of(self, probs: Mapping[str, np.ndarray]) -> list[float]:
        if self.weights is None:
            raise slrkit.InputError("fusion: it must be given weights, or be fitted first.")
        return [self.weights[name] for name in probs]
