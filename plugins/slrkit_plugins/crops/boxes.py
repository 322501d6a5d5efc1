"""Where to crop. A box is an axis-aligned square: (centre x, centre y, side) in pixels."""

import numpy as np

from slrkit import Keypoints
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND

HAND_POINTS = {"left": LEFT_HAND, "right": RIGHT_HAND}

# The signer's box, in shoulder widths: from the shoulders, and around the hands.
_ABOVE_SHOULDERS, _BELOW_SHOULDERS, _BESIDE_NECK, _AROUND_HANDS = 1.15, 1.3, 0.8, 0.1
# The side of the paper's hand box, in lengths of an open hand.
_HAND_BOX_SCALE = 1.7


def hand_boxes(keypoints: Keypoints, side: str) -> np.ndarray:
    """Return (T, 3) boxes by Maruyama et al.'s rule, NaN where the hand can't be placed.

    Without an elbow or a wrist, the box is put around the hand's own landmarks.
    """
    shoulder, elbow, wrist = (keypoints[f"{side}_{j}"] for j in ("shoulder", "elbow", "wrist"))
    forearm = _distance(elbow, wrist)
    sides = 1.2 * np.where(
        np.isnan(forearm), np.nan, np.fmax(forearm, 0.9 * _distance(shoulder, elbow))
    )
    boxes = np.column_stack([elbow + 1.33 * (wrist - elbow), sides])
    lost = np.isnan(forearm)
    if lost.any() and not keypoints.layout.lacks(HAND_POINTS[side]):
        boxes[lost] = landmark_boxes(keypoints, side, scale=_HAND_BOX_SCALE)[lost]
    return boxes


def landmark_boxes(keypoints: Keypoints, side: str, *, scale: float) -> np.ndarray:
    """Return (T, 3) boxes around a hand's own landmarks, centred on NaN where it is not found.

    All are `scale` times the hand's greatest extent in the clip, so that a fist is not enlarged.
    """
    hand = keypoints.select(HAND_POINTS[side]).xy
    low, high = np.fmin.reduce(hand, axis=1), np.fmax.reduce(hand, axis=1)
    side_px = scale * np.fmax.reduce(high - low, axis=None)
    return np.column_stack([(low + high) / 2, np.full(len(hand), side_px)])


def face_boxes(keypoints: Keypoints) -> np.ndarray:
    """Return (T, 3) boxes by Maruyama et al.'s rule, NaN where an ear is missing."""
    left, right = keypoints["left_ear"], keypoints["right_ear"]
    return np.column_stack([(left + right) / 2, 1.5 * _distance(left, right)])


def signer_extent(keypoints: Keypoints) -> tuple[float, float, float, float]:
    """Return (left, top, right, bottom) around the head, the trunk and the reach of the hands.

    It is measured from the body alone, so the picture's edges and shape have no part in it.
    """
    neck, width = keypoints.shoulders()
    low = neck - width * np.array([_BESIDE_NECK, _ABOVE_SHOULDERS])
    high = neck + width * np.array([_BESIDE_NECK, _BELOW_SHOULDERS])
    limbs = ("left_wrist", "right_wrist", *LEFT_HAND, *RIGHT_HAND)
    lacking = keypoints.layout.lacks(limbs)
    if names := [name for name in limbs if name not in lacking]:
        points = keypoints.select(names).xy.reshape(-1, 2)
        raised = points[points[:, 1] < high[1]]
        if len(raised):
            # Percentiles, so that one frame's stray landmark doesn't shrink the signer.
            reach = np.percentile(raised, [0.5, 99.5], axis=0)
            low = np.minimum(low, reach[0] - _AROUND_HANDS * width)
            high[0] = max(high[0], reach[1, 0] + _AROUND_HANDS * width)
    return float(low[0]), float(low[1]), float(high[0]), float(high[1])


def square_on_diagonal(extent: tuple[float, float, float, float]) -> np.ndarray:
    """Return the (3,) box with the rectangle's centre, and its diagonal as the side."""
    left, top, right, bottom = extent
    return np.array([(left + right) / 2, (top + bottom) / 2, np.hypot(right - left, bottom - top)])


def without_gaps(boxes: np.ndarray) -> np.ndarray:
    """Interpolate missing boxes over time and hold them at the ends. All missing stays so."""
    known = np.flatnonzero(np.isfinite(boxes).all(1) & (boxes[:, 2] > 0))
    if not len(known):
        return np.full_like(boxes, np.nan)
    frames = np.arange(len(boxes))
    return np.column_stack([np.interp(frames, known, column[known]) for column in boxes.T])


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hypot(*(first - second).T)
