"""The `frames` stream."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import cv2
import numpy as np
import timm
import torch
from pydantic import Field, field_validator
from torch import Tensor, nn
from torch.nn import functional

from slrkit import Feature, Frames, Optimisation, SetupError, Stream
from slrkit.errors import did_you_mean
from slrkit.interfaces.stream import Precision
from slrkit.networks.pretrained import hub_weights
from slrkit_plugins.frames.network import FramesNetwork, backbone

_POOL_FRAMES = 24
_OTHER_HAND_LEAD = 1.3


class FramesStream(Stream):
    """Fine-tunes an image network on frames spread over the part of a crop that shows anything."""

    capturable: ClassVar[bool] = True

    feature: str = "signer"
    """The crops that it reads."""
    other_hand: str | None = None
    """The other hand's crops. Their mirror image is used for a clip that shows that hand longer."""
    backbone: str = "resnet18.a1_in1k"
    """A timm model's name."""
    weights: Literal["pretrained", "none"] = "pretrained"
    """`pretrained` takes the backbone's from the Hugging Face hub."""
    backbone_rate: float = Field(0.5, ge=0)
    """The backbone's learning rate, as a share of the head's. 0 freezes its weights."""
    frames: int = Field(8, ge=2, le=256)
    size_px: int = Field(112, ge=32, le=1024)
    """The side that each frame is scaled to."""
    dropout: float = Field(0.2, ge=0, lt=1)
    epochs: int = Field(30, ge=0, le=100_000)
    batch_size: int = Field(16, ge=2, le=65_536)
    learning_rate: float = Field(2e-3, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    precision: Precision = "auto"

    @field_validator("backbone")
    @classmethod
    def _timm_has_it(cls, name: str) -> str:
        if name not in (names := [*timm.list_pretrained(), *timm.list_models()]):
            raise ValueError(f"timm has no model {name!r}.{did_you_mean(name, names)}")
        return name

    def inputs(self) -> Mapping[str, type[Feature]]:
        return dict.fromkeys([self.feature, self.other_hand or self.feature], Frames)

    def origin(self) -> str:
        return self.backbone if self.weights == "pretrained" else "scratch"

    def setup(self) -> None:
        self._weights_file()

    def prepare(self, features: Mapping[str, Any]) -> np.ndarray:
        """Return (T, H, W, 3) uint8: the frames to draw from."""
        crops: Frames = features[self.feature]
        shown, mirrored = _shown(crops), False
        if self.other_hand:
            other = _shown(features[self.other_hand])
            if mirrored := len(other) > _OTHER_HAND_LEAD * len(shown):
                crops, shown = features[self.other_hand], other
        count = max(_POOL_FRAMES, self.frames)
        rows = shown[np.arange(count) * len(shown) // count] if len(shown) else np.zeros(count, int)
        size = self.size_px, self.size_px
        pool = [cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in crops.read(rows)]
        return np.stack([one[:, ::-1] if mirrored else one for one in pool])

    def train_view(self, prepared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        middle = (self.size_px - 1) / 2
        warp = cv2.getRotationMatrix2D((middle, middle), rng.normal(0, 10), rng.uniform(0.85, 1.2))
        warp[:, 2] = warp[:, 2] + rng.normal(0, 0.04 * self.size_px, 2)
        gain = rng.uniform(0.7, 1.3) * rng.uniform(0.9, 1.1, 3)
        colours = np.column_stack([np.diag(gain), np.full(3, rng.uniform(-20, 20))])
        chosen = self._spread(prepared, rng.random(self.frames))
        warped = (cv2.warpAffine(one, warp, (self.size_px, self.size_px)) for one in chosen)
        return np.stack([cv2.transform(one, colours) for one in warped])

    def test_view(self, prepared: np.ndarray) -> np.ndarray:
        return self._spread(prepared, 0.5)

    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        images = backbone(self.backbone, self.size_px).requires_grad_(self.backbone_rate > 0)
        return FramesNetwork(images, num_glosses, dropout=self.dropout)

    def initialise(self, network: nn.Module) -> None:
        assert isinstance(network, FramesNetwork)
        if file := self._weights_file():
            pretrained = backbone(self.backbone, self.size_px, file)
            network.backbone.load_state_dict(pretrained.state_dict())

    def loss(self, output: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(output, labels, label_smoothing=0.2)

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        named = list(network.named_parameters())
        groups = [
            {"params": [p for name, p in named if name.startswith("backbone.") == inside]}
            for inside in (True, False)
        ]
        adam = torch.optim.AdamW(groups, weight_decay=self.weight_decay, fused=True)
        rates = [self.learning_rate * self.backbone_rate, self.learning_rate]
        return Optimisation(adam, torch.optim.lr_scheduler.OneCycleLR(adam, rates, max(steps, 4)))

    def _spread(self, pool: np.ndarray, offsets: np.ndarray | float) -> np.ndarray:
        """Take one frame from each of `frames` equal stretches."""
        return pool[((np.arange(self.frames) + offsets) * len(pool) / self.frames).astype(int)]

    def _weights_file(self) -> Path | None:
        if self.weights == "none":
            return None
        described: Any = timm.get_pretrained_cfg(self.backbone)
        if not getattr(described, "hf_hub_id", None):
            raise SetupError(f"timm has no pretrained weights for {self.backbone!r} on the hub.")
        return hub_weights(described.hf_hub_id)


def _shown(crops: Frames) -> np.ndarray:
    """List the frames that aren't the black crop of a hand out of sight."""
    return np.flatnonzero([one[::4, ::4].mean() > 3 for one in crops])
