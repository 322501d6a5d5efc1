"""Temperature scaling: makes a score of 0.8 right about 80% of the time, and keeps the ranking."""

import numpy as np

_TEMPERATURES = np.geomspace(1 / 16, 256, 193)
_BINS = 10
_MOST_CLIPS = 2000  # Plenty for fitting one number.


def tempered(probs: np.ndarray, temperature: float) -> np.ndarray:
    """Raise (..., K) probabilities to the power 1 / temperature, and make them sum to 1 again."""
    # In float32 a low temperature would round the tail to 0, and so change top-5 and top-10.
    powers = np.maximum(probs, 1e-30, dtype=np.float64)
    powers /= powers.max(-1, keepdims=True)
    powers **= 1 / temperature
    powers /= powers.sum(-1, keepdims=True)
    return powers


def fit_temperature(probs: np.ndarray, labels: np.ndarray) -> float:
    """Find the temperature at which the best gloss's score best predicts that it is right.

    As in Platt's scaling, one right and one wrong answer are added to what was seen, so that a few
    clips that are all right don't make the model certain. Without clips the temperature is 1.
    """
    if not len(labels):
        return 1.0
    step = -(-len(labels) // _MOST_CLIPS)
    probs, labels = probs[::step], labels[::step]
    right = ((probs.argmax(1) == labels) * len(labels) + 1) / (len(labels) + 2)

    def log_loss(temperature: float) -> float:
        best = tempered(probs, temperature).max(1).clip(1e-6, 1 - 1e-6)
        return float(-(right * np.log(best) + (1 - right) * np.log1p(-best)).sum())

    return float(min(_TEMPERATURES, key=log_loss))


def calibration_error(probs: np.ndarray, labels: np.ndarray) -> float:
    """Return the expected calibration error of the best gloss, over ten equal ranges of score."""
    best = probs.max(1)
    bins = np.minimum(best * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, best - (probs.argmax(1) == labels))).sum() / len(best))
