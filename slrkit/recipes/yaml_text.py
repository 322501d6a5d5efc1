"""Reads YAML strictly: plain values only, no repeated key, and a bounded size."""

import json
from typing import Any

import yaml

from slrkit.errors import RecipeError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise RecipeError(f"line {line}: the key {key.value!r} is given twice.")
                seen.add(key.value)
        return node


def parse_yaml(text: bytes | str) -> Any:
    """Return JSON-like values in which no part is shared, whatever aliases the text used."""
    if len(text) > MAX_BYTES:
        raise RecipeError(f"it is larger than {MAX_BYTES // 1024} KB, the limit for a recipe.")
    try:
        _check_size(text)
        return json.loads(json.dumps(yaml.load(text, _Loader), default=str))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        tabs = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise RecipeError(f"{line}not valid YAML: {error.problem}.{tabs}") from error
    except yaml.reader.ReaderError as error:
        raise RecipeError(
            f"it is not UTF-8 text (at byte {error.position}). Save it as plain UTF-8."
        ) from error
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        raise RecipeError(f"it holds a value that is not plain YAML: {error}.") from error


def _check_size(text: bytes | str) -> None:
    """Measure the document as it will be once aliases are expanded, without expanding them."""
    total = 0
    anchored: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    deepest: list[int] = [0]
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            deepest.append(len(opened))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            depth = deepest.pop()
            anchored[anchor] = total - start, depth - len(opened)
            deepest[-1] = max(deepest[-1], depth)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchored[event.anchor] = size, 0
            total += size
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchored.get(event.anchor, (1, 0))
            total += size
            deepest[-1] = max(deepest[-1], len(opened) + height)
        if deepest[-1] > MAX_DEPTH:
            raise RecipeError(f"it is nested more than {MAX_DEPTH} levels deep.")
        if total > MAX_VALUES:
            raise RecipeError(
                f"it holds more than {MAX_VALUES:,} values once aliases are expanded."
            )
