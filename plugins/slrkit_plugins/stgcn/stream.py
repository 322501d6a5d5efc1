"""The `stgcn` stream: Maruyama et al.'s augmentation, optimiser and test protocol."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from slrkit import KeypointStream, Layout, Optimisation
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND
from slrkit.interfaces.stream import Precision
from slrkit.networks.landmarks import Landmarks, sign_span
from slrkit.windows import random_window
from slrkit_plugins.stgcn.graph import POINTS, Partition, adjacency
from slrkit_plugins.stgcn.network import STGCN

_MIRROR_ORDER = Layout("stgcn", POINTS).mirror_order
_TRIMMED_ROWS = 48
# 0 for the body, 1 for the left hand and 2 for the right.
_PARTS = np.array([(p in LEFT_HAND) + 2 * (p in RIGHT_HAND) for p in POINTS])


class STGCNStream(KeypointStream):
    """ST-GCN on a window of body-centred landmarks in training, and on all frames in testing."""

    capturable: ClassVar[bool] = True

    frames: int = Field(64, ge=1, le=1024)
    """The training window. A shorter clip is filled to this length in testing too."""
    flip: bool = True
    """Mirror half of the training clips."""
    jitter: float = Field(0.0, ge=0, le=0.5)
    """Stretch and shear each training clip by up to this share, and shift the body and each
    hand by about half as many shoulder widths. The paper doesn't."""
    trim: bool = False
    """In place of the paper's windows, cut the rest around the sign and stretch it to `frames`.
    Training also cuts up to a third from each end."""
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    partition: Partition = "spatial"
    """How a node's neighbours are grouped."""
    width: float = Field(1.0, gt=0, le=4)
    """Scales the channels."""
    dropout: float = Field(0.0, ge=0, lt=1)
    epochs: int = Field(200, ge=0, le=100_000)
    learning_rate: float = Field(0.01, gt=0)
    weight_decay: float = Field(1e-4, ge=0)
    precision: Precision = "auto"

    def points(self) -> Sequence[str]:
        return POINTS

    def prepare_landmarks(self, landmarks: Landmarks) -> Tensor:
        """Return (T, 27, 2) in shoulder widths from the neck, with 0 where missing."""
        centred = landmarks.body_centred()
        points = centred.select(POINTS)[..., :2].nan_to_num()
        if not self.trim:
            return points
        first, last = sign_span(centred.select([LEFT_HAND[0], RIGHT_HAND[0]])[..., 1], margin=1)
        return _stretched(points, first, last, _TRIMMED_ROWS)

    def train_view(self, prepared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.trim:
            first, last = rng.uniform((0, 2 / 3), (1 / 3, 1)) * (_TRIMMED_ROWS - 1)
            window = _stretched(torch.from_numpy(prepared), first, last, self.frames).numpy()
        else:
            window = prepared[random_window(len(prepared), self.frames, rng)]
        window = jittered(window, self.jitter, rng) if self.jitter else window
        return mirror(window) if self.flip and rng.random() < 0.5 else window

    def test_tensor(self, prepared: Tensor) -> Tensor:
        length = prepared.shape[0]
        if self.trim:
            return _stretched(prepared, 0.12 * (length - 1), 0.88 * (length - 1), self.frames)
        size = torch.sym_max(length, self.frames)
        return prepared[(torch.arange(size) - (size - length) // 2).clamp(0, length - 1)]

    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        graph = adjacency(partition=self.partition)
        network = STGCN(num_glosses, graph, width=self.width, dropout=self.dropout)
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss(self, output: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(output, labels, label_smoothing=self.label_smoothing)

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        adam = torch.optim.Adam(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        return Optimisation(adam, torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps))


def _stretched(points: Tensor, first: Tensor | float, last: Tensor | float, count: int) -> Tensor:
    """Take the nearest frames, since a missing point's 0 can't be interpolated."""
    return points[(first + (last - first) * torch.linspace(0, 1, count) + 0.5).long()]


def mirror(points: np.ndarray) -> np.ndarray:
    """Reflect (T, 27, 2) body-centred points, swapping left with right."""
    return points[:, _MIRROR_ORDER] * np.array([-1, 1], np.float32)


def jittered(points: np.ndarray, reach: float, rng: np.random.Generator) -> np.ndarray:
    """Move (T, 27, 2) points by one random affine map, and each part by its own shift."""
    linear = np.eye(2) + rng.uniform(-reach, reach, (2, 2))
    moved = points @ linear + rng.normal(0, reach / 2, (3, 2))[_PARTS]
    return (moved * points.any(2, keepdims=True)).astype(np.float32)
