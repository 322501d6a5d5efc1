"""A classifier that keeps one direction for each gloss, so that glosses can be added to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# What is left of a gloss's mean after each further clip.
_MEMORY = 0.95
# More lets a new gloss win more of its own clips, and more of its neighbours'.
_RIDGE = 0.7


class CosineClassifier(nn.Module):
    """(B, D) embeddings to (B, K) logits: the scaled cosine to each gloss's direction.

    A network whose logits all come from such layers gets look-up and new glosses from the core.

    Attributes:
        means: (K, D), along the mean of the latest training embeddings that each gloss won.
    """

    means: Tensor

    def __init__(self, width: int, num_glosses: int, *, scale: float = 16.0) -> None:
        super().__init__()
        self.scale = scale
        self.directions = nn.Parameter(torch.empty(num_glosses, width))
        nn.init.uniform_(self.directions, -(width**-0.5), width**-0.5)
        self.register_buffer("means", torch.zeros(num_glosses, width))

    def forward(self, embeddings: Tensor) -> Tensor:
        unit = functional.normalize(embeddings.float())
        cosines = functional.linear(unit, functional.normalize(self.directions))
        if self.training:
            winners = cosines.argmax(1)
            self.means.index_copy_(0, winners, self.means[winners] * _MEMORY)
            self.means.index_add_(0, winners, unit.detach())
        return self.scale * cosines

    @torch.no_grad()
    def grow(self, means: Tensor) -> None:
        """Add a gloss for each (D,) mean embedding, leaving the other directions as they are.

        The mean itself, as a direction, would win the clips of similar glosses too. So each new
        direction is the ridge regression that answers 1 to its own mean and 0 to all others.
        """
        known = len(self.directions)
        self.means = torch.cat([self.means, means.to(self.means)])
        unit = functional.normalize(self.means)
        gram = unit.T @ unit + _RIDGE * torch.eye(unit.shape[1], device=unit.device)
        added = functional.normalize(torch.linalg.solve(gram, unit[known:].T).T)
        # Only the direction counts, but training on from here expects the usual length.
        length = self.directions.norm(dim=1).mean()
        self.directions = nn.Parameter(torch.cat([self.directions, added * length]))
