"""The `holistic` extractor and its options."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, Literal

import numpy as np

from slrkit import Clip, KeypointExtractor, Keypoints, Layout, Source
from slrkit.features.layouts import FACE_MESH, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND, layout_of
from slrkit_plugins.holistic.networks import Networks
from slrkit_plugins.holistic.tracker import HolisticTracker
from slrkit_plugins.holistic.weights import model_files


class Holistic(KeypointExtractor):
    """One signer's body, face and hand landmarks, from MediaPipe's Holistic models."""

    parts: tuple[Literal["face", "hands"], ...] = ("face", "hands")
    """What to find besides the body."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` computes in bfloat16 on a CPU that has it, which is faster."""

    def setup(self) -> None:
        model_files()

    def layout(self, clip: Clip) -> Layout:
        face = FACE_MESH if "face" in self.parts else ()
        hands = LEFT_HAND + RIGHT_HAND if "hands" in self.parts else ()
        return layout_of("holistic", MEDIAPIPE_POSE + face + hands)

    def tracker(self) -> HolisticTracker:
        face, hands = "face" in self.parts, "hands" in self.parts
        networks = Networks(model_files(), face=face, hands=hands, bf16=self.precision == "auto")
        return HolisticTracker(networks, face=face, hands=hands)

    def extract(self, source: Source, features: Mapping[str, Any]) -> Keypoints:
        video, tracker, layout = source.video, self.tracker(), self.layout(source.clip)
        # A video slower than the recipe's rate repeats frames, and each is tracked once.
        distinct = (next(copies) for _, copies in groupby(video, key=lambda frame: frame.index))
        _, starts, counts = np.unique(video.indices, return_index=True, return_counts=True)
        rows = np.empty((len(video), len(layout), 4), np.float32)
        for row, start, count in zip(tracker.track(distinct), starts, counts, strict=True):
            rows[start : start + count] = row
        return Keypoints.from_rows(
            rows, layout, fps=video.fps, size=video.size, people=tracker.people
        )
