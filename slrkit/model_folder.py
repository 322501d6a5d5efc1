"""The model folder: `model.json` and one safetensors file for each stream."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import safetensors.numpy
from pydantic import Field
from safetensors import SafetensorError

from slrkit.errors import InputError
from slrkit.model_json import MODEL_JSON, read_model_json
from slrkit.model_json import find_model as find_model
from slrkit.options import Options
from slrkit.records import Arrays
from slrkit.storage import write_file
from slrkit.training.trained import ViewSpec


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


def read_weights(folder: Path, stream: str) -> Arrays:
    path = folder / f"{stream}.safetensors"
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged. Copy the whole model folder.") from error
