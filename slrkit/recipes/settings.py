"""Changes a recipe's document: `KEY=VALUE` settings and presets."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from slrkit.errors import RecipeError, did_you_mean
from slrkit.hooks import Kind
from slrkit.recipes.yaml_text import MAX_DEPTH, parse_yaml
from slrkit.registry import installed

Document = dict[str, Any]
Settings = Sequence[str] | Mapping[str, Any]

_NAMED_PARTS: dict[str, Kind] = {"features": "extractor", "streams": "stream"}


def apply_settings(document: Document, settings: Settings) -> None:
    """Apply "dotted.key=value" strings, or a mapping of dotted keys to values, in place.

    `*` stands for every feature or stream that has the option. Setting one to null removes it.
    """
    pairs = settings.items() if isinstance(settings, Mapping) else map(_parse, settings)
    for key, value in pairs:
        path = key.split(".")
        if len(path) > MAX_DEPTH or not all(path):
            raise RecipeError(f"{key!r} is not a key such as streams.rgb.epochs.")
        _assign(document, path, value, [])


def apply_preset(document: Document, changes: Document, name: str) -> None:
    """Lay a preset's nested changes over the document, in place. Null removes a part."""
    for section in _NAMED_PARTS:
        changed, present = changes.get(section), document.get(section)
        if isinstance(changed, dict) and isinstance(present, dict):
            for part in changed.keys() - present.keys():
                raise RecipeError(
                    f"presets.{name}.{section}: the recipe has no {part!r} to change."
                    f"{did_you_mean(part, present)}"
                )
    _merge(document, changes)
    for section in _NAMED_PARTS:
        if isinstance(changed := changes.get(section), dict):
            for part in (part for part, entry in changed.items() if entry is None):
                del document[section][part]


def _parse(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not equals:
        raise RecipeError(f"the setting {setting!r} is not KEY=VALUE, as in streams.rgb.epochs=5.")
    try:
        return key.strip(), parse_yaml(text)
    except RecipeError as error:
        advice = f"If it is text, put quotes inside the shell's: \"{key}='{text:.60}'\""
        raise RecipeError(f"the value of {key}: {error} {advice}") from error


def _assign(node: object, path: list[str], value: object, above: list[str]) -> None:
    if not isinstance(node, dict):
        raise RecipeError(f"{'.'.join(above)} holds one value, so it has no {path[0]!r} to set.")
    among_parts = len(above) == 1 and above[0] in _NAMED_PARTS
    keys = list(node) if path[0] == "*" else path[:1]
    if path[0] == "*" and among_parts and len(path) > 1:
        kind = _NAMED_PARTS[above[0]]
        keys = [key for key in keys if _has_option(kind, node[key], path[1])] or keys
    for key in keys:
        if among_parts and key not in node and not isinstance(value, dict):
            raise RecipeError(
                f"{above[0]}: the recipe has no {key!r}.{did_you_mean(key, node)} "
                f"It has {', '.join(node)}; `*` stands for all of them."
            )
        if len(path) > 1:
            if node.get(key) is None:
                node[key] = {}
            _assign(node[key], path[1:], value, [*above, key])
        elif among_parts and value is None:
            del node[key]
        else:
            node[key] = deepcopy(value)


def _has_option(kind: Kind, entry: object, option: str) -> bool:
    use = entry.get("use") if isinstance(entry, dict) else None
    offered = any(offer.name == use for offer in installed().offers(kind))
    return offered and option in installed().component(kind, str(use)).model_fields


def _merge(target: Document, changes: Document) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge(target[key], value)
        else:
            target[key] = deepcopy(value)
