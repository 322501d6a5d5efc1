"""Takes what enters a network's classifiers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from slrkit.interfaces.stream import Stream
from slrkit.networks.cosine import CosineClassifier
from slrkit.training.examples import Examples
from slrkit.training.scoring import run_views

_CLIPS_OF_A_MEAN = 16


def cosine_layers(network: nn.Module) -> list[CosineClassifier]:
    return [layer for layer in network.modules() if isinstance(layer, CosineClassifier)]


def embeddings(
    network: nn.Module,
    layers: Sequence[nn.Module],
    views: Iterable[np.ndarray],
    *,
    augment: bool = False,
) -> list[np.ndarray]:
    """Return (B, D) unit vectors for each of the network's given layers.

    With `augment`, the outermost module alone is in training mode, so a network that augments its
    own input does that, with no dropout and no change to its batch norm.
    """
    inputs = _InputsOf(network, layers, augment)
    return np.hsplit(run_views(inputs, views), np.cumsum(inputs.widths)[:-1])


def note_means(network: nn.Module, stream: Stream, train: Examples) -> None:
    """Tell a trained network's cosine classifiers where each gloss's clips lie."""
    if not (layers := cosine_layers(network)):
        return
    taken: Counter[int] = Counter()
    places = []
    for place, label in enumerate(train.labels):
        taken[label] += 1
        places += [place] * (taken[label] <= _CLIPS_OF_A_MEAN)
    found = embeddings(network, layers, (stream.test_view(train[place]) for place in places))
    for layer, vectors in zip(layers, found, strict=True):
        sums = np.zeros(layer.means.shape, np.float32)
        np.add.at(sums, train.labels[places], vectors)
        layer.means.copy_(functional.normalize(torch.from_numpy(sums)))


class _InputsOf(nn.Module):
    def __init__(self, network: nn.Module, layers: Sequence[nn.Module], augment: bool) -> None:
        super().__init__()
        self.network, self.layers, self.augment = network, layers, augment
        self.widths: list[int] = []

    def forward(self, views: Tensor) -> Tensor:
        seen: dict[nn.Module, Tensor] = {}

        def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            # Later passes are on altered copies. An embedding for each step counts as their mean.
            steps = inputs[0].float().reshape(len(views), -1, inputs[0].shape[-1])
            seen.setdefault(layer, functional.normalize(steps.mean(1)))

        with ExitStack() as hooks:
            for layer in self.layers:
                hooks.enter_context(layer.register_forward_pre_hook(note))
            self.network.training = self.augment
            hooks.callback(self.network.eval)
            self.network(views)
        self.widths = [seen[layer].shape[1] for layer in self.layers]
        return torch.cat([seen[layer] for layer in self.layers], 1)
