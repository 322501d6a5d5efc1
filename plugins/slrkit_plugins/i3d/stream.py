"""The `i3d` stream: Maruyama et al.'s augmentation, optimiser and test protocol."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import cv2
import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from slrkit import Feature, Flow, Frames, Optimisation, RecipeError, Stream
from slrkit.interfaces.stream import Precision
from slrkit.windows import all_frames, random_window
from slrkit_plugins.i3d.checkpoints import kinetics_file, load_checkpoint
from slrkit_plugins.i3d.classifier import I3DClassifier
from slrkit_plugins.i3d.network import InceptionI3D

Pixels = Frames | Flow


class I3DStream(Stream):
    """Inception-3D on a window of frames in training, and on all of them in testing."""

    capturable: ClassVar[bool] = True

    feature: str = "signer"
    """The crops or the flow that it reads."""
    mirror_feature: str | None = None
    """What takes the feature's place in a mirror image: for one hand's crops, the other's."""
    input: Literal["rgb", "flow"] = "rgb"
    """What the feature holds."""
    frames: int = Field(64, ge=1, le=1024)
    """The training window. A shorter clip is filled to this length in testing too."""
    size_px: int = Field(224, ge=16, le=1024)
    """The side of the patch: at random in training, central in testing."""
    flip: bool = True
    """Mirror half of the training clips."""
    width: float = Field(1.0, gt=0, le=4)
    """Scales the channels. Pretrained weights need 1."""
    dropout: float = Field(0.5, ge=0, lt=1)
    weights: str | None = "kinetics"
    """`kinetics`, `none`, or the path of a checkpoint such as Li et al.'s for WLASL."""
    channel_order: Literal["rgb", "bgr"] | None = None
    """The order that a checkpoint file was trained with. Li et al.'s is `bgr`."""
    objective: Literal["cross_entropy", "wlasl"] = "cross_entropy"
    """Cross-entropy of the mean over time, or Li et al.'s loss, which scores by the maximum."""
    schedule: Literal["plateau", "one_cycle"] = "plateau"
    """Multiply the rate by 0.3 when the validation loss stalls for 5 epochs, or run one cycle."""
    epochs: int = Field(200, ge=0, le=100_000)
    batch_size: int = Field(6, ge=1, le=65_536)
    learning_rate: float = Field(1e-3, gt=0)
    weight_decay: float = Field(1e-7, ge=0)
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        if self._pretrained and self.width != 1:
            raise ValueError("pretrained weights need `width: 1`; `weights: none` allows another")
        if self.files() and self.input == "rgb" and not self.channel_order:
            raise ValueError(
                f"`weights` is not kinetics or none, so {self.weights!r} is a file, and that needs "
                "`channel_order`: bgr for Li et al.'s WLASL checkpoints, rgb for Kinetics"
            )
        if self.weights == "kinetics" and self.channel_order == "bgr":
            raise ValueError("the Kinetics weights need `channel_order: rgb`")
        return self

    @property
    def _pretrained(self) -> bool:
        return self.weights not in (None, "none")

    def inputs(self) -> Mapping[str, type[Feature]]:
        names = self.feature, self.mirror_feature or self.feature
        return dict.fromkeys(names, Flow if self.input == "flow" else Frames)

    def files(self) -> Sequence[Path]:
        is_file = self._pretrained and self.weights != "kinetics"
        return [Path(str(self.weights)).expanduser()] if is_file else []

    def origin(self) -> str:
        if self.files():
            return self.files()[0].name
        return "Kinetics" if self._pretrained else "scratch"

    def setup(self) -> None:
        if self.files():
            load_checkpoint(self._i3d(1), self.files()[0])
        elif self._pretrained:
            kinetics_file(flow=self.input == "flow")

    def prepare(self, features: Mapping[str, Any]) -> tuple[Pixels, Pixels]:
        for name, pixels in features.items():
            if min(pixels.shape[1:3]) < self.size_px:
                raise RecipeError(
                    f"i3d takes a patch of {self.size_px} px, but the feature {name!r} is only "
                    f"{pixels.shape[2]}×{pixels.shape[1]}. Change one `size_px` to fit the other."
                )
        return features[self.feature], features[self.mirror_feature or self.feature]

    def train_view(self, prepared: tuple[Pixels, Pixels], rng: np.random.Generator) -> np.ndarray:
        mirrored = self.flip and rng.random() < 0.5
        pixels = prepared[mirrored]
        rows = random_window(len(pixels), self.frames, rng)
        top, left = (int(rng.integers(side - self.size_px + 1)) for side in pixels.shape[1:3])
        patch = self._patch(pixels, rows, top, left)
        return mirror(patch) if mirrored else patch

    def test_view(self, prepared: tuple[Pixels, Pixels]) -> np.ndarray:
        pixels = prepared[0]
        top, left = ((side - self.size_px) // 2 for side in pixels.shape[1:3])
        return self._patch(pixels, all_frames(len(pixels), self.frames), top, left)

    def least_frames(self) -> int:
        return self.frames

    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        wlasl = self.objective == "wlasl"
        return I3DClassifier(
            self._i3d(num_glosses).to(memory_format=torch.channels_last_3d),  # type: ignore[call-overload]
            bgr=self.channel_order == "bgr",
            pooling="max" if wlasl else "mean",
            steps_in_training=wlasl,
            precision=self.precision,
        )

    def initialise(self, network: nn.Module) -> None:
        assert isinstance(network, I3DClassifier)
        if self.files():
            load_checkpoint(network.i3d, self.files()[0])
        elif self._pretrained:
            load_checkpoint(network.i3d, kinetics_file(flow=self.input == "flow"), with_head=False)
        else:
            network.i3d.start_from_scratch()

    def loss(self, output: Tensor, labels: Tensor) -> Tensor:
        if self.objective == "cross_entropy":
            return super().loss(output, labels)
        per_frame = functional.interpolate(output.float(), self.frames, mode="linear")
        target = torch.zeros_like(per_frame[..., 0]).scatter_(1, labels[:, None], 1.0)
        binary = functional.binary_cross_entropy_with_logits
        each_frame = binary(per_frame, target[..., None].expand_as(per_frame))
        return (each_frame + binary(per_frame.amax(2), target)) / 2

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        adam = torch.optim.Adam(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        schedules = torch.optim.lr_scheduler
        if self.schedule == "plateau":
            return Optimisation(adam, plateau=schedules.ReduceLROnPlateau(adam, "min", 0.3, 5))
        return Optimisation(adam, schedules.OneCycleLR(adam, self.learning_rate, max(steps, 4)))

    def _i3d(self, num_classes: int) -> InceptionI3D:
        channels = 2 if self.input == "flow" else 3
        return InceptionI3D(num_classes, channels=channels, width=self.width, dropout=self.dropout)

    def _patch(self, pixels: Pixels, rows: np.ndarray, top: int, left: int) -> np.ndarray:
        area = np.s_[top : top + self.size_px, left : left + self.size_px]
        return pixels.codes(rows, area) if isinstance(pixels, Flow) else pixels.read(rows, area)


def mirror(view: np.ndarray) -> np.ndarray:
    """Reflect (T, H, W, C) RGB pixels or flow codes. Flow to the right becomes flow to the left."""
    flipped = cv2.flip(view.reshape(-1, *view.shape[2:]), 1).reshape(view.shape)
    if view.shape[-1] == 2:
        np.negative(flipped[..., 0], out=flipped[..., 0])
    return flipped
