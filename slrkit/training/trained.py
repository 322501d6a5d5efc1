"""A stream's weights, and how they came about."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from slrkit.features.layouts import Layout
from slrkit.interfaces.stream import Stream
from slrkit.options import Options
from slrkit.records import Arrays, Record


class ViewSpec(Options):
    """The shape and type of one test view, from which a stream builds its network."""

    shape: tuple[int, ...]
    dtype: str
    layout: str = ""
    """The names of the keypoints that it was made from, with spaces between."""

    @classmethod
    def of(cls, view: np.ndarray, layout: Layout | None = None) -> Self:
        points = " ".join(layout.points) if layout else ""
        return cls(shape=view.shape, dtype=view.dtype.name, layout=points)

    def example(self) -> np.ndarray:
        return np.broadcast_to(np.zeros((), self.dtype), self.shape)


class Epoch(Options):
    """One epoch's results. There are no validation figures without validation clips."""

    train_loss: float
    val_loss: float | None = None
    val_top1: float | None = None


class Training(Options):
    """What happened in one stream's training.

    `kept_epoch` counts from 1, and `failures` gives the cause for each clip left out, by id.
    """

    clips: int
    history: list[Epoch]
    kept_epoch: int
    seconds: float
    device: str
    processes: int = 1
    failures: dict[str, str] = {}


@dataclass(frozen=True)
class TrainedStream(Record):
    """What the trained-stream cache holds."""

    weights: Arrays
    view: ViewSpec
    training: Training

    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        values = {"view": self.view.model_dump(), "training": self.training.model_dump()}
        return self.weights, values

    @classmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        return cls(arrays, ViewSpec(**values["view"]), Training(**values["training"]))


def arrays_of(state: Mapping[str, torch.Tensor]) -> Arrays:
    return {name: tensor.cpu().contiguous().numpy() for name, tensor in state.items()}


def restore_network(stream: Stream, num_glosses: int, view: ViewSpec, weights: Arrays) -> nn.Module:
    """Build a stream's network and load its weights strictly."""
    with seeded(0):
        network = stream.build(num_glosses, view.example())
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.eval()


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch inside the block, and give the caller's random state back afterwards."""
    gpus = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        elif device and device.type == "mps":
            torch.mps.manual_seed(seed)
        yield
