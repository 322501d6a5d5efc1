"""ST-GCN. Activations are (B, C, T, V) with channels last in memory."""

import torch
from torch import Tensor, nn

# The output width and temporal stride of each block.
_BLOCKS = [(64, 1)] * 4 + [(128, 2), (128, 1), (128, 1), (256, 2), (256, 1), (256, 1)]


class GraphConvolution(nn.Module):
    """Sums each partition's linear messages over a node's neighbours, with learnt edge weights."""

    adjacency: Tensor

    def __init__(self, inputs: int, outputs: int, adjacency: Tensor) -> None:
        super().__init__()
        # On a CPU this is up to twice as fast as a linear layer.
        self.messages = nn.Conv2d(inputs, len(adjacency) * outputs, 1)
        self.importance = nn.Parameter(torch.ones_like(adjacency))
        self.register_buffer("adjacency", adjacency.clone())

    def forward(self, x: Tensor) -> Tensor:
        batch, _, frames, nodes = x.shape
        # With 27 nodes one dense product is far cheaper than gathering along edges.
        weights = (self.adjacency * self.importance).permute(2, 1, 0).flatten(1)  # (V, V * P)
        messages = (
            self.messages(x).permute(0, 2, 3, 1).reshape(batch * frames, weights.shape[1], -1)
        )
        summed = torch.bmm(weights.expand(batch * frames, -1, -1), messages)
        return summed.view(batch, frames, nodes, -1).permute(0, 3, 1, 2)


class Block(nn.Module):
    """A graph convolution, then a convolution over 9 frames, beside a residual path."""

    def __init__(
        self, inputs: int, outputs: int, stride: int, adjacency: Tensor, dropout: float, first: bool
    ) -> None:
        super().__init__()
        self.body = nn.Sequential(
            GraphConvolution(inputs, outputs, adjacency),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, (9, 1), (stride, 1), (4, 0)),
            nn.BatchNorm2d(outputs),
            nn.Dropout(0 if first else dropout),
        )
        self.stride = stride
        self.residual: nn.Module | None = None if first else nn.Identity()
        if not first and (inputs != outputs or stride != 1):
            self.residual = nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        if self.residual is None:
            return self.body(x).relu()
        # oneDNN corrupts memory in the gradient of a strided 1×1 convolution of few channels.
        return (self.body(x) + self.residual(x[:, :, :: self.stride])).relu_()


class STGCN(nn.Module):
    """(B, T, V, C) coordinates to (B, K) logits.

    Args:
        adjacency: (P, V, V), from `graph.adjacency`.
        width: Scales every block's channels, to a multiple of 8.
    """

    def __init__(
        self,
        num_classes: int,
        adjacency: Tensor,
        *,
        channels: int = 2,
        width: float = 1.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.input_norm = nn.BatchNorm1d(adjacency.shape[1] * channels)
        self.blocks = nn.Sequential()
        for number, (full_width, stride) in enumerate(_BLOCKS):
            outputs = 8 * max(1, round(full_width * width / 8))
            self.blocks.append(Block(channels, outputs, stride, adjacency, dropout, number == 0))
            channels = outputs
        self.classifier = nn.Linear(channels, num_classes)
        self.apply(_initialise)

    def forward(self, points: Tensor) -> Tensor:
        normalised = self.input_norm(points.flatten(2).flatten(0, 1)).view_as(points)
        return self.classifier(self.blocks(normalised.permute(0, 3, 1, 2)).mean((2, 3)))


def _initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm1d | nn.BatchNorm2d):
        mean = 0.0 if isinstance(layer, nn.Conv2d | nn.Linear) else 1.0
        nn.init.normal_(layer.weight, mean, 0.02)
        assert layer.bias is not None
        nn.init.zeros_(layer.bias)
