"""The `tssi` stream: Laines et al.'s augmentation, optimiser and test protocol."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from slrkit import ClipError, KeypointStream, Optimisation
from slrkit.interfaces.stream import Precision
from slrkit.networks.landmarks import Landmarks
from slrkit.networks.pretrained import hub_weights
from slrkit_plugins.tssi import image
from slrkit_plugins.tssi.network import IMAGENET_REPOSITORY, SkeletonDenseNet
from slrkit_plugins.tssi.tree import columns


class TSSIStream(KeypointStream):
    """DenseNet-121 on an image with a row a frame and a column for each step of a skeleton walk."""

    capturable: ClassVar[bool] = True

    rows: int = Field(62, ge=32, le=1024)
    """The image's height. A longer clip is shrunk to it, and a shorter one padded."""
    coordinates: image.Coordinates = "image"
    """`image` is the paper's: fractions of the frame. `body` doesn't depend on the framing."""
    depth: bool = False
    """Put z, not 0, in the third channel."""
    speed_rows: tuple[int, int] | None = (48, 74)
    """Training stretches a clip to a length in this range, or down to its own; null doesn't."""
    flip: bool = True
    """Mirror half of the training clips."""
    scale: bool = True
    """Scale training clips at random."""
    weights: Literal["imagenet", "none"] = "imagenet"
    width: float = Field(1.0, gt=0, le=4)
    """Scales the channels. ImageNet weights need 1."""
    dropout: float = Field(0.3, ge=0, lt=1)
    epochs: int = Field(100, ge=0, le=100_000)
    batch_size: int = Field(64, ge=1, le=65_536)
    learning_rate: float = Field(0.001, gt=0)
    """The rate at the start and the end of the one triangular cycle."""
    peak_learning_rate: float = Field(0.0065, gt=0)
    """The rate half way."""
    weight_decay: float = Field(1e-5, ge=0, lt=1)
    """The share of each weight removed in a step at the lowest rate. It follows the cycle."""
    keep: Literal["best", "last"] = "last"
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.weights == "imagenet" and self.width != 1:
            raise ValueError("ImageNet weights need `width: 1`; `weights: none` allows another")
        if self.speed_rows and not 1 <= self.speed_rows[0] <= self.speed_rows[1] <= 4096:
            raise ValueError("`speed_rows` must be [low, high], between 1 and 4096")
        return self

    def points(self) -> Sequence[str]:
        return tuple(dict.fromkeys(columns(with_nose=False)))

    def origin(self) -> str:
        return "ImageNet" if self.weights == "imagenet" else "scratch"

    def setup(self) -> None:
        if self.weights == "imagenet":
            hub_weights(IMAGENET_REPOSITORY)

    def prepare(self, features: Mapping[str, Any]) -> np.ndarray:
        keypoints = features[self.feature]
        if self.depth and keypoints.z is None:
            raise ClipError(f"`depth` is on, but its {keypoints.layout.name} keypoints are 2-D")
        return super().prepare(features)

    def prepare_landmarks(self, landmarks: Landmarks) -> Tensor:
        return image.skeleton_image(landmarks, coordinates=self.coordinates, depth=self.depth)

    def train_view(self, prepared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.speed_rows:
            low, high = self.speed_rows
            prepared = image.with_rows(
                prepared, int(rng.integers(min(len(prepared), low), high + 1))
            )
        if self.flip and rng.random() < 0.5:
            prepared = image.mirror(prepared, self.coordinates)
        if self.scale:
            prepared = image.randomly_scaled(prepared, rng)
        return self.test_view(prepared)

    def test_tensor(self, prepared: Tensor) -> Tensor:
        return image.fit_rows(prepared, self.rows)

    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        return SkeletonDenseNet(num_glosses, width=self.width, dropout=self.dropout)

    def initialise(self, network: nn.Module) -> None:
        assert isinstance(network, SkeletonDenseNet)
        if self.weights == "imagenet":
            network.load_imagenet()

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        parameters: list[torch.Tensor] = list(network.parameters())
        sgd = torch.optim.SGD(parameters, self.learning_rate, 0.9, nesterov=True, fused=True)

        @torch.no_grad()
        def decay(*_: object) -> None:
            share = self.weight_decay * sgd.param_groups[0]["lr"] / self.learning_rate
            torch._foreach_mul_(parameters, 1 - share)

        sgd.register_step_pre_hook(decay)
        cycle = torch.optim.lr_scheduler.CyclicLR(
            sgd,
            self.learning_rate,
            self.peak_learning_rate,
            max(1, steps // 2),
            cycle_momentum=False,
        )
        return Optimisation(sgd, cycle)
