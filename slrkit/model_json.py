"""Finds and reads a model's `model.json`, without importing torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from slrkit.errors import InputError, RecipeError
from slrkit.options import validated

MODEL_FORMAT = 1
MODEL_JSON = "model.json"

_Schema = TypeVar("_Schema", bound=BaseModel)


def find_model(path: Path) -> Path:
    """Return the model folder of a run folder, or of itself."""
    for folder in (path, path / "model"):
        if (folder / MODEL_JSON).is_file():
            return folder
    cause = f"holds no {MODEL_JSON} or model/{MODEL_JSON}" if path.exists() else "doesn't exist"
    raise InputError(
        f"{path} is not a model: it {cause}. Give the folder of a finished `slrkit run`."
    )


@contextmanager
def reading_recipe(folder: Path) -> Iterator[None]:
    """Name the model in any RecipeError of the block."""
    try:
        yield
    except RecipeError as error:
        raise RecipeError(f"{folder}: the model's recipe can't be used: {error}") from error


def read_model_json(folder: Path, schema: type[_Schema]) -> _Schema:
    """Read the keys that `schema` has, or raise InputError."""
    path = folder / MODEL_JSON
    try:
        values = json.loads(path.read_bytes())
        version = values.get("format") if isinstance(values, dict) else None
        if isinstance(version, int) and version > MODEL_FORMAT:
            raise InputError(
                f"{path} has format {version} and this slrkit reads up to {MODEL_FORMAT}. "
                "Upgrade slrkit."
            )
        return validated(schema, values, "")
    except (ValueError, RecursionError, RecipeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
