"""The `tvl1` extractor."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, ClassVar

import cv2
import numpy as np
from pydantic import Field

import slrkit
from slrkit_plugins.tvl1.flow import optical_flow
from slrkit_plugins.tvl1.parameters import Parameters


class TVL1(Parameters, slrkit.Extractor):
    """TV-L1 optical flow from each frame to the next. A one-frame clip gives one zero field."""

    makes: ClassVar[type[slrkit.Feature]] = slrkit.Flow
    accelerated: ClassVar[bool] = True

    frames: str | None = None
    """The Frames feature to read, such as a signer crop; null reads the whole video frame."""
    short_side_px: int = Field(default=256, ge=16)
    """Whole video frames are scaled down, never up, to this short side."""

    def inputs(self) -> Mapping[str, type[slrkit.Feature]]:
        return {} if self.frames is None else {self.frames: slrkit.Frames}

    def setup(self) -> None:
        """Compile the CPU kernels into numba's cache, from which every worker loads them."""
        list(optical_flow(np.zeros((2, 16, 16), np.uint8), self))

    def extract(self, source: slrkit.Source, features: Mapping[str, Any]) -> slrkit.Flow:
        if self.frames is None:
            fps = source.video.fps
            greys = (self._scaled(_grey(frame.pixels)) for frame in source.video)
        else:
            fps = features[self.frames].fps
            greys = (_grey(pixels) for pixels in features[self.frames])
        fields = optical_flow(_at_least_two(greys), self, device=source.device)
        return slrkit.Flow.collect(fields, fps=fps, lossless=source.lossless)

    def _scaled(self, image: np.ndarray) -> np.ndarray:
        scale = self.short_side_px / min(image.shape)
        if scale >= 1:
            return image
        height, width = (round(side * scale) for side in image.shape)
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _at_least_two(images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    rest = iter(images)
    opening = list(islice(rest, 2))
    return chain(opening * 2 if len(opening) == 1 else opening, rest)
