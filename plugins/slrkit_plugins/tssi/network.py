"""timm's DenseNet-121 on skeleton images, and its ImageNet weights."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from slrkit.networks.precision import compute_type, mixed_precision
from slrkit.networks.pretrained import hub_weights

IMAGENET_REPOSITORY = "timm/densenet121.tv_in1k"


class SkeletonDenseNet(nn.Module):
    """(B, rows, columns, 3) images to (B, K) logits.

    Args:
        width: Scales the growth rate of 32, to a multiple of 4. ImageNet weights need 1.
    """

    def __init__(self, num_classes: int, *, width: float = 1.0, dropout: float = 0.0) -> None:
        from timm.models.densenet import DenseNet

        super().__init__()
        growth = 4 * max(1, round(8 * width))
        self.backbone = DenseNet(growth, (6, 12, 24, 16), num_classes=0)
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(self.backbone.num_features, num_classes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        first, *rest = self.backbone.features
        # bfloat16 would round the coordinates to about two pixels.
        with mixed_precision(images.device, "float32"):
            x = first(images.permute(0, 3, 1, 2))
        x = x.to(compute_type(x.device))
        for layer in rest:
            x = layer(x)
        return self.classifier(self.dropout(x.mean((2, 3))))

    def load_imagenet(self) -> None:
        """Load every tensor of the backbone strictly."""
        tensors = load_file(hub_weights(IMAGENET_REPOSITORY))
        del tensors["classifier.weight"], tensors["classifier.bias"]
        self.backbone.load_state_dict(tensors)
