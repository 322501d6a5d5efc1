"""Finds the installed plug-ins and looks their components up by name."""

import logging
import traceback
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from slrkit import hooks
from slrkit.errors import RecipeError, SetupError, did_you_mean
from slrkit.hooks import Kind, Offer, Register

logger = logging.getLogger(__name__)


class Registry:
    """The components and recipes on offer. A faulty plug-in is noted and the others still work.

    Attributes:
        files: The plug-ins that were added from lone files, by provider.
    """

    def __init__(self) -> None:
        self.recipes: dict[str, Path] = {}
        self.faults: list[str] = []
        self.files: dict[str, Path] = {}
        self._offers: dict[tuple[Kind, str], Offer] = {}
        self._recipe_providers: dict[str, str] = {}

    def add(self, plugin: object, *, provider: str, version: str = "") -> None:
        """Take the offers of a module or object that implements `slrkit_register`."""
        self.faults += self.take(collect(plugin, provider=provider, version=version))

    def take(self, register: Register) -> list[str]:
        """Take the offers whose names are free, and describe the others."""
        clashes = []
        for offer in register.offers:
            holder = self._offers.setdefault((offer.kind, offer.name), offer)
            if holder is not offer:
                clashes.append((f"{offer.kind} {offer.name!r}", holder.provider))
        for folder in register.recipe_folders:
            for path in sorted(folder.glob("*.yaml")):
                provider = self._recipe_providers.setdefault(path.stem, register.provider)
                if self.recipes.setdefault(path.stem, path) != path:
                    clashes.append((f"recipe {path.stem!r}", provider))
        return [
            f"The {what} of {register.provider} is ignored: {holder} has that name."
            for what, holder in clashes
        ]

    def withdraw(self, provider: str) -> None:
        """Forget what a provider offered."""
        self._offers = {key: o for key, o in self._offers.items() if o.provider != provider}
        for name in [n for n, holder in self._recipe_providers.items() if holder == provider]:
            del self.recipes[name], self._recipe_providers[name]

    def offers(self, kind: Kind) -> list[Offer]:
        """List one kind's offers by name."""
        return [offer for key, offer in sorted(self._offers.items()) if key[0] == kind]

    def files_offering(self, kind: Kind) -> set[Path]:
        return {self.files[o.provider] for o in self.offers(kind) if o.provider in self.files}

    def ranked(self, kind: Kind) -> list[Offer]:
        """List the offers that may be picked automatically, first choice first."""
        candidates = [offer for offer in self.offers(kind) if offer.rank is not None]
        return sorted(candidates, key=lambda offer: offer.rank or 0)

    def offer(self, kind: Kind, name: str) -> Offer:
        if (kind, name) in self._offers:
            return self._offers[kind, name]
        names = [offer.name for offer in self.offers(kind)]
        advice = did_you_mean(name, names) or " Install its package, or add --plugin FILE.py."
        faults = "".join(f" {fault}" for fault in self.faults)
        raise RecipeError(
            f"no {kind} is named {name!r}.{advice} Installed: {', '.join(names)}.{faults}"
        )

    def component(self, kind: Kind, name: str) -> Any:
        """Import and return the class registered under a name."""
        offer = self.offer(kind, name)
        try:
            return offer.load()
        except (Exception, SystemExit) as error:
            raise SetupError(
                f"the {kind} {name!r} of {offer.provider} can't be imported: {cause(error)}"
            ) from error

    def works(self, offer: Offer) -> bool:
        """Say whether an offer can be imported, and warn if not. Automatic choices skip those."""
        try:
            self.component(offer.kind, offer.name)
        except SetupError as error:
            logger.warning("Skipped: %s", error)
            return False
        return True


def collect(plugin: object, *, provider: str, version: str = "") -> Register:
    """Call a plug-in's `slrkit_register` hook."""
    manager = pluggy.PluginManager("slrkit")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    if not manager.hook.slrkit_register.get_hookimpls():
        raise SetupError("it has no function `slrkit_register` marked with @slrkit.hookimpl")
    register = Register(provider, version)
    manager.hook.slrkit_register(register=register)
    return register


def cause(error: BaseException) -> str:
    """Word an error in a plug-in's code as one line, with the place where it arose."""
    if isinstance(error, SetupError | SyntaxError):
        return str(error)
    own = str(Path(__file__).parent), "<frozen"
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in frames
        if frame.name == "<module>" and not frame.filename.startswith(own)
    ]
    return f"{type(error).__name__}: {error}{places[0] if places else ''}"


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
        except (Exception, SystemExit) as error:
            registry.faults.append(f"The plug-in {point.value} failed to load: {cause(error)}.")
    return registry
