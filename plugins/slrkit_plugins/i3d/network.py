"""Inception-3D, with the tensor names and the padding of the public PyTorch checkpoints."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Triple = tuple[int, int, int]

TIME_STRIDE = 8
"""Input frames for each step of the output."""

_LARGE_POOL_VALUES = 1 << 18

# Widths of b0, b1a, b1b, b2a, b2b and b3b, or the kernel and stride of a pool.
_BODY: dict[str, Sequence] = {
    "MaxPool3d_3a_3x3": ((1, 3, 3), (1, 2, 2)),
    "Mixed_3b": (64, 96, 128, 16, 32, 32),
    "Mixed_3c": (128, 128, 192, 32, 96, 64),
    "MaxPool3d_4a_3x3": ((3, 3, 3), (2, 2, 2)),
    "Mixed_4b": (192, 96, 208, 16, 48, 64),
    "Mixed_4c": (160, 112, 224, 24, 64, 64),
    "Mixed_4d": (128, 128, 256, 24, 64, 64),
    "Mixed_4e": (112, 144, 288, 32, 64, 64),
    "Mixed_4f": (256, 160, 320, 32, 128, 128),
    "MaxPool3d_5a_2x2": ((2, 2, 2), (2, 2, 2)),
    "Mixed_5b": (256, 160, 320, 32, 128, 128),
    "Mixed_5c": (384, 192, 384, 48, 128, 128),
}


def same_padding(size: int, kernel: int, stride: int) -> tuple[int, int]:
    """Return TensorFlow's padding before and after an axis. An odd total favours the end."""
    total = kernel - 1 - (size - 1) % stride
    return total // 2, total - total // 2


class Unit(nn.Module):
    """Convolution, batch norm and ReLU, keeping the size. In testing the first two are one."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1) -> None:
        super().__init__()
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3, momentum=0.01)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        reach = weight.shape[2] // 2
        if self.training and reach and x.shape[2] == 2:
            # In bfloat16, oneDNN gives wrong weight gradients if it pads two frames itself.
            x = functional.pad(x, (0, 0, 0, 0, reach, reach))
            return functional.conv3d(x, weight, bias, padding=(0, reach, reach))
        return functional.conv3d(x, weight, bias, padding=reach)

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return self.bn(self.convolve(x, self.conv3d.weight, None)).relu_()
        bn: Any = self.bn
        gain = bn.weight * (bn.running_var + bn.eps).rsqrt()
        weight = self.conv3d.weight * gain.view(-1, 1, 1, 1, 1)
        return self.convolve(x, weight, bn.bias - bn.running_mean * gain).relu_()


class Stem(Unit):
    """The first unit: 7×7×7 with stride 2."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 7)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # Two or three channels fill little of a vector or matrix unit. Folding each 2×2×2 cell
        # into channels gives the same sums as a 4×4×4 convolution of stride 1.
        pads = [same_padding(size, 7, 2) for size in reversed(x.shape[2:])]
        x = functional.pad(x, [side for before, after in pads for side in (before, after + 1)])
        weight = functional.pad(weight, (0, 1) * 3)
        return functional.conv3d(_fold_cells(x), _fold_cells(weight), bias)


class MaxPool(nn.Module):
    """Same-padded max pooling of activations, which are never below the zero padding."""

    def __init__(self, kernel: Triple, stride: Triple) -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride

    def forward(self, x: Tensor) -> Tensor:
        axes = list(zip(x.shape[2:], self.kernel, self.stride, strict=True))
        if torch.compiler.is_exporting():
            # A pool's own padding can't follow the length of the clip.
            padded = functional.pad(x, [n for axis in axes[::-1] for n in same_padding(*axis)])
            return functional.max_pool3d(padded, self.kernel, self.stride)
        if x.is_cpu and not x.requires_grad and x.numel() > _LARGE_POOL_VALUES:
            # torch's pool also writes each maximum's 64-bit index, which only gradients need.
            x = x.movedim(1, -1)
            for number, (_, kernel_size, stride) in enumerate(axes, 1):
                x = _maxima_along(x, number, kernel_size, stride)
            return x.movedim(-1, 1)
        # A window that starts before a tiny axis and ends after it needs no more than the axis.
        before = [same_padding(*axis)[0] for axis in axes]
        kernel = [min(k, size + 2 * pad) for (size, k, _), pad in zip(axes, before, strict=True)]
        return functional.max_pool3d(x, kernel, self.stride, before, ceil_mode=True)


