"""The Fusion interface: several streams' probabilities become one set."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from slrkit.interfaces.component import Component


class Fusion(Component):
    """Combines streams. The core has already lined their clips and glosses up."""

    def faults(self, streams: Sequence[str], *, has_validation: bool = True) -> list[str]:
        """Describe what stops it from fusing streams of these names.

        Args:
            has_validation: False once a run has found that there are no clips to `fit` on.
        """
        return []

    def fit(self, probs: Mapping[str, np.ndarray], labels: np.ndarray) -> Self:
        """Return a copy whose options hold what it learnt from the validation clips.

        Args:
            probs: (B, K) probabilities by stream name. B is 0 if there are no validation clips.
            labels: (B,) each clip's gloss, as a column of `probs`.
        """
        return self

    @abstractmethod
    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        """Turn (B, K) probabilities by stream name into (B, K) probabilities."""
