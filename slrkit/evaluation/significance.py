"""Tests of whether two models' scores on the same clips differ by more than chance."""

from collections.abc import Sequence

import numpy as np
from scipy import signal, stats


def sign_flip_p(differences: np.ndarray) -> float:
    """Return the exact two-sided p-value of paired, whole-number differences.

    It is the chance of a sum so far from 0 if each difference were as likely to have the other
    sign. For differences of -1, 0 and 1 this is McNemar's exact test.
    """
    steps = differences // max(1, np.gcd.reduce(differences))
    chances = np.ones(1)  # Of each sum that the positive differences could have.
    for size, count in zip(*np.unique(np.abs(steps[steps != 0]), return_counts=True), strict=True):
        of_size = np.zeros(size * count + 1)
        of_size[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = signal.convolve(chances, of_size)
    smaller = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    return float(np.clip(2 * chances[: smaller + 1].sum(), 0, 1))


def difference_interval(differences: np.ndarray) -> tuple[float, float]:
    """Return the 95% interval of the mean of paired differences between -1 and 1.

    One clip won by each side is added, as Bonett and Price do, so that it holds for few clips.
    """
    padded = np.append(differences, [-1, 1])
    low, high = stats.norm.interval(0.95, padded.mean(), padded.std() / np.sqrt(len(padded)))
    return max(-1.0, float(low)), min(1.0, float(high))


def welch_p(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the two-sided p-value of Welch's t-test, for the scores of two sets of seeds."""
    if not np.ptp(first) and not np.ptp(second):
        return float(first[0] == second[0])
    one, other = ((np.mean(x), np.std(x, ddof=1), len(x)) for x in (first, second))
    return float(stats.ttest_ind_from_stats(*one, *other, equal_var=False).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for having made so many tests, by Holm's method."""
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    return np.minimum(1, np.maximum.accumulate(scaled))[np.argsort(order)].tolist()
