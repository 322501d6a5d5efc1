"""Starts a stream's training from a saved model's weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import xxhash
from torch import nn

from slrkit.digests import digest
from slrkit.errors import InputError
from slrkit.interfaces.stream import Stream
from slrkit.records import Arrays
from slrkit.training.trained import ViewSpec, seeded


@dataclass(frozen=True)
class WarmStart:
    """One stream's saved weights, and the glosses that they were trained for.

    Attributes:
        origin: Names the model, for messages and the report.
    """

    origin: str
    weights: Arrays
    glosses: Sequence[str]

    @cached_property
    def digest(self) -> str:
        arrays = {name: xxhash.xxh3_128_hexdigest(a.tobytes()) for name, a in self.weights.items()}
        return digest(arrays, self.glosses)

    def load(
        self, network: nn.Module, stream: Stream, view: ViewSpec, glosses: Sequence[str]
    ) -> None:
        """Load every tensor. Along an axis of glosses, those new to the model stay untrained."""
        with seeded(0):
            larger = stream.build(len(glosses) + 1, view.example()).state_dict()
        places = {g.casefold(): place for place, g in enumerate(self.glosses)}
        places |= {g: place for place, g in enumerate(self.glosses)}
        found = (places.get(gloss, places.get(gloss.casefold())) for gloss in glosses)
        shared = [(new, old) for new, old in enumerate(found) if old is not None]
        new, old = torch.tensor(shared, dtype=torch.long).reshape(-1, 2).T
        state = {name: torch.tensor(array) for name, array in self.weights.items()}
        try:
            for name, fresh in network.state_dict().items():
                for axis in range(fresh.ndim):
                    if fresh.shape[axis] != larger[name].shape[axis]:
                        rows = state[name].index_select(axis, old)
                        state[name] = fresh.index_copy(axis, new, rows)
            network.load_state_dict(state)
        except (KeyError, IndexError, RuntimeError) as error:
            raise InputError(
                f"the weights of {self.origin} don't fit this recipe's network. Train on with the "
                "model's own recipe: recipe.yaml in its run folder."
            ) from error
