"""Embeds clips as a model's classifiers see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from torch import nn

from slrkit.clips import Clip
from slrkit.interfaces.stream import Stream
from slrkit.model import Model
from slrkit.training.embeddings import cosine_layers, embeddings
from slrkit.training.examples import Examples
from slrkit.training.trained import seeded

Layers = Mapping[str, Sequence[nn.Module]]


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


def classifier_layers(model: Model) -> Layers:
    """Find each stream's cosine classifiers, or else the linear layer that gives its logits."""
    layers: dict[str, Sequence[nn.Module]] = {}
    for name, network in model.networks.items():
        linear: list[nn.Module] = [
            layer
            for layer in network.modules()
            if isinstance(layer, nn.Linear) and layer.out_features == len(model.glosses)
        ]
        if found := cosine_layers(network) or linear[-1:]:
            layers[name] = found
    return layers


def embed(
    model: Model, layers: Layers, clips: Sequence[Clip], workers: int | None, *, copies: int = 0
) -> Embedded:
    """Extract the clips' features through the cache, and take what enters the layers.

    With `copies`, a clip's vector is the mean over so many augmented copies of it.
    """
    stores, failures = model.inputs.cached(clips, workers)
    by_clip: dict[nn.Module, dict[str, np.ndarray]] = {}
    for (name, wanted), (store, usable) in product(layers.items(), stores):
        stream = model.recipe.streams[name].component
        examples = Examples(stream, usable, store, model.glosses)
        failures |= examples.failures
        if len(examples):
            ids = [clip.id for clip in examples.clips]
            found = _vectors(model.networks[name], wanted, stream, examples, copies)
            for layer, rows in zip(wanted, found, strict=True):
                by_clip.setdefault(layer, {}).update(zip(ids, rows, strict=True))
    kept = [clip for clip in clips if clip.id not in failures]
    vectors = {layer: np.array([rows[c.id] for c in kept]) for layer, rows in by_clip.items()}
    return Embedded(kept, vectors, failures)


def _vectors(
    network: nn.Module, layers: Sequence[nn.Module], stream: Stream, examples: Examples, copies: int
) -> list[np.ndarray]:
    prepared = (examples[place] for place in range(len(examples)))
    if not copies:
        return embeddings(network, layers, map(stream.test_view, prepared))
    rng = np.random.default_rng(0)
    views = (stream.train_view(one, rng) for one in prepared for _ in range(copies))
    with seeded(0, next(network.parameters()).device):
        found = embeddings(network, layers, views, augment=True)
    sums = [rows.reshape(len(examples), copies, -1).sum(1) for rows in found]
    return [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in sums]
