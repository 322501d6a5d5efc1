"""The Stream interface: features become an array, and a network turns that into logits."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from slrkit.features.base import Feature
from slrkit.interfaces.component import Consumer

if TYPE_CHECKING:
    from torch import Tensor, nn, optim

    from slrkit.features.keypoints import Keypoints

Precision = Literal["auto", "float32"]


@dataclass(frozen=True)
class Optimisation:
    """How a network's weights are updated.

    Attributes:
        schedule: Stepped after every update.
        plateau: Stepped after every epoch, with the validation loss.
    """

    optimizer: optim.Optimizer
    schedule: optim.lr_scheduler.LRScheduler | None = None
    plateau: optim.lr_scheduler.ReduceLROnPlateau | None = None


class Stream(Consumer):
    """One classifier. Implement `prepare` and `build`; the core trains, stores and runs it.

    A clip goes through `prepare` once, then through `train_view` or `test_view` each time that it
    is used. Views are stacked into the batch that the network receives.
    """

    reads: ClassVar[type[Feature] | tuple[type[Feature], ...]] = Feature
    capturable: ClassVar[bool] = False
    """The network and the loss run the same tensor operations on every batch of one shape, with
    no branch on a tensor's value, so a GPU may record the step once and replay it."""
    threaded: ClassVar[bool] = True
    """The network is large enough to train faster on several CPU threads."""

    feature: str = "keypoints"
    """The recipe's feature that it reads."""
    epochs: int = Field(50, ge=0, le=100_000)
    batch_size: int = Field(32, ge=1, le=65_536)
    """The most clips in one update."""
    learning_rate: float = Field(1e-3, gt=0)
    weight_decay: float = Field(1e-2, ge=0)
    keep: Literal["best", "last"] = "best"
    """The epoch whose weights are kept: the best on the validation clips, or the last."""
    precision: Precision = "float32"
    """`auto` trains in bfloat16 on a GPU or CPU that has it."""

    def inputs(self) -> Mapping[str, type[Feature] | tuple[type[Feature], ...]]:
        return {self.feature: self.reads}

    def files(self) -> Sequence[Path]:
        """List the user's files that training reads, so that the cache follows them."""
        return ()

    def epochs_for(self, num_clips: int) -> int:
        """Say how many epochs to train for on so many clips."""
        return self.epochs

    def origin(self) -> str:
        """Name the weights that training starts from, for the run's report."""
        return "scratch"

    @abstractmethod
    def prepare(self, features: Mapping[str, Any]) -> Any:
        """Turn one clip's `inputs` into what the views need. It involves no randomness."""

    def train_view(self, prepared: Any, rng: np.random.Generator) -> np.ndarray:
        """Return an augmented network input, of one shape for all clips. Draw only from `rng`."""
        return self.test_view(prepared)

    def test_view(self, prepared: Any) -> np.ndarray:
        """Return the network input for scoring. Its shape may differ between clips."""
        return prepared

    def picture(self, view: np.ndarray, *, training: bool) -> np.ndarray | Keypoints:
        """Say what `slrkit preview` draws of a view, if the view's own shape doesn't tell.

        It knows frames, flow, images and (T, V, 2) `points`. Draw only from torch's generator.
        """
        return view

    def least_frames(self) -> int | None:
        """If test views vary in length, their first axis, say how short one can be."""
        return None

    @abstractmethod
    def build(self, num_glosses: int, example: np.ndarray) -> nn.Module:
        """Make the untrained network: a batch of views in, (B, K) logits out.

        `example` has the shape and type of one test view; its values mean nothing. Download
        nothing here, because loading a saved model calls this too.
        """

    def initialise(self, network: nn.Module) -> None:
        """Load pretrained weights before training."""

    def loss(self, output: Tensor, labels: Tensor) -> Tensor:
        """Return the mean loss of what the network gave in training mode."""
        from torch.nn import functional

        return functional.cross_entropy(output, labels)

    def optimisation(self, network: nn.Module, steps: int) -> Optimisation:
        """Set up the `steps` updates of the whole training: AdamW with one cycle, by default."""
        from torch import optim

        optimizer = optim.AdamW(network.parameters(), weight_decay=self.weight_decay)
        cycle = optim.lr_scheduler.OneCycleLR(optimizer, self.learning_rate, max(steps, 4))
        return Optimisation(optimizer, schedule=cycle)
