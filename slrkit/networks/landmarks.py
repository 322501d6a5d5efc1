"""Landmarks as tensors. Nothing here branches on a value, so all of it can be exported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout

# A hand this many shoulder widths below the neck is at rest, unless it never gets much higher.
_REST_Y, _LEAST_RISE = 1.3, 0.3


@dataclass(frozen=True, eq=False)
class Landmarks:
    """One clip's keypoints.

    Attributes:
        xyz: (T, V, 3) float32, NaN where missing. z is 0 for a 2-D source.
        size: (2,) float32, the frame's width and height; zeros if the source has no frame.
    """

    xyz: Tensor
    layout: Layout
    size: Tensor

    @classmethod
    def of(cls, keypoints: Keypoints) -> Self:
        z = keypoints.xy[..., 0] * 0 if keypoints.z is None else keypoints.z
        size = torch.tensor(keypoints.size or (0, 0), dtype=torch.float32)
        return cls(torch.from_numpy(np.dstack([keypoints.xy, z])), keypoints.layout, size)

    def select(self, names: Sequence[str]) -> Tensor:
        """Return (T, len(names), 3). A point that the layout lacks is missing in every frame."""
        lacking = set(self.layout.lacks(names))
        present = tuple(self.layout.points[0] if name in lacking else name for name in names)
        first, second = (torch.tensor(row) for row in self.layout.sources(present).tolist())
        halves = torch.tensor([[torch.nan if name in lacking else 0.5] for name in names])
        return (self.xyz.index_select(1, first) + self.xyz.index_select(1, second)) * halves

    def body_centred(self) -> Self:
        """Do as `Keypoints.body_centred`. Every point is missing if no frame has both shoulders."""
        left, right = self.select(["left_shoulder", "right_shoulder"])[..., :2].unbind(1)
        widths = (left - right).square().sum(1, keepdim=True).sqrt()
        measures = torch.cat([(left + right) / 2, torch.zeros_like(widths), widths], 1)
        medians = median(measures, widths[:, 0] > 0)
        return replace(self, xyz=(self.xyz - medians[:3]) / medians[3], size=self.size * 0)


def median(values: Tensor, valid: Tensor) -> Tensor:
    """Return the (C,) medians of the (T, C) rows that are `valid`, or NaN if none is."""
    ordered = torch.where(valid[:, None], values, torch.inf).sort(0).values
    count = valid.sum()
    middle = torch.stack([(count - 1).clamp(min=0) // 2, count // 2])
    return torch.where(count > 0, ordered.index_select(0, middle).mean(0), torch.nan)


def filled(values: Tensor) -> tuple[Tensor, Tensor]:
    """Interpolate across gaps in time, holding the ends.

    Args:
        values: (T, G, C), G groups that are each missing (NaN) or found as a whole.

    Returns:
        The values, zero in a group that is never found; and (T, G), how many frames away the
        group is next found, in either direction, or infinity.
    """
    length = values.shape[0]
    found = ~values[..., 0].isnan()
    frames = torch.arange(length)[:, None]
    found_frames = torch.where(found, frames, frames + length).sort(0).indices
    so_far, count = found.long().cumsum(0), found.sum(0)
    before = found_frames.gather(0, (so_far - 1).clamp(min=0))
    after = found_frames.gather(0, (so_far - found.long()).minimum(count - 1).clamp(min=0))
    start, end = (values.gather(0, ends[..., None].expand_as(values)) for ends in (before, after))
    share = (frames - before) / (after - before).clamp(min=1)
    distance = (frames - before).abs().minimum((after - frames).abs()).float()
    seen = count > 0
    blend = torch.where(seen[:, None], start + (end - start) * share[..., None], 0)
    return blend, torch.where(seen, distance, torch.inf)


def at_times(values: Tensor, times: Tensor) -> Tensor:
    """Interpolate (B, T, C) values at (B, R) fractional frame numbers, holding the ends."""
    last = torch.scalar_tensor(values.shape[1] - 1, device=times.device)
    times = times.clamp(min=0).minimum(last)[..., None]
    before = times.floor()
    start, end = (
        values.gather(1, frames.long().expand(-1, -1, values.shape[2]))
        for frames in (before, times.ceil())
    )
    return start + (end - start) * (times - before)


def sign_span(heights: Tensor, *, margin: float) -> tuple[Tensor, Tensor]:
    """Find the first and last frame with a hand in sight, within `margin` frames of one raised.

    Args:
        heights: (T, 2), each hand's y in shoulder widths from the neck; NaN where it is missing.
    """
    highest = torch.where(heights.isnan(), torch.inf, heights).amin(1)
    frames = torch.arange(highest.shape[0]).float()
    raised = highest <= (highest.amin(0) + _LEAST_RISE).clamp(min=_REST_Y)

    def earliest(times: Tensor) -> Tensor:
        shown, up = (torch.where(m, times, torch.inf).amin(0) for m in (highest.isfinite(), raised))
        return torch.where(shown.isfinite(), torch.maximum(shown, up - margin), times.amin(0))

    return earliest(frames), -earliest(-frames)
