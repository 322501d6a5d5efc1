"""Lays a stream's training curves out, for the page to draw as SVG in its own colours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

WIDTH, HEIGHT = 300, 100
_MAX_POINTS = 300


@dataclass(frozen=True)
class Plot:
    """Lines in a box of WIDTH by HEIGHT, from 0 at the bottom.

    Attributes:
        top: The value at the top of the box.
        lines: An SVG polyline's points for each of the history's keys that has values.
        kept_x: Where the kept epoch lies.
    """

    top: float
    lines: dict[str, str]
    kept_x: float


def plot(training: Mapping[str, Any], *keys: str, top: float | None = None) -> Plot | None:
    """Plot some figures of a stream's entry under `training` in `metrics.json`."""
    history = training["history"]
    series = {k: np.array([e[k] for e in history]) for k in keys if history[0][k] is not None}
    if not series:
        return None
    # A spike in the first epochs would flatten the rest, so it may leave the box.
    top = top or _round_above(max(np.percentile(values, 98) for values in series.values()))
    across = np.linspace(0, WIDTH, len(history))
    shown = np.linspace(0, len(history) - 1, np.clip(len(history), 2, _MAX_POINTS)).astype(int)
    lines = {
        key: " ".join(f"{across[e]:.1f},{HEIGHT * (1 - values[e] / top):.1f}" for e in shown)
        for key, values in series.items()
    }
    return Plot(top, lines, round(float(across[training["kept_epoch"] - 1]), 1))


def _round_above(value: float) -> float:
    unit = 10 ** math.floor(math.log10(max(value, 1e-6)))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= value)
