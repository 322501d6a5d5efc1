"""When each frame is shown, and which frames a clip keeps."""

import math
from dataclasses import dataclass

import numpy as np

from slrkit.errors import ClipError
from slrkit.video import limits

_ROUNDING_S = 1e-3  # many containers store whole milliseconds
_MAX_REORDER = 32  # no codec stores a frame further than this from its place


@dataclass(frozen=True, eq=False)
class Timing:
    """A recording's clock.

    Attributes:
        times_s: (T,) float64, rising from 0: when each frame appears.
        duration_s: When the last frame ends.
    """

    times_s: np.ndarray
    duration_s: float

    def sample(
        self, start_s: float, end_s: float | None, fps: float | None
    ) -> tuple[np.ndarray, float]:
        """Choose a span's frames: the nearest to each tick of `fps`, or all if that is None.

        Returns:
            The frames' indices, never falling and at least one, and their rate.
        """
        end_s = self._check_span(start_s, end_s)
        times = self.times_s
        first, stop = np.searchsorted(times, [start_s - _ROUNDING_S, end_s - _ROUNDING_S])
        if first >= stop:  # no frame begins in the span, so it keeps the one on show
            stop = np.searchsorted(times, start_s + _ROUNDING_S)
            first = stop - 1
        limits.check_length(end_s - start_s, int(stop - first))
        if fps is None:
            until_s = times[stop] if stop < len(times) else self.duration_s
            return np.arange(first, stop), round(
                float((stop - first) / (until_s - times[first])), 6
            )
        # The small terms settle ties one way, whatever the rounding of the container's clock.
        count = max(1, round(round((end_s - start_s) * fps, 6)))
        midpoints = (times[: stop - 1] + times[1:stop]) / 2
        return np.searchsorted(midpoints, start_s + np.arange(count) / fps - 1e-7), fps

    def _check_span(self, start_s: float, end_s: float | None) -> float:
        end_s = math.inf if end_s is None else end_s
        if not 0 <= start_s < end_s:
            raise ClipError(
                f"its span runs from {start_s:g} s to {end_s:g} s; "
                "the start must be 0 or more, and before the end"
            )
        if start_s >= self.duration_s - 1e-7:
            raise ClipError(
                f"its span starts at {start_s:g} s, outside the video, "
                f"which lasts {self.duration_s:.2f} s"
            )
        return min(end_s, self.duration_s)


def repair_clock(
    stamps_s: np.ndarray, is_key: np.ndarray, *, nominal_step_s: float, max_gap_s: float
) -> tuple[np.ndarray, Timing]:
    """Turn stored timestamps into a clock that starts at 0 and always rises.

    Args:
        stamps_s: (T,) float64, in stored order; NaN where a frame has none.
        is_key: (T,) bool, True for keyframes.
        nominal_step_s: The time between frames, if the stamps don't show it.
        max_gap_s: A longer gap is a jump of the clock, not a pause in the picture.

    Returns:
        (T,) each stored frame's place in the order of showing, and the clock.
    """
    stamps_s = _fill_gaps(stamps_s, ~np.isnan(stamps_s), nominal_step_s)
    step_s = _usual_step(np.diff(np.sort(stamps_s)), nominal_step_s)

    # The clock starts again where recordings were joined.
    falls_s = -np.diff(stamps_s, prepend=stamps_s[0])
    restarts = is_key & (falls_s > 4 * step_s)
    restarts[_MAX_REORDER:] |= (stamps_s[_MAX_REORDER:] < stamps_s[:-_MAX_REORDER]) & (
        falls_s[_MAX_REORDER:] > _MAX_REORDER * step_s
    )
    recording = np.cumsum(restarts)
    order = np.lexsort((stamps_s, recording))

    gaps_s = np.diff(stamps_s[order])
    jumps = (np.diff(recording[order]) > 0) | (gaps_s > max_gap_s)
    step_s = _usual_step(gaps_s[~jumps], nominal_step_s)
    gaps_s[jumps] = step_s
    times_s = np.concatenate([[0], np.cumsum(gaps_s)])
    times_s = _fill_gaps(times_s, np.concatenate([[True], gaps_s > 0]), nominal_step_s)
    last_step_s = _usual_step(np.diff(times_s), nominal_step_s)
    return np.argsort(order), Timing(times_s.round(9), round(float(times_s[-1]) + last_step_s, 9))


def _usual_step(gaps_s: np.ndarray, default_s: float) -> float:
    gaps_s = np.sort(gaps_s[gaps_s > 0])
    return float(gaps_s[(len(gaps_s) - 1) // 2]) if len(gaps_s) else default_s


def _fill_gaps(times_s: np.ndarray, known: np.ndarray, nominal_step_s: float) -> np.ndarray:
    """Space frames without a time of their own evenly between their neighbours."""
    if known.all():
        return times_s
    frames, anchors = np.arange(len(times_s)), np.flatnonzero(known)
    if not len(anchors):
        return frames * nominal_step_s
    step_s = _usual_step(np.diff(times_s[anchors]) / np.diff(anchors), nominal_step_s)
    beyond = frames - frames.clip(anchors[0], anchors[-1])
    return np.asarray(np.interp(frames, anchors, times_s[anchors]) + beyond * step_s)
