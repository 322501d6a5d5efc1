"""The model folder: `model.json` and one safetensors file for each stream."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import safetensors.numpy
from pydantic import Field
from safetensors import SafetensorError

from slrkit.errors import InputError, RecipeError
from slrkit.interfaces.component import Options
from slrkit.recipes.validation import validated
from slrkit.records import Arrays
from slrkit.storage import write_file
from slrkit.training.trained import ViewSpec

MODEL_FORMAT = 1
_MANIFEST = "model.json"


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


def write_model(folder: Path, manifest: Manifest, weights: Mapping[str, Arrays]) -> None:
    """Write the manifest last, so that a folder that has one is complete."""
    (folder / _MANIFEST).unlink(missing_ok=True)
    for name, arrays in weights.items():
        write_file(folder / f"{name}.safetensors", safetensors.numpy.save(arrays))
    write_file(folder / _MANIFEST, manifest.model_dump_json(indent=2) + "\n")


def remove_model(folder: Path) -> None:
    """Delete the files that `write_model` writes."""
    for path in [folder / _MANIFEST, *folder.glob("*.safetensors")]:
        path.unlink(missing_ok=True)


def find_model(path: Path) -> Path:
    """Return the model folder of a run folder, or of itself."""
    for folder in (path, path / "model"):
        if (folder / _MANIFEST).is_file():
            return folder
    cause = f"it holds no {_MANIFEST} or model/{_MANIFEST}" if path.exists() else "it doesn't exist"
    raise InputError(f"{path} is not a model: {cause}. Give the folder of a finished `slrkit run`.")


def read_manifest(folder: Path) -> Manifest:
    path = folder / _MANIFEST
    try:
        values = json.loads(path.read_bytes())
        version = values.get("format") if isinstance(values, dict) else None
        if isinstance(version, int) and version > MODEL_FORMAT:
            raise InputError(
                f"{path} has format {version} and this slrkit reads up to {MODEL_FORMAT}. "
                "Upgrade slrkit."
            )
        return validated(Manifest, values, "")
    except (ValueError, RecursionError, RecipeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def read_weights(folder: Path, stream: str) -> Arrays:
    path = folder / f"{stream}.safetensors"
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged. Copy the whole model folder.") from error
