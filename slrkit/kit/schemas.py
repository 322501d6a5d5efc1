"""The options of components, and of whole recipes, as JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from pydantic.json_schema import models_json_schema

from slrkit.errors import InputError, did_you_mean
from slrkit.hooks import Kind, Offer
from slrkit.recipes.parts import AUTO
from slrkit.recipes.recipe import Header
from slrkit.registry import installed
from slrkit.tables import Column, Table

Schema = dict[str, Any]

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_COLUMNS = [Column(key, key.capitalize()) for key in ("option", "type", "default", "meaning")]


def option_tables(name: str) -> list[Table]:
    """Tabulate the options of every component of this name."""
    offers = [offer for kind in get_args(Kind) for offer in installed().offers(kind)]
    if named := [offer for offer in offers if offer.name == name]:
        return list(map(_option_table, named))
    advice = did_you_mean(name, (offer.name for offer in offers))
    raise InputError(f"no plug-in's part is named {name!r}.{advice} `slrkit plugins` lists them.")


def recipe_schema() -> Schema:
    """Describe recipe files, with the options of each installed component, for editors."""
    registry = installed()
    kinds: tuple[Kind, ...] = "extractor", "stream", "fusion"
    offers = [offer for kind in kinds for offer in registry.offers(kind) if registry.works(offer)]
    models: list[Any] = [Header, *(offer.load() for offer in offers)]
    references, shared = models_json_schema([(model, "validation") for model in models])

    def own(model: type) -> Schema:
        return shared["$defs"][references[model, "validation"]["$ref"].rpartition("/")[2]]

    def entry(kind: Kind) -> Schema:
        options = {offer.name: own(offer.load()) for offer in offers if offer.kind == kind}
        if kind == "extractor":
            options[AUTO] = {"properties": {}, "additionalProperties": False}
        cases = [
            {
                "if": {"properties": {"use": {"const": name}}, "required": ["use"]},
                "then": schema | {"properties": schema["properties"] | {"use": {}}},
            }
            for name, schema in options.items()
        ]
        use = {"enum": sorted(options), "description": f"The {kind}; see `slrkit plugins`."}
        return {"type": "object", "required": ["use"], "properties": {"use": use}, "allOf": cases}

    sections = {
        "features": {"type": "object", "additionalProperties": entry("extractor")},
        "streams": {"type": "object", "additionalProperties": entry("stream"), "minProperties": 1},
        "fusion": entry("fusion"),
        "presets": {"type": "object", "additionalProperties": {"type": "object"}},
    }
    return {
        # The newest draft that all editors read. They pass over the few later keywords.
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "slrkit recipe",
        "type": "object",
        "properties": own(Header)["properties"] | sections,
        "required": ["features", "streams"],
        "additionalProperties": False,
    } | shared


def _option_table(offer: Offer) -> Table:
    component = installed().component(offer.kind, offer.name)
    schema = component.model_json_schema()
    rows = [
        {
            "option": option,
            "type": " or ".join(_types(details, schema)),
            "default": json.dumps(details["default"]) if "default" in details else None,
            "meaning": details.get("description"),
        }
        for option, details in schema["properties"].items()
    ]
    notes = [schema.get("description") or offer.summary, "" if rows else "It has no options."]
    title = f"{offer.name}: {offer.kind} of {offer.provider} {offer.version}".strip()
    return Table(title, _COLUMNS, rows, list(filter(None, notes)))


def _types(details: Schema, root: Schema) -> Iterator[str]:
    if "$ref" in details:
        details = root["$defs"][details["$ref"].rpartition("/")[2]]
    if "anyOf" in details:
        yield from (text for choice in details["anyOf"] for text in _types(choice, root))
    elif "enum" in details:
        yield from map(str, details["enum"])
    elif "enum" in details.get("items", {}):
        yield f"list of {', '.join(map(str, details['items']['enum']))}"
    else:
        bounds = [f"{sign} {details[key]:g}" for key, sign in _BOUNDS.items() if key in details]
        yield f"{details.get('type', 'any')} {', '.join(bounds)}".strip()
