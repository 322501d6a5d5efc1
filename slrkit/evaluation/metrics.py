"""Top-k accuracy, per clip and per class, with 95% intervals."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

TOP_KS = (1, 5, 10)
_Z = NormalDist().inv_cdf(0.975)
_BLOCK_VALUES = 1 << 17  # Fits the processor's cache.


def ranking(probs: np.ndarray) -> np.ndarray:
    """Return the classes along the last axis, most probable first; a tie goes to the first."""
    return np.argsort(-probs, axis=-1, kind="stable")


def best_classes(probs: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` columns of the `ranking` of (B, K) scores, without sorting them."""
    best = np.empty((len(probs), min(count, probs.shape[1])), np.int64)
    step = max(1, _BLOCK_VALUES // probs.shape[1])
    for start in range(0, len(probs), step):
        block = probs[start : start + step].astype(np.result_type(probs, np.float32))
        for column in best[start : start + step].T:
            column[:] = block.argmax(1)
            block[np.arange(len(block)), column] = -np.inf
    return best


def hits(probs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return (B, up to 10) bool: column k - 1 says whether the label is among the best k."""
    own, classes = np.take_along_axis(probs, labels[:, None], 1), np.arange(probs.shape[1])
    behind = (probs < own) | ((probs == own) & (classes >= labels[:, None]))
    ahead = len(classes) - np.count_nonzero(behind, axis=1)
    return (ahead[:, None] <= classes[: max(TOP_KS)]) & (labels[:, None] >= 0)


def accuracy(probs: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Measure (B, K) probabilities against (B,) labels, as `metrics.json` holds the result.

    A negative label is a gloss that the model doesn't know, and so is wrong at every k. The
    per-class figure is the mean over the classes that have clips.
    """
    found = hits(probs, labels)
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return _weighted(found, np.ones(len(labels))) | {
        "per_class": _weighted(found, 1 / sizes[classes])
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
