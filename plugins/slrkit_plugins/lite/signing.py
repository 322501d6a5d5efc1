"""A batch of signing in tensors, and its packed form."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from slrkit import Layout

BODY = (
    "nose", "mouth_left", "mouth_right", "left_shoulder", "right_shoulder",
    "left_elbow", "right_elbow", "left_wrist", "right_wrist",
)  # fmt: skip
NOSE, ELBOWS, WRISTS = 0, slice(5, 7), slice(7, 9)
_MIRROR_ORDER = Layout("lite", BODY).mirror_order.tolist()


class Signing(NamedTuple):
    """Lengths are shoulder widths from the neck. Hands come left first.

    The batch and time axes are last, so that arithmetic on a few landmarks is vectorised.

    Attributes:
        body: (2, 9, B, T), x and y of BODY.
        hands: (3, 21, 2, B, T), x, y and z. z is measured from the hand's wrist.
        seen: (2, B, T), from 0 for a hand that is out of sight to 1.
    """

    body: Tensor
    hands: Tensor
    seen: Tensor

    @classmethod
    def unpacked(cls, rows: Tensor) -> Self:
        """Take (B, T, C) rows apart."""
        body, hands, seen = rows.permute(2, 0, 1).contiguous().split([2 * len(BODY), 126, 2])
        return cls(body.unflatten(0, (2, -1)), hands.unflatten(0, (3, 21, 2)), seen)

    def packed(self) -> Tensor:
        """Return (B, T, C) rows."""
        return torch.cat([part.flatten(0, -3) for part in self]).permute(1, 2, 0)

    def mirrored(self) -> Self:
        body = torch.stack([self.body[:, point] for point in _MIRROR_ORDER], 1)
        return type(self)(reflected(body), reflected(self.hands.flip(2)), self.seen.flip(0))

    def where(self, chosen: Tensor, other: Self) -> Self:
        """Keep the `chosen` clips, (B, 1) bool, and take the other's elsewhere."""
        return type(self)(*(torch.where(chosen, *pair) for pair in zip(self, other, strict=True)))


def reflected(points: Tensor) -> Tensor:
    """Negate x, the first entry of the first axis."""
    return torch.cat([-points[:1], points[1:]])