class Mixed(nn.Module):
    """An Inception block: four branches, concatenated."""

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        b0, b1a, b1b, b2a, b2b, b3b = widths
        self.b0 = Unit(inputs, b0)
        self.b1a, self.b1b = Unit(inputs, b1a), Unit(b1a, b1b, 3)
        self.b2a, self.b2b = Unit(inputs, b2a), Unit(b2a, b2b, 3)
        self.b3a, self.b3b = MaxPool((3, 3, 3), (1, 1, 1)), Unit(inputs, b3b)
        self.width = b0 + b1b + b2b + b3b

    def forward(self, x: Tensor) -> Tensor:
        branches = self.b1b(self.b1a(x)), self.b2b(self.b2a(x)), self.b3b(self.b3a(x))
        return torch.cat([self.b0(x), *branches], dim=1)


class Head(nn.Module):
    """Averages over space and over two steps, then classifies each step."""

    def __init__(self, inputs: int, num_classes: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.conv3d = nn.Conv3d(inputs, num_classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = x.mean((3, 4)).transpose(1, 2)  # (B, steps, D)
        pairs = torch.arange(torch.sym_max(x.shape[1] - 1, 1), device=x.device)
        x = (x[:, pairs] + x[:, (pairs + 1).clamp(max=x.shape[1] - 1)]) / 2
        logits = functional.linear(self.dropout(x), self.conv3d.weight.flatten(1), self.conv3d.bias)
        return logits.transpose(1, 2)


class InceptionI3D(nn.Sequential):
    """(B, C, T, H, W) in -1..1 to (B, K, max(ceil(T / 8) - 1, 1)) logits.

    Args:
        width: Scales every layer's channels, to a multiple of 8. The checkpoints need 1.
    """

    def __init__(
        self, num_classes: int, *, channels: int = 3, width: float = 1.0, dropout: float = 0.5
    ) -> None:
        super().__init__()

        def scaled(count: int) -> int:
            return 8 * max(1, round(count * width / 8))

        self.add_module("Conv3d_1a_7x7", Stem(channels, scaled(64)))
        self.add_module("MaxPool3d_2a_3x3", MaxPool((1, 3, 3), (1, 2, 2)))
        self.add_module("Conv3d_2b_1x1", Unit(scaled(64), scaled(64)))
        self.add_module("Conv3d_2c_3x3", Unit(scaled(64), scaled(192), 3))
        channels = scaled(192)
        for name, shape in _BODY.items():
            if name.startswith("MaxPool"):
                self.add_module(name, MaxPool(*shape))
            else:
                self.add_module(name, block := Mixed(channels, [scaled(n) for n in shape]))
                channels = block.width
        self.add_module("logits", Head(channels, num_classes, dropout))

    @torch.no_grad()
    def start_from_scratch(self) -> None:
        """Start as a nearly linear, shallow network: this deep one has no shortcuts to help it."""
        *blocks, last = (block for block in self if isinstance(block, Mixed))
        for unit in (unit for unit in self.modules() if isinstance(unit, Unit)):
            # The checkpoints' 0.01 suits statistics that start out right. New ones would lag.
            unit.bn.momentum = 0.1
            unit.bn.bias.fill_(1)  # Most ReLUs are open.
            if not isinstance(unit, Stem):
                weight, middle = unit.conv3d.weight, unit.conv3d.kernel_size[0] // 2
                rotation = nn.init.orthogonal_(torch.empty(weight.shape[:2]))
                weight.mul_(0.1)[:, :, middle, middle, middle] = functional.normalize(rotation)
        for block in blocks:
            for unit in block.b1b, block.b2b, block.b3b:
                unit.bn.weight.fill_(0.3)
        # Features with a large mean would make every update of the classifier shake the logits.
        for unit in last.b0, last.b1b, last.b2b, last.b3b:
            unit.bn.bias.fill_(-0.3)


def _maxima_along(x: Tensor, axis: int, kernel: int, stride: int) -> Tensor:
    if kernel == 1:
        return x
    before, rows = same_padding(x.shape[axis], kernel, stride)[0], x.movedim(axis, 0)
    maxima = rows[::stride].movedim(0, axis).clone(memory_format=torch.contiguous_format)
    for shift in filter(None, range(-before, kernel - before)):
        first = int(shift < 0)  # The first window has nothing before it.
        so_far, others = maxima.movedim(axis, 0)[first:], rows[first * stride + shift :: stride]
        count = min(len(so_far), len(others))
        so_far[:count].clamp_(min=others[:count])
    return maxima


def _fold_cells(x: Tensor) -> Tensor:
    """(B, C, 2T, 2H, 2W) to (B, 8C, T, H, W), channels last in memory."""
    batch, channels, frames, rows, columns = x.shape
    cells = x.reshape(batch, channels, frames // 2, 2, rows // 2, 2, columns // 2, 2)
    return cells.permute(0, 2, 4, 6, 3, 5, 7, 1).flatten(4).permute(0, 4, 1, 2, 3)
