"""A stream whose preparation is written in torch, so that export can put it inside the graph."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.interfaces.stream import Stream
from slrkit.networks.landmarks import Landmarks


class KeypointStream(Stream):
    """Implement `prepare_landmarks` and `build`, with no branch on a tensor's value or length."""

    reads: ClassVar[type[Feature]] = Keypoints

    @abstractmethod
    def prepare_landmarks(self, landmarks: Landmarks) -> Tensor:
        """Turn a clip of any length into what the views need."""

    def test_tensor(self, prepared: Tensor) -> Tensor:
        """Return the network input for scoring."""
        return prepared

    def prepare(self, features: Mapping[str, Any]) -> np.ndarray:
        keypoints: Keypoints = features[self.feature]
        # Each raises ClipError, where the tensors would only fill with NaN.
        keypoints.shoulders()
        keypoints.layout.sources(tuple(self.points()))
        return self.prepare_landmarks(Landmarks.of(keypoints)).contiguous().numpy()

    def test_view(self, prepared: np.ndarray) -> np.ndarray:
        return self.test_tensor(torch.from_numpy(prepared)).numpy()
