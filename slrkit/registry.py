"""Finds the installed plug-ins and looks their components up by name."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from slrkit import hooks
from slrkit.errors import RecipeError, SetupError, did_you_mean
from slrkit.hooks import Kind, Offer, Register


class Registry:
    """The components and recipes on offer. A faulty plug-in is noted and the others still work."""

    def __init__(self) -> None:
        self.recipes: dict[str, Path] = {}
        self.faults: list[str] = []
        self._offers: dict[tuple[Kind, str], Offer] = {}
        self._manager = pluggy.PluginManager("slrkit")
        self._manager.add_hookspecs(hooks)

    def add(self, plugin: object, *, provider: str, version: str = "") -> None:
        """Take the offers of a module or object that implements `slrkit_register`."""
        earlier = self._manager.get_plugins()
        self._manager.register(plugin, name=provider)
        register = Register(provider, version)
        self._manager.subset_hook_caller("slrkit_register", earlier)(register=register)
        for offer in register.offers:
            holder = self._offers.setdefault((offer.kind, offer.name), offer)
            if holder is not offer:
                self._note_clash(f"{offer.kind} {offer.name!r}", provider, holder.provider)
        for folder in register.recipe_folders:
            for path in sorted(folder.glob("*.yaml")):
                if self.recipes.setdefault(path.stem, path) != path:
                    self._note_clash(f"recipe {path.stem!r}", provider, self.recipes[path.stem])

    def offers(self, kind: Kind) -> list[Offer]:
        """List one kind's offers by name."""
        return [offer for key, offer in sorted(self._offers.items()) if key[0] == kind]

    def ranked(self, kind: Kind) -> list[Offer]:
        """List the offers that may be picked automatically, first choice first."""
        candidates = [offer for offer in self.offers(kind) if offer.rank is not None]
        return sorted(candidates, key=lambda offer: offer.rank or 0)

    def offer(self, kind: Kind, name: str) -> Offer:
        if (kind, name) in self._offers:
            return self._offers[kind, name]
        names = [offer.name for offer in self.offers(kind)]
        faults = "".join(f" {fault}" for fault in self.faults)
        raise RecipeError(
            f"no {kind} is named {name!r}.{did_you_mean(name, names)} "
            f"Installed: {', '.join(names)}.{faults}"
        )

    def component(self, kind: Kind, name: str) -> Any:
        """Import and return the class registered under a name."""
        offer = self.offer(kind, name)
        try:
            return offer.load()
        except ImportError as error:
            raise SetupError(
                f"the {kind} {name!r} of {offer.provider} can't be imported: {error}"
            ) from error

    def _note_clash(self, what: str, provider: str, holder: object) -> None:
        self.faults.append(f"The {what} of {provider} is ignored: {holder} has that name.")


@cache
def installed() -> Registry:
    """Return the registry of the `slrkit` entry points, read once a process."""
    registry = Registry()
    points = entry_points(group="slrkit")
    releases = {dist: (dist.name, dist.version) for dist in {p.dist for p in points} if dist}
    # slrkit's own distribution goes first, so that no other package changes what a name means.
    for point in sorted(points, key=lambda p: (releases[p.dist][0] != "slrkit-signs", p.value)):  # type: ignore[index]
        try:
            registry.add(point.load(), provider=point.value, version=releases[point.dist][1])  # type: ignore[index]
        except Exception as error:
            registry.faults.append(f"The plug-in {point.value} failed to load: {error!r}.")
    return registry
