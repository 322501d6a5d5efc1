"""A weighted product of probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from slrkit_plugins.fusion.weights import ByWeights

_NEWTON_STEPS = 12
_LEAST_WEIGHT = 1e-3


class Product(ByWeights):
    """Multiplies the probabilities, each to the power of its weight.

    In a mean, a weak stream can only vote for its own best guess. Here it can also rule out a
    strong stream's mistake.
    """

    penalty: float = Field(1.0, gt=0)
    """Fitting subtracts this times half of each squared weight from the log-likelihood."""

    def fitted(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> dict[str, Any]:
        logs = _logs(probs)
        right = logs[:, np.arange(len(labels)), labels].sum(1)
        weights = np.full(len(logs), _LEAST_WEIGHT)
        # Newton's method on a convex loss, over the weights that are not held at their bound.
        for _ in range(_NEWTON_STEPS):
            fused = _softmax(np.tensordot(weights, logs, 1))
            means = (fused * logs).sum(2)  # (S, B)
            gradient = means.sum(1) - right + self.penalty * weights
            curvature = np.tensordot(fused * logs, logs, ((1, 2), (1, 2))) - means @ means.T
            curvature += self.penalty * np.eye(len(logs))
            free = (weights > _LEAST_WEIGHT) | (gradient < 0)
            weights[free] -= np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            weights = np.maximum(weights, _LEAST_WEIGHT)
        return {"weights": dict(zip(probs, weights.tolist(), strict=True))}

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        return _softmax(np.tensordot(self.weights_of(probs), _logs(probs), 1))


def _logs(probs: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.log(np.maximum(list(probs.values()), 1e-12, dtype=float))


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
