"""The `lite` stream."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from slrkit import ClipError, Keypoints, KeypointStream, Layout, Optimisation
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND
from slrkit.interfaces.stream import Precision
from slrkit.networks.landmarks import Landmarks
from slrkit_plugins.lite.network import LiteNetwork, View
from slrkit_plugins.lite.preparation import prepared
from slrkit_plugins.lite.signing import BODY, Signing


class LiteStream(KeypointStream):
    """Small temporal networks on hand shape and movement, for sets with a few clips a gloss."""

    capturable: ClassVar[bool] = True
    threaded: ClassVar[bool] = False

    views: tuple[View, ...] = Field(("shape", "movement", "whole"), min_length=1, max_length=32)
    """One network is trained on each: the hands' `shape`, their `movement`, or the `whole`."""
    frames: int = Field(16, ge=4, le=256)
    """The sign is resampled to this many."""
    width: int = Field(128, ge=8, le=2048)
    """Each network's channels."""
    depth: int = Field(2, ge=1, le=32)
    """Each network's blocks."""
    palm_frame: bool = False
    """Describe a hand's shape in its palm's own axes too."""
    trim: bool = True
    """Cut the rest before and after the sign."""
    mirror_left: bool = True
    """Mirror a clip whose left hand dominates."""
    augment: bool = True
    """Vary the timing, the framing and the hands of training clips."""
    epochs: int | None = Field(None, ge=0, le=100_000)  # type: ignore[assignment]
    """null follows the data: 400 for a handful of clips, 120 for 600, and 20 for 100,000."""
    epoch_factor: int = Field(1, ge=1, le=100)
    """Multiplies the epochs that follow the data."""
    batch_size: int = Field(32, ge=3, le=65_536)
    learning_rate: float = Field(4e-3, gt=0)
    weight_decay: float = Field(0.3, ge=0)
    keep: Literal["best", "last"] = "last"
    precision: Precision = "auto"

    def points(self) -> Sequence[str]:
        return "left_shoulder", "right_shoulder", *LEFT_HAND, *RIGHT_HAND

    def epochs_for(self, num_clips: int) -> int:
        following = int(np.clip(120 * (600 / max(num_clips, 1)) ** 0.35, 20, 400))
        return following * self.epoch_factor if self.epochs is None else self.epochs

    def prepare(self, features: Mapping[str, Any]) -> np.ndarray:
        rows = super().prepare(features)
        if not Signing.unpacked(torch.from_numpy(rows)[None]).seen.any():
            raise ClipError("no hand is seen in it")
        return rows

    def prepare_landmarks(self, landmarks: Landmarks) -> Tensor:
        return prepared(landmarks, mirror_left=self.mirror_left, trim=self.trim)

    def build(self, num_glosses: int, example: np.ndarray) -> LiteNetwork:
        options = self.model_dump(
            include={"views", "frames", "width", "depth", "augment", "palm_frame"}
        )
        return LiteNetwork(torch.zeros(example.shape), num_glosses, **options)

    def picture(self, view: np.ndarray, *, training: bool) -> Keypoints:
        network = self.build(1, view).train(training)
        body, hands, seen = (x[..., 0, :] for x in network.signing(torch.tensor(view)[None]))
        xy = torch.cat([body, *hands[:2].unbind(2)], 1)  # (2, V, T)
        found = torch.cat([torch.ones_like(body[0]), seen.round().repeat_interleave(21, 0)])
        rows = torch.cat([xy, found[None]]).permute(2, 1, 0).numpy()
        return Keypoints.from_rows(rows, Layout("lite", BODY + LEFT_HAND + RIGHT_HAND), fps=1)

    def loss(self, output: Tensor, labels: Tensor) -> Tensor:
        each = output.flatten(0, 1), labels.repeat(len(output))
        return functional.cross_entropy(*each, label_smoothing=0.2)

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        matrices = [p for p in network.parameters() if p.ndim == 2]
        others = [p for p in network.parameters() if p.ndim != 2]
        groups: list[dict] = [{"params": matrices}, {"params": others, "weight_decay": 0}]
        adam = torch.optim.AdamW(
            groups, self.learning_rate, (0.9, 0.98), weight_decay=self.weight_decay, fused=True
        )

        def share(step: int) -> float:
            return min(0.02 + 10 * step / steps, (1 - step / steps) / 0.9)

        return Optimisation(adam, torch.optim.lr_scheduler.LambdaLR(adam, share))
