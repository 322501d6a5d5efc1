"""What keypoints tell of a recording: no signer, a second person, or hands out of sight."""

from collections.abc import Iterable

import numpy as np

from slrkit.clips import Clip, Problem
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND

MIN_SIGNER_SHARE = 0.5
# Hands rest out of the picture before and after a sign, often for most of a clip.
MIN_HAND_SHARE = 0.2
# OpenPose guesses the points of a hand that it can't see, with a confidence near 0.
_MIN_HAND_CONFIDENCE = 0.1


def framing_problems(surveyed: Iterable[tuple[Clip, Keypoints | str]]) -> list[Problem]:
    """List the clips to record again, worst first."""
    ranked = sorted(
        (rank, clip.id, kind, f"{clip.id}: {cause.rstrip('.')}.")
        for clip, keypoints in surveyed
        for rank, kind, cause in _faults(keypoints)
    )
    return [Problem(kind, (id,), message) for _, id, kind, message in ranked]


def _faults(keypoints: Keypoints | str) -> Iterable[tuple[tuple[int, float], str, str]]:
    if isinstance(keypoints, str):
        yield (0, 0), "no_signer" if "no signer" in keypoints else "no_keypoints", keypoints
        return
    if not (signer := _share(keypoints.found.any(axis=1))):
        yield (0, 0), "no_signer", "no signer found"
        return
    hands = [hand for hand in (LEFT_HAND, RIGHT_HAND) if not keypoints.layout.lacks(hand)]
    seen = [keypoints.select(h).confidence.mean(axis=1) >= _MIN_HAND_CONFIDENCE for h in hands]
    if signer < MIN_SIGNER_SHARE:
        yield (1, signer), "no_signer", f"the signer is seen in only {signer:.0%} of its frames"
    elif seen and (share := _share(np.any(seen, axis=0))) < MIN_HAND_SHARE:
        yield (2, share), "few_hands", f"a hand is seen in only {share:.0%} of its frames"
    if keypoints.people > 1:
        cause = f"{keypoints.people} people are in the picture, and only one is followed"
        yield (3, -keypoints.people), "second_person", cause


def _share(frames: np.ndarray | np.bool_) -> float:
    return float(frames.mean()) if frames.size else 0.0
