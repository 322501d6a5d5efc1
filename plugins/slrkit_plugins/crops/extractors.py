"""The three crop extractors."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from slrkit import ClipError, Extractor, Feature, Frames, Keypoints, Source
from slrkit_plugins.crops import boxes
from slrkit_plugins.crops.cutting import cut


class _Crop(Extractor):
    makes: ClassVar[type[Feature]] = Frames

    keypoints: str = "keypoints"
    """The feature that places the box."""
    size_px: int = Field(224, ge=16, le=1024)
    """The side that the box is scaled to."""
    margin_px: int = Field(0, ge=0, le=256)
    """Surroundings kept on each side of the box, in which training can shift its patch."""

    def inputs(self) -> Mapping[str, type[Feature]]:
        return {self.keypoints: Keypoints}

    @abstractmethod
    def boxes(self, source: Source, keypoints: Keypoints) -> np.ndarray:
        """Return (T, 3) centre x, centre y and side. A box with NaN gives a black crop."""

    def regions(self, source: Source, features: Mapping[str, Any]) -> np.ndarray:
        centres, sides = np.hsplit(self.boxes(source, features[self.keypoints]), [2])
        return np.hstack([centres - sides / 2, centres + sides / 2])

    def extract(self, source: Source, features: Mapping[str, Any]) -> Frames:
        size_px = self.size_px + 2 * self.margin_px
        placed = self.boxes(source, features[self.keypoints])
        placed[:, 2] *= size_px / self.size_px
        crops = (cut(f.pixels, box, size_px) for f, box in zip(source.video, placed, strict=True))
        return Frames.collect(crops, fps=source.video.fps, lossless=source.lossless)


class SignerCrop(_Crop):
    """The square whose side is the diagonal of the signer's box."""

    size_px: int = Field(256, ge=16, le=1024)
    """The side that the square is scaled to."""
    box: Literal["keypoints", "annotation"] = "keypoints"
    """`annotation` takes the data set's box for each clip that has one. New videos have none."""

    def points(self) -> Sequence[str]:
        return "left_shoulder", "right_shoulder"

    def boxes(self, source: Source, keypoints: Keypoints) -> np.ndarray:
        annotated = self.box == "annotation" and source.clip.box
        extent = _annotated_extent(source) if annotated else boxes.signer_extent(keypoints)
        return np.tile(boxes.square_on_diagonal(extent), (len(keypoints), 1))


class HandCrop(_Crop):
    """A square around one hand."""

    side: Literal["left", "right"] = "right"
    """The signer's own."""
    box: Literal["arm", "landmarks"] = "arm"
    """`arm` is the paper's: beyond the wrist, sized by the arm, and bridged across gaps.
    `landmarks` is tight around the hand, needs no elbow, and is black where it is not found."""

    def points(self) -> Sequence[str]:
        if self.box == "landmarks":
            return boxes.HAND_POINTS[self.side]
        return [f"{self.side}_{joint}" for joint in ("shoulder", "elbow", "wrist")]

    def boxes(self, source: Source, keypoints: Keypoints) -> np.ndarray:
        if self.box == "landmarks":
            return boxes.landmark_boxes(keypoints, self.side, scale=1.1)
        return boxes.without_gaps(boxes.hand_boxes(keypoints, self.side))


class FaceCrop(_Crop):
    """A square between the ears."""

    def points(self) -> Sequence[str]:
        return "left_ear", "right_ear"

    def boxes(self, source: Source, keypoints: Keypoints) -> np.ndarray:
        return boxes.without_gaps(boxes.face_boxes(keypoints))


def _annotated_extent(source: Source) -> tuple[float, float, float, float]:
    assert source.clip.box
    width, height = source.video.size
    scale = (width, height) * 2 if max(source.clip.box) <= 1 else 1
    left, top, right, bottom = np.multiply(source.clip.box, scale).tolist()
    if right > 1.05 * width or bottom > 1.05 * height:
        raise ClipError(
            f"its annotated box {source.clip.box} doesn't fit its {width}×{height} frame, as in a "
            "resized copy; use `box: keypoints`"
        )
    if source.clip.mirrored:
        left, right = width - right, width - left
    return left, top, right, bottom
