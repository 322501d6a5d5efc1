"""A timm backbone on every frame, then convolutions over time."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from slrkit.networks.cosine import CosineClassifier

_WIDTH = 256


def backbone(name: str, size_px: int, weights: Path | None = None) -> Any:
    """Build a timm model without its classifier, adapting a file's weights to the size."""
    options: dict[str, Any] = {"num_classes": 0}
    if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options["img_size"] = size_px
    if weights:
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(weights)}}
    return timm.create_model(name, **options)


class FramesNetwork(nn.Module):
    """(B, T, H, W, 3) uint8 RGB to (B, K) logits."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, images: Any, num_glosses: int, *, dropout: float) -> None:
        super().__init__()
        self.backbone = images.to(memory_format=torch.channels_last)
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, 255 * torch.tensor(images.pretrained_cfg[key]))
        features = getattr(images, "head_hidden_size", images.num_features)
        self.project = nn.Sequential(nn.Conv1d(features, _WIDTH, 1), nn.BatchNorm1d(_WIDTH))
        self.temporal = nn.Sequential(
            nn.SiLU(),
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1),
            nn.BatchNorm1d(_WIDTH),
        )
        self.dropout = nn.Dropout(dropout)
        self.classifier = CosineClassifier(_WIDTH, num_glosses)

    def forward(self, views: Tensor) -> Tensor:
        images = ((views.flatten(0, 1) - self.mean) / self.deviation).permute(0, 3, 1, 2)
        features = self.backbone(images).unflatten(0, views.shape[:2])
        x = self.project(self.dropout(features).transpose(1, 2))  # (B, D, T)
        return self.classifier((x + self.temporal(x)).mean(2))
