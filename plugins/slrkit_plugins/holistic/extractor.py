"""The `holistic` extractor and its options."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from slrkit import Clip, KeypointExtractor, Keypoints, Layout, Source
from slrkit.features.layouts import FACE_MESH, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND, layout_of
from slrkit_plugins.holistic.mirror import MirrorTracker
from slrkit_plugins.holistic.networks import Networks
from slrkit_plugins.holistic.tracker import HolisticTracker
from slrkit_plugins.holistic.weights import model_files


class Holistic(KeypointExtractor):
    """One signer's body, face and hand landmarks, from MediaPipe's Holistic models."""

    parts: tuple[Literal["face", "hands"], ...] = ("face", "hands")
    """What to find besides the body."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` computes in bfloat16 on a CPU that has it, which is faster."""
    mirror: bool = False
    """Track the mirror image and reflect the result back: a second opinion on the landmarks."""

    @model_validator(mode="after")
    def _mirror_has_no_face(self) -> Self:
        if self.mirror and "face" in self.parts:
            raise ValueError("`mirror` gives no face mesh, so it needs `parts: [hands]`")
        return self

    def setup(self) -> None:
        model_files()

    def layout(self, clip: Clip) -> Layout:
        return self._layout()

    def _layout(self) -> Layout:
        face = FACE_MESH if "face" in self.parts else ()
        hands = LEFT_HAND + RIGHT_HAND if "hands" in self.parts else ()
        return layout_of("holistic", MEDIAPIPE_POSE + face + hands)

    def tracker(self) -> HolisticTracker | MirrorTracker:
        face, hands = "face" in self.parts, "hands" in self.parts
        networks = Networks(model_files(), face=face, hands=hands, bf16=self.precision == "auto")
        tracker = HolisticTracker(networks, face=face, hands=hands)
        return MirrorTracker(tracker, self._layout()) if self.mirror else tracker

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
