"""What the networks see of each frame: the hands' shapes, and where and how the hands move."""

import torch
from torch import Tensor, nn

from slrkit_plugins.lite.signing import NOSE, Signing, reflected

# The wrist and the finger tips are every fourth point of a hand, and the knuckles follow them.
_TIPS, _KNUCKLES = slice(0, 21, 4), slice(5, 21, 4)
_WRIST, _INDEX_KNUCKLE, _INDEX_TIP, _MIDDLE_KNUCKLE, _LITTLE_KNUCKLE = 0, 5, 8, 9, 17
# Places from the forehead to the waist, in shoulder widths from the nose.
_PLACES_X = -0.75, -0.4, -0.18, 0, 0.18, 0.45
_PLACES_Y = -0.45, -0.2, 0, 0.2, 0.4, 0.65, 0.95, 1.3


class Features(nn.Module):
    """Signing to (C, B, T) features of `shape`, `orientation` and `movement`, each of about size 1.

    A hand that is out of sight gives zeros.

    Args:
        palm_frame: The shape includes the joints in the palm's own axes, and their change.
    """

    places_x: Tensor
    places_y: Tensor
    pairs: Tensor

    def __init__(self, *, palm_frame: bool) -> None:
        super().__init__()
        self.palm_frame = palm_frame
        for name, values in (("places_x", _PLACES_X), ("places_y", _PLACES_Y)):
            self.register_buffer(name, torch.tensor(values).view(-1, 1, 1, 1, 1), persistent=False)
        points = torch.tensor([0, 2, 4, 5, 6, 8, 10, 12, 14, 16, 17, 18, 20])
        self.register_buffer("pairs", torch.combinations(points).T, persistent=False)

    def forward(self, signing: Signing) -> dict[str, Tensor]:
        local = _local(signing.hands)
        axes = _palm_axes(local) * 2
        fingers = local[:, 1:].unflatten(1, (5, 4))
        bones = _unit(torch.cat([fingers[:, :, :1], fingers.diff(dim=2)], 2)) * 2
        first, second = (local.index_select(1, points) for points in self.pairs)
        distances = (_length(first - second) - 0.8) * 2.5
        shape = [bones, distances]
        if self.palm_frame:
            joints = (axes[:, :, None] * local[None, :, 2::2]).sum(1)
            shape += [joints, _change(joints) * 2.5]
        return {
            "shape": _joined(shape, signing.seen),
            "orientation": _joined([axes, _change(axes)], signing.seen),
            "movement": self._movement(signing),
        }

    def _movement(self, signing: Signing) -> Tensor:
        body, hands, seen = signing
        from_nose = hands[:2] - body[:, NOSE, None, None]
        tips, step = from_nose[:, _TIPS], _change(hands[:2, _MIDDLE_KNUCKLE])
        speed = _length(step)
        heading = torch.cat([step, speed[None]]) * (2 / (speed + 0.04))
        # A soft map of where each index tip and palm is: one sign's place has little to do with
        # the next place along.
        x, y = from_nose[:, _INDEX_TIP : _MIDDLE_KNUCKLE + 1]
        across, down = (
            _bump(at - places) for at, places in ((x, self.places_x), (y, self.places_y))
        )
        each = [torch.ones_like(seen), tips * 2, _change(hands[:2, _TIPS]) * 10, heading]
        left, right = tips.unbind(2)
        touching = (-4 * _length(right[:, :, None] - left[:, None])).exp() * 4
        return torch.cat(
            [
                _joined([*each, across[:, None] * down * 4], seen),
                _joined([(right - left) * 2, touching], seen[0] * seen[1]),
                body.flatten(0, 1) * 1.5,
            ]
        )


def _local(hands: Tensor) -> Tensor:
    """Measure each hand from its wrist in palm lengths, with the left one made a right one."""
    left, right = (hands - hands[:, _WRIST, None]).unbind(2)
    local = torch.stack([reflected(left), right], 2)
    return local * (local[:, _KNUCKLES].square().sum(0).mean(0) + 1e-4).rsqrt()


def _palm_axes(local: Tensor) -> Tensor:
    """Return (3, 3, ...) unit vectors: along the palm, out of it and across it."""
    index, little = local[:, _INDEX_KNUCKLE], local[:, _LITTLE_KNUCKLE]
    along = _unit(index + local[:, _MIDDLE_KNUCKLE] + little)
    out = _unit(torch.linalg.cross(index, little, dim=0))
    return torch.stack([along, out, torch.linalg.cross(along, out, dim=0)])


def _joined(parts: list[Tensor], seen: Tensor) -> Tensor:
    """Stack the parts' values as (C, B, T), scaled by `seen`, which has their last axes."""
    return (torch.cat([part.reshape(-1, *seen.shape) for part in parts]) * seen).flatten(0, -3)


def _change(values: Tensor) -> Tensor:
    padded = torch.cat([values[..., :1], values, values[..., -1:]], -1)
    return padded[..., 2:] - padded[..., :-2]


def _bump(offsets: Tensor) -> Tensor:
    # The floor keeps products of these clear of denormal numbers, which are slow.
    return (offsets.square() / -0.08).clamp(min=-20).exp()


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(0) + 1e-6).sqrt()


def _unit(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)
