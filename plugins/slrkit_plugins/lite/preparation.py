"""Turns raw landmarks of any length into a fixed number of rows of right-dominant signing."""

import torch
from torch import Tensor

from slrkit.features.layouts import HAND_JOINTS, LEFT_HAND, RIGHT_HAND
from slrkit.networks.landmarks import Landmarks, at_times, filled, sign_span
from slrkit_plugins.lite.signing import BODY, WRISTS, Signing

ROWS = 48
_PALM = HAND_JOINTS.index("middle_finger_mcp")
# In frames: the gap in a hand that counts as seen, to each side, and the margin around the sign.
_BRIDGED, _MARGIN = 3, 4
# In shoulder widths below the neck: where the nose usually is.
_NOSE_Y = -0.55
# Most people are right-handed, so the left hand has to be clearly the busier.
_LEFT_LEAD = 1.15


def prepared(landmarks: Landmarks, *, mirror_left: bool = True, trim: bool = True) -> Tensor:
    """Return (ROWS, C) packed Signing."""
    centred = landmarks.body_centred()
    hands = torch.stack([centred.select(LEFT_HAND), centred.select(RIGHT_HAND)], 1)  # (T, 2, 21, 3)
    body = _body(centred, hands)
    # A lost hand keeps its shape and moves with its arm.
    arms = torch.cat([body[:, WRISTS, None], torch.zeros_like(hands[:, :, :1, 2:])], 3)
    depths = hands[:, :, :1] * torch.tensor([0, 0, 1])
    whole, distance = filled(_all_or_nothing((hands - arms - depths).flatten(2)))
    hands = whole.unflatten(2, (21, 3)) + arms
    seen = (distance <= _BRIDGED).float()
    signing = Signing(body.permute(2, 1, 0), hands.permute(3, 2, 1, 0), seen.T)
    rows = Signing(*(part.unsqueeze(-2) for part in signing)).packed()
    heights = torch.where(distance == 0, hands[:, :, _PALM, 1], torch.nan)
    first, last = sign_span(heights, margin=_MARGIN if trim else torch.inf)
    signing = Signing.unpacked(at_times(rows, first + (last - first) * _steps()))
    if mirror_left:
        signing = signing.mirrored().where(_is_left_dominant(signing), signing)
    return signing.packed()[0]


def _steps() -> Tensor:
    return torch.arange(ROWS)[None] / (ROWS - 1)


def _body(centred: Landmarks, hands: Tensor) -> Tensor:
    """Return (T, 9, 2) without gaps. What a source lacks is taken from the nearest that it has."""
    body = centred.select(BODY)[..., :2]
    if centred.layout.lacks(BODY[WRISTS]):
        body = torch.cat([body[:, : WRISTS.start], hands[:, :, 0, :2]], 1)
    body, distance = filled(body)
    usual = torch.tensor([[0, _NOSE_Y]] * 3 + [[0.5, 0], [-0.5, 0]] + [[0.6, 1], [-0.6, 1]] * 2)
    return torch.where(distance.isinf()[..., None], usual, body)


def _all_or_nothing(groups: Tensor) -> Tensor:
    return groups + groups.sum(2, keepdim=True) * 0


def _is_left_dominant(signing: Signing) -> Tensor:
    """Compare how much each hand moves while it is up. Returns (B, 1) bool."""
    points = signing.hands[:2]
    speeds = points.diff(dim=-1).square().sum(0).sqrt().mean(0)
    height = (1.4 - points[1, _PALM]).clamp(min=0) * signing.seen
    left, right = (height[..., 1:] * (speeds + 0.02)).sum(-1, keepdim=True)
    return left > _LEFT_LEAD * right
