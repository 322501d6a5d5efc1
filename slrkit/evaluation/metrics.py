"""Top-k accuracy, per clip and per class, with 95% intervals."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

TOP_KS = (1, 5, 10)
_Z = NormalDist().inv_cdf(0.975)


def ranking(probs: np.ndarray) -> np.ndarray:
    """Return the classes along the last axis, most probable first; a tie goes to the first."""
    return np.argsort(-probs, axis=-1, kind="stable")


def accuracy(probs: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Measure (B, K) probabilities against (B,) labels, as `metrics.json` holds the result.

    A negative label is a gloss that the model doesn't know, and so is wrong at every k. The
    per-class figure is the mean over the classes that have clips.
    """
    hits = np.cumsum(ranking(probs)[:, : max(TOP_KS)] == labels[:, None], axis=1)
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return _weighted(hits, np.ones(len(labels))) | {
        "per_class": _weighted(hits, 1 / sizes[classes])
    }


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a share of `count` trials."""
    centre = share + _Z**2 / (2 * count)
    spread = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def _weighted(hits: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    # Kish's effective sample size: unequal weights tell less than as many equal ones.
    count = float(weights.sum() ** 2 / (weights**2).sum())
    shares = {
        f"top{k}": min(1.0, float(np.average(hits[:, min(k, hits.shape[1]) - 1], weights=weights)))
        for k in TOP_KS
    }
    return shares | {"intervals": {k: list(wilson_interval(s, count)) for k, s in shares.items()}}
