"""The model folder: `model.json` and one safetensors file for each stream."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import safetensors.numpy
from pydantic import Field
from safetensors import SafetensorError
from torch import nn

from slrkit.errors import InputError
from slrkit.interfaces.stream import Stream
from slrkit.model_json import MODEL_JSON, read_model_json, reading_recipe
from slrkit.options import Options
from slrkit.recipes.recipe import Recipe
from slrkit.records import Arrays
from slrkit.storage import write_file
from slrkit.training.trained import ViewSpec, restore_network


class Manifest(Options):
    """Everything but the weights that prediction needs."""

    format: Literal[1] = 1
    glosses: tuple[str, ...] = Field(min_length=1)
    """In class order."""
    recipe: dict[str, Any]
    """Resolved, with the keypoint source and the fitted fusion."""
    views: dict[str, ViewSpec]
    temperature: float = Field(gt=0)
    """Calibrates the fused scores. It was fitted on the validation clips."""
    versions: dict[str, str]
    """Of the plug-ins that made it."""
    caveat: str = ""
    """Says that the data was synthetic or the preset reduced."""
    data_fingerprint: str = ""
    """Of its training and validation clips, so that `evaluate` knows that set again."""
    seen_clips: str = ""
    """A digest of each training and validation clip, with spaces between."""


def write_model(folder: Path, manifest: Manifest, weights: Mapping[str, Arrays]) -> None:
    """Write the manifest last, so that a folder that has one is complete."""
    (folder / MODEL_JSON).unlink(missing_ok=True)
    for name, arrays in weights.items():
        write_file(folder / f"{name}.safetensors", safetensors.numpy.save(arrays))
    write_file(folder / MODEL_JSON, manifest.model_dump_json(indent=2) + "\n")


def remove_model(folder: Path) -> None:
    """Delete the files that `write_model` writes."""
    for path in [folder / MODEL_JSON, *folder.glob("*.safetensors")]:
        path.unlink(missing_ok=True)


def read_manifest(folder: Path) -> Manifest:
    return read_model_json(folder, Manifest)


def read_recipe(folder: Path, manifest: Manifest) -> Recipe:
    with reading_recipe(folder):
        return Recipe.from_document(manifest.recipe)


def read_network(folder: Path, manifest: Manifest, name: str, stream: Stream) -> nn.Module:
    """Build the network of the stream `name` on the CPU, with its weights."""
    weights = read_weights(folder, name)
    try:
        return restore_network(stream, len(manifest.glosses), manifest.views[name], weights)
    except (KeyError, RuntimeError) as error:
        raise InputError(
            f"{folder}: the weights of {name!r} don't fit the stream that model.json describes. "
            "The folder was edited, or the plug-in has changed."
        ) from error


def read_weights(folder: Path, stream: str) -> Arrays:
    path = folder / f"{stream}.safetensors"
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged. Copy the whole model folder.") from error
