"""Several small temporal networks, each of which has to name the sign from its own features."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from slrkit.networks.cosine import CosineClassifier
from slrkit.networks.landmarks import at_times
from slrkit.networks.precision import compute_type, mixed_precision
from slrkit_plugins.lite.augmentation import augmented, random_times
from slrkit_plugins.lite.features import Features
from slrkit_plugins.lite.signing import Signing

View = Literal["shape", "movement", "whole"]

_READS: dict[View, tuple[str, ...]] = {
    "shape": ("shape", "orientation"),
    "movement": ("movement", "orientation"),
    "whole": ("shape", "orientation", "movement"),
}
_FEATURE_DROPOUT, _BLOCK_DROPOUT, _EMBEDDING_DROPOUT = 0.15, 0.1, 0.45
# The share of the sign that is scored. Training cuts its ends too.
_SCORED_SPAN = 0.1, 0.9
# What a gloss's logit loses for needing the clip's mirror image.
_MIRROR_PENALTY = 1.5


class Block(nn.Module):
    """A depthwise convolution over time between two linear layers, beside a residual path."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread, self.gather = nn.Linear(width, width), nn.Linear(width, width)
        self.temporal = nn.Conv2d(width, width, (1, 3), padding=(0, 1), groups=width, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        inner = functional.silu(self.spread(x))[:, None].permute(0, 3, 1, 2)  # (B, D, 1, T)
        change = self.gather(self.norm(self.temporal(inner)).permute(0, 2, 3, 1)[:, 0])
        kept = functional.dropout(torch.ones_like(x[:, :1, :1]), _BLOCK_DROPOUT, self.training)
        return x + change * kept


class Expert(nn.Module):
    """(C, B, T) features to (B, K) logits."""

    def __init__(self, channels: int, num_glosses: int, *, width: int, depth: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Linear(channels, width, bias=False), nn.BatchNorm1d(width), nn.SiLU()
        )
        blocks = (Block(width) for _ in range(depth))
        self.body = nn.Sequential(*blocks, nn.Linear(width, 2 * width), nn.SiLU())
        self.neck = nn.Sequential(nn.BatchNorm1d(4 * width), nn.Dropout(_EMBEDDING_DROPOUT))
        self.classifier = CosineClassifier(4 * width, num_glosses)

    def forward(self, features: Tensor) -> Tensor:
        # Each clip loses the same features in all of its frames.
        ones = torch.ones_like(features[..., :1])
        kept = features * functional.dropout(ones, _FEATURE_DROPOUT, self.training)
        x = self.body(self.stem(kept.flatten(1).T).unflatten(0, features.shape[1:]))  # (B, T, D)
        return self.classifier(self.neck(torch.cat([x.mean(1), x.amax(1)], 1).float()))


class LiteNetwork(nn.Module):
    """(B, rows, C) packed Signing to (B, K) logits, or to each expert's (E, B, K) in training.

    Trained together, one network would lean on whichever cue first tells the few clips apart.
    Apart, each cue has to work alone, and their mean needs them to agree.
    """

    def __init__(
        self,
        example: Tensor,
        num_glosses: int,
        *,
        views: Sequence[View],
        frames: int,
        width: int,
        depth: int,
        augment: bool,
        palm_frame: bool,
    ) -> None:
        super().__init__()
        self.views, self.frames, self.augment = views, frames, augment
        self.features = Features(palm_frame=palm_frame)
        sizes = {name: len(x) for name, x in self.features(Signing.unpacked(example[None])).items()}
        self.experts = nn.ModuleList(
            Expert(sum(sizes[name] for name in _READS[view]), num_glosses, width=width, depth=depth)
            for view in views
        )

    def forward(self, rows: Tensor) -> Tensor:
        with mixed_precision(rows.device, "float32"):
            signing = self.signing(rows)
        if self.training:
            return self._logits(signing)
        # The dominant hand may have been misjudged, so the mirror image gets a say too.
        as_judged, mirrored = (self._logits(one).mean(0) for one in (signing, signing.mirrored()))
        return torch.stack([as_judged, mirrored - _MIRROR_PENALTY]).logsumexp(0)

    def signing(self, rows: Tensor) -> Signing:
        """Resample the rows to the network's frames, and augment them in training."""
        clips, last = rows.shape[0], rows.shape[1] - 1
        if self.training and self.augment:
            times = random_times(clips, self.frames, rows)
            return augmented(Signing.unpacked(at_times(rows, times * last)))
        times = torch.linspace(*_SCORED_SPAN, self.frames, device=rows.device).expand(clips, -1)
        return Signing.unpacked(at_times(rows, times * last))

    def _logits(self, signing: Signing) -> Tensor:
        device = signing.seen.device
        with mixed_precision(device, "float32"):
            features = self.features(signing)
        features = {name: values.to(compute_type(device)) for name, values in features.items()}
        inputs = (torch.cat([features[name] for name in _READS[view]]) for view in self.views)
        return torch.stack(
            [expert(x) for expert, x in zip(self.experts, inputs, strict=True)]
        ).float()
