"""Finds the weights in a saved model that a recipe's streams can train on from."""

from collections.abc import Mapping
from pathlib import Path

from slrkit.errors import InputError
from slrkit.interfaces.stream import Stream
from slrkit.model_folder import find_model, read_manifest, read_weights
from slrkit.recipes.parts import Part
from slrkit.training.trained import seeded
from slrkit.training.warm_start import WarmStart


def warm_starts(model: Path, streams: Mapping[str, Part[Stream]]) -> dict[str, WarmStart]:
    """Match streams by name, or raise InputError if the model lacks one or it doesn't fit."""
    folder = find_model(model)
    manifest, origin = read_manifest(folder), model.resolve().name
    starts = {}
    for name, part in streams.items():
        if manifest.recipe["streams"].get(name, {}).get("use") != part.use:
            raise InputError(
                f"{model} has no {part.use} stream named {name!r} to train on from. Use its own "
                "recipe: recipe.yaml in its run folder."
            )
        starts[name] = WarmStart(origin, read_weights(folder, name), manifest.glosses)
        view, glosses = manifest.views[name], manifest.glosses
        with seeded(0):
            network = part.component.build(len(glosses), view.example())
        starts[name].load(network, part.component, view, glosses)
    return starts
