"""Finds a recipe's file and reads its document."""

from pathlib import Path

from slrkit.errors import RecipeError, did_you_mean
from slrkit.recipes.settings import Document
from slrkit.recipes.yaml_text import MAX_BYTES, parse_yaml
from slrkit.registry import installed


def find_recipe(recipe: str | Path) -> Path:
    """Return the file of a path or of an installed recipe's name."""
    path = Path(recipe).expanduser()
    if path.is_file():
        return path
    offered = installed().recipes
    if str(recipe).lower() in offered:
        return offered[str(recipe).lower()]
    raise RecipeError(
        f"{recipe}: no recipe file or installed recipe has this name."
        f"{did_you_mean(path.stem, offered)} `slrkit recipes` lists them."
    )


def read_document(path: Path) -> Document:
    """Read a recipe file without checking its keys."""
    with path.open("rb") as file:
        document = parse_yaml(file.read(MAX_BYTES + 1))
    if not isinstance(document, dict):
        raise RecipeError("it is not a recipe: expected `key: value` lines, such as `streams:`.")
    return document
