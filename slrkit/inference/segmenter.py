"""Finds where signs start and end, from keypoints that arrive frame by frame."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from slrkit.features.layouts import Layout
from slrkit.options import Options

_SHOULDERS = ("left_shoulder", "right_shoulder")
_WRISTS = ("left_wrist", "right_wrist")
_HAND_POINTS = tuple(
    f"{side}_hand_{joint}"
    for side in ("left", "right")
    for joint in ("wrist", "thumb_tip", "index_finger_tip", "middle_finger_tip", "pinky_tip")
)
_ROUNDING_S = 1e-6


class Pauses(Options):
    """What separates signs. Distances are in the signer's shoulder widths."""

    rest_below: float = Field(1.0, gt=0, le=3)
    """A hand is at rest when its wrist is this far below the shoulders."""
    rest_s: float = Field(0.3, ge=0, le=5)
    """A sign has ended when both hands have been at rest, or out of sight, for this long."""
    still_s: float = Field(1.2, ge=0.1, le=10)
    """A sign has also ended when raised hands have not moved for this long."""
    movement: float = Field(0.06, gt=0, le=1)
    """The least distance that counts as a movement of a wrist or finger tip."""
    shortest_s: float = Field(0.3, ge=0.05, le=5)
    """A hand that is raised for less time than this makes no sign."""
    longest_s: float = Field(6, ge=1, le=30)
    """Signing with no pause is cut into pieces of this length."""
    margin_s: float = Field(0.3, ge=0, le=2)
    """What the model sees before and after a sign, as its training clips show some rest."""


@dataclass(frozen=True)
class Span:
    """A sign's times. `end_s` is None while it is under way."""

    start_s: float
    end_s: float | None = None


class Segmenter:
    """A sign starts when a raised hand moves, and ends when the hands drop or stop.

    It looks only at the past, so it serves a camera and a file alike.
    """

    def __init__(self, layout: Layout, pauses: Pauses) -> None:
        """Raise ClipError if the layout lacks shoulders or wrists."""
        hands = () if layout.lacks(_HAND_POINTS) else _HAND_POINTS
        wrists = _HAND_POINTS[::5] if hands and layout.lacks(_WRISTS) else _WRISTS
        self._points = layout.sources((*_SHOULDERS, *wrists, *hands))
        self._pauses = pauses
        self._anchor = np.full((len(wrists) + len(hands), 2), np.nan)
        self._raised_since_s = self._raised_s = self._moved_s = -np.inf
        self._ended_s = -np.inf
        self._was_raised = self._announced = False
        self._start_s: float | None = None

    @property
    def signing(self) -> bool:
        """Whether a sign's start has been given, and its end has not."""
        return self._announced

    def needed_from_s(self, time_s: float) -> float:
        """The earliest time that a sign still to be given can reach back to, with its margin."""
        start_s = time_s - self._pauses.shortest_s if self._start_s is None else self._start_s
        return start_s - self._pauses.margin_s

    def push(self, time_s: float, xy: np.ndarray) -> list[Span]:
        """Take one frame's (V, 2) points, and return the signs that it starts or ends."""
        pauses, (raised, moved) = self._pauses, self._observe(xy)
        # A gap in the frames is a pause too.
        lapsed = time_s - self._raised_s > max(pauses.rest_s, pauses.still_s)
        spans = self.finish() if lapsed else []
        if raised:
            self._raised_since_s = self._raised_since_s if self._was_raised else time_s
            self._raised_s = time_s
            self._moved_s = time_s if moved else self._moved_s
        self._was_raised = raised
        if self._start_s is None:
            if not (raised and moved):
                return spans
            self._start_s = max(self._raised_since_s, self._ended_s, time_s - pauses.shortest_s / 2)
        if not self._announced and self._raised_s - self._start_s >= pauses.shortest_s:
            self._announced = True
            spans.append(Span(self._start_s))
        now_s = time_s + _ROUNDING_S
        if (
            (not raised and now_s - self._raised_s >= pauses.rest_s)
            or now_s - self._moved_s >= pauses.still_s
            or now_s - self._start_s >= pauses.longest_s
        ):
            spans += self.finish()
        return spans

    def finish(self) -> list[Span]:
        """End the sign that is under way, if there is one."""
        start_s, announced = self._start_s, self._announced
        self._start_s, self._announced, self._was_raised = None, False, False
        if start_s is None or not announced:
            return []
        self._ended_s = min(self._raised_s, self._moved_s + self._pauses.still_s / 2)
        return [Span(start_s, self._ended_s)]

    def _observe(self, xy: np.ndarray) -> tuple[bool, bool]:
        """Say whether a hand is raised, and whether a raised hand has moved since one last did."""
        points = xy[self._points].mean(axis=0)
        width = float(np.hypot(*(points[0] - points[1])))
        if not width > 0:
            self._anchor[:] = np.nan
            return False, False
        hands = (points[2:] - points[:2].mean(axis=0)) / width
        up = hands[:2, 1] < self._pauses.rest_below
        if len(hands) > 2:
            up |= hands[2::5, 1] < self._pauses.rest_below
        of_raised = np.concatenate([up, up.repeat((len(hands) - 2) // 2)])
        moved = bool((np.hypot(*(hands - self._anchor)[of_raised].T) > self._pauses.movement).any())
        self._anchor = hands if moved else np.where(np.isnan(self._anchor), hands, self._anchor)
        return bool(up.any()), moved
