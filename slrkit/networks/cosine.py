"""A classifier that keeps one direction for each gloss, so that glosses can be added to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_RIDGE = 0.3
# A new gloss answers its examples this much more strongly than a trained one answers its mean,
# and more so the fewer they are, since new clips will be further off than the examples.
_LEAD, _LEAD_OF_ONE = 0.95, 0.5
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
    def grow(self, examples: Tensor, labels: Tensor) -> None:
        """Learn glosses from (N, D) unit embeddings and their (N,) labels.

        A label is that of a gloss that had no training clip, or one of the next after the last.
        A mean itself, as a direction, would win the clips of similar glosses too. So each new
        direction is the ridge regression that answers 1 to its own examples, and 0 to the other
        examples and to the known glosses' means.
        """
        old, examples = self.means, examples.to(self.means)
        rows, which, counts = labels.to(old.device).unique(return_inverse=True, return_counts=True)
        shares = examples / counts[which, None]
        new = old.new_zeros(len(rows), old.shape[1]).index_add_(0, which, shares)
        ridge = _RIDGE * torch.eye(old.shape[1], device=old.device)
        gram = old.T @ old + shares.T @ examples + ridge
        added = functional.normalize(torch.linalg.solve(gram, new.T).T)
        answers = (functional.normalize(self.directions) * old).sum(1)
        usual = answers[(self.gains == 1) & old.any(1)].median().nan_to_num(1)
        gains = usual * (_LEAD + _LEAD_OF_ONE / counts) / (added * new).sum(1)
        rivalry = ((added @ old.T) / (self.gains * answers).clamp(min=1e-3)).amax(1)
        gains = gains.minimum(_RIVAL_SHARE / rivalry.clamp(min=1e-3))

        def grown(known: Tensor, values: Tensor) -> Tensor:
            return torch.cat([known, values[rows >= len(known)]]).index_copy(0, rows, values)

        # Only the direction counts, but training on from here expects the usual length.
        length = self.directions.norm(dim=1).mean()
        self.directions = nn.Parameter(grown(self.directions, added * length))
        self.means, self.gains = grown(old, functional.normalize(new)), grown(self.gains, gains)
