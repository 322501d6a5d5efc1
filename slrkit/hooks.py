"""The one hook that a plug-in implements, and what it can offer through it."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Literal

import pluggy

hookspec = pluggy.HookspecMarker("slrkit")
hookimpl = pluggy.HookimplMarker("slrkit")

Kind = Literal["extractor", "stream", "fusion", "reader"]


@dataclass(frozen=True)
class Offer:
    """A component that a plug-in provides under a name."""

    kind: Kind
    name: str
    target: type | str
    summary: str
    rank: int | None
    provider: str
    version: str

    def load(self) -> type:
        if isinstance(self.target, type):
            return self.target
        module, _, attribute = self.target.partition(":")
        return getattr(import_module(module), attribute)


@dataclass
class Register:
    """Collects one plug-in's offers.

    A `target` is the component's class, or "module:Class" to put its import off until a recipe
    uses it. A `summary` is the line that `slrkit plugins` shows.
    """

    provider: str
    version: str
    offers: list[Offer] = field(default_factory=list)
    recipe_folders: list[Path] = field(default_factory=list)

    def extractor(
        self, name: str, target: type | str, summary: str = "", *, rank: int | None = None
    ) -> None:
        """Offer an Extractor. Keypoint extractors with a `rank` are candidates for `use: auto`,
        which takes the lowest that covers the data set."""
        self._add("extractor", name, target, summary, rank)

    def stream(self, name: str, target: type | str, summary: str = "") -> None:
        """Offer a Stream."""
        self._add("stream", name, target, summary, None)

    def fusion(self, name: str, target: type | str, summary: str = "") -> None:
        """Offer a Fusion."""
        self._add("fusion", name, target, summary, None)

    def reader(self, name: str, target: type | str, summary: str = "", *, rank: int = 0) -> None:
        """Offer a Reader. Of those that recognise a path, the lowest `rank` reads it."""
        self._add("reader", name, target, summary, rank)

    def recipes(self, folder: Path) -> None:
        """Offer each `*.yaml` file in a folder as a recipe, named by its stem."""
        self.recipe_folders.append(folder)

    def _add(
        self, kind: Kind, name: str, target: type | str, summary: str, rank: int | None
    ) -> None:
        self.offers.append(Offer(kind, name, target, summary, rank, self.provider, self.version))


@hookspec
def slrkit_register(register: Register) -> None:
    """Offer extractors, streams, fusions, data set readers and recipes."""
