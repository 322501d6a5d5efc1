"""A classifier that keeps one direction for each gloss, so that glosses can be added to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class CosineClassifier(nn.Module):
    """(B, D) embeddings to (B, K) logits: the scaled cosine to each gloss's direction.

    A network whose logits all come from such layers gets look-up and new glosses from the core.
    """

    def __init__(self, width: int, num_glosses: int, *, scale: float = 16.0) -> None:
        super().__init__()
        self.scale = scale
        self.directions = nn.Parameter(torch.empty(num_glosses, width))
        nn.init.uniform_(self.directions, -(width**-0.5), width**-0.5)

    def forward(self, embeddings: Tensor) -> Tensor:
        unit = functional.normalize(embeddings.float(), dim=-1)
        return self.scale * functional.linear(unit, functional.normalize(self.directions, dim=-1))
