"""Random changes of timing, framing and articulation, made on a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional

from slrkit_plugins.lite.signing import ELBOWS, WRISTS, Signing

# Deviations of the logarithm of the pace, of a bone in its own lengths, of a hand's place in
# shoulder widths, and of its angle in radians.
_PACE, _BONE, _SHIFT, _ELBOW_SHIFT, _TURN, _DRIFT = 0.25, 0.1, 0.05, 0.06, 0.16, 0.1
# The most that is cut from each end of the sign, and that a hand or the picture is stretched.
_CUT, _HAND_STRETCH, _STRETCH = 0.33, 0.12, 0.25
_MIRRORED_SHARE = 0.1


def random_times(clips: int, frames: int, like: Tensor) -> Tensor:
    """Return (B, T) rising times, as shares of the sign, cut short and unevenly paced."""
    paces = _smooth(_normal(like, _PACE, 1, clips, 5), frames - 1)[0].exp()
    times = functional.pad(paces.cumsum(1), (1, 0)) / paces.sum(1, keepdim=True)
    early, late = _CUT * (0.35 + _uniform(like, 0.65, 2, clips, 1))
    return early + times * (1 - early - late)


def augmented(signing: Signing) -> Signing:
    body, hands, seen = signing
    clips = seen.shape[1]
    shifts = _normal(seen, _SHIFT, 2, 1, clips, 1) + _normal(seen, _SHIFT / 2, 2, 2, clips, 1)
    elbows = body[:, ELBOWS] + shifts / 2 + _normal(seen, _ELBOW_SHIFT, 2, 2, clips, 1)
    body = torch.cat([body[:, : ELBOWS.start], elbows, body[:, WRISTS] + shifts], 1)
    shapes = _turned(_reshaped(hands))
    places = shapes[:2] + (hands[:2, 0] + shifts)[:, None]
    view = _uniform(seen, _STRETCH, 2, 2, clips, 1)
    view.diagonal().add_(1)
    hands = torch.cat([_transformed(places, view), shapes[2:]])
    changed = Signing(_transformed(body, view), hands, seen)
    return changed.mirrored().where(torch.rand_like(seen[0, :, :1]) < _MIRRORED_SHARE, changed)


def _reshaped(hands: Tensor) -> Tensor:
    """Bend and stretch each bone a little, the same in every frame. The wrist goes to 0."""
    fingers = (hands[:, 1:] - hands[:, :1]).unflatten(1, (5, 4))
    lengths = torch.cat([fingers[:, :, :1], fingers.diff(dim=2)], 2).square().sum(0).sqrt()
    changes = lengths * _normal(hands, _BONE, *fingers.shape[:-1], 1)
    for joint in range(1, 4):
        changes[:, :, joint] += changes[:, :, joint - 1]
    return torch.cat([torch.zeros_like(hands[:, :1]), (fingers + changes).flatten(1, 2)], 1)


def _turned(shapes: Tensor) -> Tensor:
    """Rotate each hand about its wrist, by an angle that drifts, and stretch it along each axis."""
    clips, frames = shapes.shape[-2:]
    drift = _smooth(_normal(shapes, _DRIFT, 6, clips, 3), frames).unflatten(0, (3, 2))
    rotation = rotations((drift + _normal(shapes, _TURN, 3, 2, clips, 1)) / 2)
    return _transformed(shapes, rotation * (1 + _uniform(shapes, _HAND_STRETCH, 3, 1, 2, clips, 1)))


def rotations(vectors: Tensor) -> Tensor:
    """Return the (3, 3, ...) rotations of the quaternions (1, x, y, z), from (3, ...) vectors."""
    x, y, z = vectors
    rows = [
        [1 + x * x - y * y - z * z, 2 * (x * y - z), 2 * (x * z + y)],
        [2 * (x * y + z), 1 - x * x + y * y - z * z, 2 * (y * z - x)],
        [2 * (x * z - y), 2 * (y * z + x), 1 - x * x - y * y + z * z],
    ]
    return torch.stack([torch.stack(row) for row in rows]) / (1 + vectors.square().sum(0))


def _transformed(points: Tensor, matrix: Tensor) -> Tensor:
    """Multiply (C, ...) points by (C, C, ...) matrices, whose last axes broadcast."""
    columns = matrix[:, :, *[None] * (points.ndim + 1 - matrix.ndim)]
    result = columns[:, 0] * points[0]
    for axis in range(1, len(points)):
        result.addcmul_(columns[:, axis], points[axis])
    return result


def _smooth(knots: Tensor, length: int) -> Tensor:
    return functional.interpolate(knots, length, mode="linear", align_corners=True)


def _normal(like: Tensor, deviation: float, *shape: int) -> Tensor:
    return like.new_empty(shape).normal_(0, deviation)


def _uniform(like: Tensor, reach: float, *shape: int) -> Tensor:
    return like.new_empty(shape).uniform_(-reach, reach)
