"""A classifier that keeps one direction for each gloss, so that glosses can be added to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_RIDGE = 1.5
# A new gloss answers its examples' mean this much more strongly than a trained one answers its
# own, and more so the fewer they are, since new clips will be further off than the examples.
_LEAD, _LEAD_OF_ONE = 1.17, 0.22
# But on a known gloss's mean, it gets at most this share of that gloss's logit.
_RIVAL_SHARE = 0.9


class CosineClassifier(nn.Module):
    """(B, D) embeddings to (B, K) logits: the scaled cosine to each gloss's direction.

    A network whose logits all come from such layers gets look-up and new glosses from the core.

    Attributes:
        means: (K, D), the direction of each gloss's mean embedding, which the core notes after
            training.
        gains: (K,), which scale the logits. 1 for a trained gloss.
    """

    means: Tensor
    gains: Tensor

    def __init__(self, width: int, num_glosses: int, *, scale: float = 16.0) -> None:
        super().__init__()
        self.scale = scale
        self.directions = nn.Parameter(torch.empty(num_glosses, width))
        nn.init.uniform_(self.directions, -(width**-0.5), width**-0.5)
        self.register_buffer("means", torch.zeros(num_glosses, width))
        self.register_buffer("gains", torch.ones(num_glosses))

    def forward(self, embeddings: Tensor) -> Tensor:
        unit = functional.normalize(embeddings.float())
        cosines = functional.linear(unit, functional.normalize(self.directions))
        return self.scale * self.gains * cosines

    @torch.no_grad()
    def grow(self, sums: Tensor, counts: Tensor) -> None:
        """Add N glosses, from the (N, D) sums of their (N,) examples' unit embeddings.

        A mean itself, as a direction, would win the clips of similar glosses too. So each new
        direction is the ridge regression that answers 1 to its own mean and 0 to all others.
        """
        old, new = self.means, functional.normalize(sums.to(self.means))
        gram = old.T @ old + new.T @ new + _RIDGE * torch.eye(old.shape[1], device=old.device)
        added = functional.normalize(torch.linalg.solve(gram, new.T).T)
        answers = (functional.normalize(self.directions) * old).sum(1)
        usual = answers[(self.gains == 1) & old.any(1)].median().nan_to_num(1)
        gains = usual * (_LEAD + _LEAD_OF_ONE / counts.to(new)) / (added * new).sum(1)
        rivalry = ((added @ old.T) / (self.gains * answers).clamp(min=1e-3)).amax(1)
        gains = gains.minimum(_RIVAL_SHARE / rivalry.clamp(min=1e-3))
        # Only the direction counts, but training on from here expects the usual length.
        length = self.directions.norm(dim=1).mean()
        self.directions = nn.Parameter(torch.cat([self.directions, added * length]))
        self.means, self.gains = torch.cat([self.means, new]), torch.cat([self.gains, gains])
