"""Draws moments of a clip as skeletons, for the report's mistakes."""

import base64
from collections import defaultdict
from dataclasses import dataclass
from typing import cast

import numpy as np

from slrkit.clips import Clip, Dataset
from slrkit.extraction.store import FeatureStore
from slrkit.features.keypoints import Keypoints
from slrkit.features.skeleton import Skeleton, telling_rows
from slrkit.opencv import cv2
from slrkit.video import open_video

SIDE = 240
_MOMENTS = 4


@dataclass(frozen=True)
class Moment:
    """One frame in a square of SIDE units.

    Attributes:
        paths: SVG path data by body part.
        picture: The frame itself as a `data:` address, if pictures were asked for.
    """

    paths: dict[str, str]
    picture: str | None = None


class Sketcher:
    """Sketches a run's clips from their cached keypoints. Without keypoints it gives nothing."""

    def __init__(self, store: FeatureStore, dataset: Dataset, *, pictures: bool = False) -> None:
        self.pictures, self._store = pictures, store
        self._clips = {clip.id: clip for clip in dataset.clips}
        self._examples: defaultdict[str, list[Clip]] = defaultdict(list)
        for clip in store.usable(dataset.split("train")):
            self._examples[clip.gloss].append(clip)
        # The first keypoints, as later ones may have left the frame's coordinates.
        steps = store.plan.steps.items()
        self._names = [n for n, step in steps if issubclass(step.component.makes, Keypoints)][:1]

    @property
    def draws(self) -> bool:
        return bool(self._names)

    def training_clips(self, gloss: str) -> list[str]:
        return [clip.id for clip in self._examples.get(gloss, ())]

    def sketch(self, clip_id: str) -> list[Moment]:
        if not self.draws:
            return []
        clip = self._clips[clip_id]
        keypoints = cast(Keypoints, self._store.load(clip, self._names)[self._names[0]])
        skeleton, rows = Skeleton(keypoints), telling_rows(keypoints, _MOMENTS).tolist()
        left, top, side = skeleton.square()
        to_square = np.array([[1, 0, -left], [0, 1, -top]]) * SIDE / side
        pictures = self._pictures(clip, rows, to_square) if self.pictures and clip.video else {}
        return [Moment(_paths(skeleton, row, to_square), pictures.get(row)) for row in rows]

    def _pictures(self, clip: Clip, rows: list[int], to_square: np.ndarray) -> dict[int, str]:
        pictures = {}
        for row, frame in enumerate(open_video(clip, self._store.plan.video)):
            if row in rows:
                square = cv2.warpAffine(frame.pixels, to_square, (SIDE, SIDE))[..., ::-1]
                jpeg = cv2.imencode(".jpg", square, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
                pictures[row] = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        return pictures


def _paths(skeleton: Skeleton, row: int, to_square: np.ndarray) -> dict[str, str]:
    paths: defaultdict[str, str] = defaultdict(str)
    for part, points in skeleton.strokes(row):
        placed = (points @ to_square[:, :2].T + to_square[:, 2]).round().astype(int)
        paths[part] += "M" + " ".join(map(str, placed.ravel())) + "h0" * (len(points) == 1)
    return dict(paths)
