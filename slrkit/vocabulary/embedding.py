"""Embeds clips as a model's classifiers see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from slrkit.cache import Cache
from slrkit.clips import Clip
from slrkit.extraction.plan import Plan
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.model import Model
from slrkit.networks.cosine import CosineClassifier
from slrkit.training.examples import Examples
from slrkit.training.scoring import run_views

Layers = dict[str, list[nn.Module]]


@dataclass(frozen=True)
class Embedded:
    """Unit vectors for the clips that every stream could use.

    Attributes:
        vectors: For each classifier layer, (B, D) in the order of `clips`.
        failures: Why the other clips have none, by clip id.
    """

    clips: list[Clip]
    vectors: dict[nn.Module, np.ndarray]
    failures: dict[str, str]

    def joined(self) -> np.ndarray:
        """Return one (B, D) unit vector a clip, to which each layer contributes alike."""
        return np.hstack(list(self.vectors.values())) / np.sqrt(len(self.vectors))


def cosine_layers(network: nn.Module) -> list[nn.Module]:
    return [layer for layer in network.modules() if isinstance(layer, CosineClassifier)]


def classifier_layers(model: Model) -> Layers:
    """Find each stream's cosine classifiers, or else the linear layer that gives its logits."""
    layers = {}
    for name, network in model.networks.items():
        linear: list[nn.Module] = [
            layer
            for layer in network.modules()
            if isinstance(layer, nn.Linear) and layer.out_features == len(model.glosses)
        ]
        if found := cosine_layers(network) or linear[-1:]:
            layers[name] = found
    return layers


def embed(model: Model, layers: Layers, clips: Sequence[Clip], workers: int | None) -> Embedded:
    """Extract the clips' features through the cache, and take what enters the layers."""
    device = next(next(iter(model.networks.values())).parameters()).device
    store = FeatureStore(
        Plan(model.recipe.features, model.recipe.header.video, str(device)), clips, Cache()
    )
    store.fill(clips, Workers(workers))
    failures = dict(store.failures)
    by_clip: dict[nn.Module, dict[str, np.ndarray]] = {}
    for name, wanted in layers.items():
        stream = model.recipe.streams[name].component
        examples = Examples(stream, store.usable(clips), store, model.glosses)
        failures |= examples.failures
        for layer in wanted if len(examples) else ():
            views = (stream.test_view(examples[place]) for place in range(len(examples)))
            rows = run_views(_InputOf(model.networks[name], layer), views)
            by_clip[layer] = {c.id: row for c, row in zip(examples.clips, rows, strict=True)}
    kept = [clip for clip in clips if clip.id not in failures]
    vectors = {layer: np.array([rows[c.id] for c in kept]) for layer, rows in by_clip.items()}
    return Embedded(kept, vectors, failures)


class _InputOf(nn.Module):
    def __init__(self, network: nn.Module, layer: nn.Module) -> None:
        super().__init__()
        self.network, self.layer = network, layer

    def forward(self, views: Tensor) -> Tensor:
        seen: list[Tensor] = []
        with self.layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            self.network(views)
        # Later passes are on altered copies. An embedding for each step counts as their mean.
        steps = seen[0].float().reshape(len(views), -1, seen[0].shape[-1])
        return functional.normalize(steps.mean(1), dim=1)
