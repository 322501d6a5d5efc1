"""Reads the JSON file that OpenPose writes for one frame."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from slrkit import ClipError
from slrkit.features.layouts import BODY_25, COCO_18, LEFT_HAND, OPENPOSE, OPENPOSE_FACE, RIGHT_HAND
from slrkit.features.people import MAX_PEOPLE

_MAX_BYTES = 1 << 20
_PLACES = {
    key: {
        3 * len(model): np.array([OPENPOSE.points.index(point) for point in model])
        for model in models
    }
    for key, models in {
        "pose_keypoints": (BODY_25, COCO_18),
        "face_keypoints": (OPENPOSE_FACE,),
        "hand_left_keypoints": (LEFT_HAND,),
        "hand_right_keypoints": (RIGHT_HAND,),
    }.items()
}
_MID_HIP = OPENPOSE.points.index("mid_hip")
_HIPS = [OPENPOSE.points.index(f"{side}_hip") for side in ("left", "right")]

NOBODY = np.zeros((0, len(OPENPOSE), 3), np.float32)


def read_people(path: Path) -> np.ndarray:
    """Return (P, 137, 3) float32 x, y, confidence for P people; zeros where missing."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("it is over 1 MB, too large for one frame")
        match json.loads(path.read_bytes()):
            case {"people": list(people)} if all(isinstance(person, dict) for person in people):
                if len(people) > MAX_PEOPLE:
                    raise ValueError(f"it has {len(people)} people; the limit is {MAX_PEOPLE}")
                return np.stack([_person(person) for person in people]) if people else NOBODY
        raise ValueError("it has no list of 'people'")
    except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ClipError(f"{path.name} can't be read as OpenPose JSON: {error}") from error


def _person(person: dict[str, Any]) -> np.ndarray:
    row = np.zeros(NOBODY.shape[1:], np.float32)
    for key, places in _PLACES.items():
        if numbers := person.get(f"{key}_2d", person.get(key)):
            if len(numbers) not in places:
                expected = " or ".join(map(str, places))
                raise ValueError(f"{key}_2d has {len(numbers)} numbers, not {expected}")
            row[places[len(numbers)]] = np.array(numbers, np.float32).reshape(-1, 3)
            if len(numbers) == 3 * len(COCO_18):
                row[_MID_HIP] = *row[_HIPS, :2].mean(axis=0), row[_HIPS, 2].min()
    return row
