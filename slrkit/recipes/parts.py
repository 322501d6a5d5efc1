"""The named components of a recipe, and how they depend on each other."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Generic, TypeVar

from slrkit.clips import Clip
from slrkit.digests import code_digest, digest
from slrkit.errors import RecipeError, did_you_mean
from slrkit.features.layouts import Layout
from slrkit.hooks import Kind
from slrkit.interfaces.component import Component, Consumer
from slrkit.interfaces.extractor import Extractor, KeypointExtractor
from slrkit.options import validated
from slrkit.recipes.settings import Document
from slrkit.registry import installed

AUTO = "auto"

_Component = TypeVar("_Component", bound=Component, covariant=True)


@dataclass(frozen=True)
class Part(Generic[_Component]):
    """A component, with the kind and name that it is registered under."""

    kind: Kind
    use: str
    component: _Component

    def to_document(self) -> Document:
        return {"use": self.use} | self.component.model_dump(mode="json")

    def digest(self) -> str:
        """Digest everything about it that shapes its results: options, version and code."""
        component = self.component
        return digest(self.to_document(), component.version, self._code_digest)

    @cached_property
    def _code_digest(self) -> str:
        # Taken once, because a notebook's values can change while a run uses them.
        return code_digest(type(self.component))


class _AutoKeypoints(KeypointExtractor):
    """Holds the place of the keypoint extractor that the clips will decide."""

    def layout(self, clip: Clip) -> Layout:
        raise AssertionError("`auto` is replaced before any work")


def build_part(kind: Kind, entry: Document, where: str) -> Part:
    """Build the component that `entry["use"]` names, with the other keys as its options."""
    options = dict(entry)
    use = options.pop("use", None)
    if not isinstance(use, str):
        names = ", ".join(offer.name for offer in installed().offers(kind))
        raise RecipeError(f"{where}: the key 'use' must name the {kind}, one of: {names}.")
    try:
        is_auto = (kind, use) == ("extractor", AUTO)
        component = _AutoKeypoints if is_auto else installed().component(kind, use)
    except RecipeError as error:
        raise RecipeError(f"{where}: {error}" if where else str(error)) from error
    return Part(kind, use, validated(component, options, where))


def plain_name(name: str) -> str:
    """Accept a feature's or stream's name only if it is safe as a file name on any system."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", name):
        raise ValueError("a name starts with a to z, and has only those, digits, _ and -")
    return name


def input_faults(
    section: str, consumers: Mapping[str, Part[Consumer]], features: Mapping[str, Part[Extractor]]
) -> list[str]:
    """Describe each input that is not among the features, or is of the wrong type."""
    faults = []
    for name, part in consumers.items():
        for read, accepted in part.component.inputs().items():
            if read not in features:
                faults.append(
                    f"{section}.{name}: it reads the feature {read!r}, which is not under "
                    f"`features`.{did_you_mean(read, features)}"
                )
            elif not issubclass(made := features[read].component.makes, accepted):
                types = accepted if isinstance(accepted, tuple) else (accepted,)
                faults.append(
                    f"{section}.{name}: it reads {' or '.join(t.__name__ for t in types)}, "
                    f"but the feature {read!r} is {made.__name__}."
                )
    return faults


def needed_in_order(
    features: Mapping[str, Part[Extractor]], wanted: Iterable[str]
) -> dict[str, Part[Extractor]]:
    """Keep the wanted features and all that they are made from, each after its inputs."""
    inputs: dict[str, list[str]] = {}
    pending = list(wanted)
    while pending:
        if (name := pending.pop(0)) not in inputs:
            inputs[name] = list(features[name].component.inputs())
            pending += inputs[name]
    try:
        return {name: features[name] for name in TopologicalSorter(inputs).static_order()}
    except CycleError as error:
        loop = " -> ".join(error.args[1])
        raise RecipeError(f"features: these are made from each other: {loop}.") from error
