"""Settings that people write: their base class, and their faults worded for those people."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from slrkit.errors import RecipeError, did_you_mean

_Model = TypeVar("_Model", bound=BaseModel)

_EXPECTED = {
    **dict.fromkeys(["model_type", "dict_type"], "expected `key: value` lines"),
    **dict.fromkeys(["list_type", "tuple_type"], "expected a list in brackets, such as [a,b]"),
    "string_type": "expected text, in quotes if YAML would take it for something else",
}


class Options(BaseModel):
    """A misspelt key is an error, and a field's docstring is its help."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def validated(model: type[_Model], values: object, where: str) -> _Model:
    """Build `model` from `values`, or raise RecipeError with a line for each fault.

    `where` is the dotted key of the values, with which each line starts.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults: dict[tuple[str, ...], Mapping[str, Any]] = {}
        for fault in error.errors():
            # A value that fits no member of a union has a fault for each. The first stands for all.
            faults.setdefault(_keys(fault, values), fault)
        lines = (_describe(model, fault, path, where) for path, fault in faults.items())
        raise RecipeError("\n".join(lines)) from error


def _keys(fault: Mapping[str, Any], values: Any) -> tuple[str, ...]:
    """Return the keys that lead to a fault, without the types that pydantic puts among them."""
    keys = []
    for part in fault["loc"]:
        if isinstance(values, list | tuple):
            values = dict(enumerate(values))
        if isinstance(values, Mapping) and part in values:
            values = values[part]
            keys.append(str(part))
    return (*keys, str(fault["loc"][-1])) if fault["type"] == "missing" else tuple(keys)


def _describe(
    model: type[BaseModel], fault: Mapping[str, Any], path: Sequence[str], where: str
) -> str:
    parent = ".".join(filter(None, [where, *path[:-1]]))
    if fault["type"] == "extra_forbidden":
        known = _fields_at(model, path[:-1])
        advice = did_you_mean(path[-1], known) or f" Valid keys: {', '.join(known) or 'none'}."
        return _line(parent, f"unknown key {path[-1]!r}.{advice}")
    if fault["type"] == "missing":
        if isinstance(fault["loc"][-1], int):
            return _line(parent, f"the list {fault['input']!r:.60} is too short.")
        return _line(parent, f"the key {path[-1]!r} is required.")
    key = ".".join(filter(None, [where, *path]))
    if fault["type"] == "value_error":
        return _line(key, f"{fault['ctx']['error']}.")
    reason = _EXPECTED.get(fault["type"]) or fault["msg"][0].lower() + fault["msg"][1:]
    return _line(key, f"{reason}, not {fault['input']!r:.60}.")


def _line(key: str, message: str) -> str:
    return f"{key}: {message}" if key else message


def _fields_at(model: type[BaseModel], path: Iterable[str]) -> list[str]:
    for part in path:
        if field := model.model_fields.get(part):
            for candidate in (field.annotation, *get_args(field.annotation)):
                if isinstance(candidate, type) and issubclass(candidate, BaseModel):
                    model = candidate
    return list(model.model_fields)
