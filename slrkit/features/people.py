"""Picks the signer from keypoint files that hold several people."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from slrkit.features.layouts import Layout

HEAD_AND_SHOULDERS = (
    "nose", "neck", "left_eye", "right_eye", "left_ear", "right_ear", "left_shoulder",
    "right_shoulder",
)  # fmt: skip
UPPER_BODY = (*HEAD_AND_SHOULDERS, "left_elbow", "right_elbow", "left_wrist", "right_wrist")
MAX_PEOPLE = 127
"""The most people that a frame may hold, which is also OpenPose's limit."""

# How far a neck may move between two sightings, in widths of the head and shoulders.
_REACH = 0.75


@dataclass
class _Person:
    neck: complex
    width: float
    weight: float
    sightings: dict[int, np.ndarray] = field(repr=False)


def follow_signer(frames: Sequence[np.ndarray], layout: Layout) -> tuple[np.ndarray, int]:
    """Follow everyone by their neck, and keep the largest confident upper body over the clip.

    Args:
        frames: For each frame (P, V, C): P people in any order, with x, y first and the
            confidence last. P may be 0.

    Returns:
        The signer's (T, V, C) rows, zeros where absent, and the most people seen at once.
    """
    frames = [people[_found(people).any(axis=1)] for people in frames]
    crowd = max(map(len, frames))
    if crowd > 1:
        sightings = max(_follow(frames, layout), key=lambda p: (p.weight, -p.neck.real)).sightings
    else:
        sightings = {time: people[0] for time, people in enumerate(frames) if len(people)}
    rows = np.zeros((len(frames), *frames[0].shape[1:]), np.float32)
    for time, row in sightings.items():
        rows[time] = row
    return rows, crowd


def _follow(frames: Sequence[np.ndarray], layout: Layout) -> list[_Person]:
    bust = np.isin(layout.points, HEAD_AND_SHOULDERS)
    collar = np.isin(layout.points, ("neck", "left_shoulder", "right_shoulder"))
    known: list[_Person] = []
    for time, people in enumerate(frames):
        seen = [_sight(time, row, bust, collar) for row in people]
        pairs = sorted(
            (distance, old, new)
            for old, person in enumerate(known)
            for new, other in enumerate(seen)
            if (distance := abs(person.neck - other.neck))
            <= _REACH * max(person.width, other.width)
        )
        unmatched = dict(enumerate(seen))
        for _, old, new in pairs:
            person = known[old]
            if time not in person.sightings and (sighting := unmatched.pop(new, None)):
                person.neck, person.width = sighting.neck, max(person.width, sighting.width)
                person.weight += sighting.weight
                person.sightings |= sighting.sightings
        known += unmatched.values()
    return known


def _sight(time: int, row: np.ndarray, bust: np.ndarray, collar: np.ndarray) -> _Person:
    found = _found(row)
    bust = next(part for part in (found & bust, found) if part.any())
    collar = next(part for part in (found & collar, bust) if part.any())
    width = float(np.hypot(*np.ptp(row[bust, :2], axis=0)))
    neck = complex(*row[collar, :2].mean(axis=0))
    confidence = float(np.sort(row[bust, -1])[-len(HEAD_AND_SHOULDERS) :].sum())
    return _Person(neck, width, width * confidence, {time: row})


def _found(rows: np.ndarray) -> np.ndarray:
    return (rows[..., -1] > 0) & np.isfinite(rows[..., 0]) & np.isfinite(rows[..., 1])
