"""The `stgcn` stream: Maruyama et al.'s augmentation, optimiser and test protocol."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import nn

from slrkit import Feature, Keypoints, Layout, Optimisation, Stream
from slrkit.windows import all_frames, random_window
from slrkit_plugins.stgcn.graph import POINTS, Partition, adjacency
from slrkit_plugins.stgcn.network import STGCN

_MIRROR_ORDER = Layout("stgcn", POINTS).mirror_order


class STGCNStream(Stream):
    """ST-GCN on a window of body-centred landmarks in training, and on all frames in testing."""

    reads: ClassVar[type[Feature]] = Keypoints
    capturable: ClassVar[bool] = True

    frames: int = Field(64, ge=1, le=1024)
    """The training window. A shorter clip is filled to this length in testing too."""
    flip: bool = True
    """Mirror half of the training clips."""
    partition: Partition = "spatial"
    """How a node's neighbours are grouped."""
    width: float = Field(1.0, gt=0, le=4)
    """Scales the channels."""
    dropout: float = Field(0.0, ge=0, lt=1)
    epochs: int = Field(200, ge=0, le=100_000)
    learning_rate: float = Field(0.01, gt=0)
    weight_decay: float = Field(1e-4, ge=0)

    def points(self) -> Sequence[str]:
        return POINTS

    def prepare(self, features: Mapping[str, Any]) -> np.ndarray:
        """Return (T, 27, 2) in shoulder widths from the neck, with 0 where missing."""
        return np.nan_to_num(features[self.feature].select(POINTS).body_centred().xy)

    def train_view(self, prepared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        window = prepared[random_window(len(prepared), self.frames, rng)]
        return mirror(window) if self.flip and rng.random() < 0.5 else window

    def test_view(self, prepared: np.ndarray) -> np.ndarray:
        return prepared[all_frames(len(prepared), self.frames)]

    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        graph = adjacency(partition=self.partition)
        network = STGCN(num_glosses, graph, width=self.width, dropout=self.dropout)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        adam = torch.optim.Adam(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        return Optimisation(adam, torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps))


def mirror(points: np.ndarray) -> np.ndarray:
    """Reflect (T, 27, 2) body-centred points, swapping left with right."""
    return points[:, _MIRROR_ORDER] * np.array([-1, 1], np.float32)
