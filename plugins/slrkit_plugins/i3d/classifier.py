"""Inception-3D from stored bytes to one set of logits a clip."""

from typing import Literal

import torch
from torch import Tensor, nn

from slrkit import Flow
from slrkit.networks.precision import compute_type, mixed_precision
from slrkit_plugins.i3d.network import TIME_STRIDE, InceptionI3D

_FLOW_BOUND_PX = 20
# A long clip goes through in pieces. A step sees under 64 frames to each side, so with this much
# context the pieces give exactly the steps of the whole.
_PIECE_FRAMES, _CONTEXT_FRAMES = 256, 64
# Such clips are scored one at a time, so bfloat16's rounding can't depend on their neighbours.
_LARGE_VIEW_VALUES = 1 << 21


class I3DClassifier(nn.Module):
    """(B, T, H, W, C) uint8, RGB pixels or flow codes, to (B, K) logits.

    Args:
        steps_in_training: In training mode, give the (B, K, steps) logits before pooling.
        precision: `auto` scores large clips in bfloat16 where the device has it.
    """

    levels: Tensor

    def __init__(
        self,
        i3d: InceptionI3D,
        *,
        bgr: bool = False,
        pooling: Literal["mean", "max"] = "mean",
        steps_in_training: bool = False,
        precision: str = "float32",
    ) -> None:
        super().__init__()
        self.i3d, self.bgr, self.pooling = i3d, bgr, pooling
        self.steps_in_training = steps_in_training
        self.precision = precision
        levels = torch.from_numpy(Flow.LEVELS_PX / _FLOW_BOUND_PX).clamp(-1, 1)
        self.register_buffer("levels", levels, persistent=False)

    def forward(self, views: Tensor) -> Tensor:
        if self.training or torch.compiler.is_exporting():
            steps = self._steps(views)
        else:
            large = views[0].numel() >= _LARGE_VIEW_VALUES
            whole = views.shape[1] <= _PIECE_FRAMES + 2 * _CONTEXT_FRAMES
            with mixed_precision(views.device, self.precision if large else "float32"):
                steps = self._steps(views) if whole else self._steps_in_pieces(views)
        if self.training and self.steps_in_training:
            return steps
        return steps.float().mean(2) if self.pooling == "mean" else steps.amax(2)

    def _steps(self, views: Tensor) -> Tensor:
        dtype = compute_type(views.device)
        if views.shape[-1] == 2:
            scaled = self.levels.to(dtype)[views.int()]
        else:
            scaled = (views.flip(-1) if self.bgr else views).to(dtype).sub_(127.5).div_(127.5)
        return self.i3d(scaled.permute(0, 4, 1, 2, 3))

    def _steps_in_pieces(self, views: Tensor) -> Tensor:
        length, pieces = views.shape[1], []
        for start in range(0, length, _PIECE_FRAMES):
            first = max(0, start - _CONTEXT_FRAMES)
            # Padding depends on the length modulo the stride, so each piece keeps the clip's.
            stop = start + _PIECE_FRAMES + _CONTEXT_FRAMES + length % TIME_STRIDE
            skipped = (start - first) // TIME_STRIDE
            steps = self._steps(views[:, first:stop])
            pieces.append(steps[:, :, skipped : skipped + _PIECE_FRAMES // TIME_STRIDE])
        return torch.cat(pieces, dim=2)
