"""What a Ray node must have in common with the run, and the task that sees to it."""

import logging
import os
import pickle
import socket
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import slrkit
from slrkit.digests import code_digest, package_digest
from slrkit.errors import SetupError, SlrkitError
from slrkit.extraction.workers import Workers
from slrkit.hooks import Kind
from slrkit.progress import showing
from slrkit.recipes.parts import Part
from slrkit.registry import installed
from slrkit.storage import cache_folder, models_folder, write_file
from slrkit.unpackaged import add_plugin

_CACHE_ID = "cache-id"


@dataclass(frozen=True)
class Site:
    """The run's folders, files and code.

    Attributes:
        code: Digests of the installed components that the task uses, by kind and name.
        clips: The files that it reads.
    """

    folder: Path
    cache: Path
    cache_id: str
    models: Path
    plugins: tuple[Path, ...]
    core: str
    code: dict[tuple[Kind, str], str]
    clips: Sequence[Path] = ()

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Self:
        """Describe this process's surroundings, for tasks that use these parts."""
        if not (mark := cache_folder() / _CACHE_ID).exists():
            write_file(mark, uuid.uuid4().hex)
        # A class given to `add_component` is offered in this process only, and travels with it.
        offered = (p for p in parts if installed().offer(p.kind, p.use).version)
        code = {(part.kind, part.use): code_digest(type(part.component)) for part in offered}
        plugins = tuple(installed().files.values())
        folders = Path.cwd(), cache_folder(), mark.read_text("ascii"), models_folder()
        return cls(*folders, plugins, _core_digest(), code)

    def reading(self, clips: Sequence[Path]) -> Self:
        return replace(self, clips=clips)

    def enter(self) -> None:
        """Take the surroundings on, or raise SetupError if this node can't."""
        node, mark = f"the Ray node {socket.gethostname()}", self.cache / _CACHE_ID
        if not mark.is_file() or mark.read_text("ascii") != self.cache_id:
            raise SetupError(
                f"{node} doesn't see the cache in {self.cache}. Point SLRKIT_CACHE at storage "
                "that every node has under that path."
            )
        for path in (*self.plugins, *self.clips):
            if not path.exists():
                raise SetupError(f"{node} doesn't see {path}. Every node needs it at that path.")
        os.environ.update(SLRKIT_CACHE=str(self.cache), SLRKIT_MODELS=str(self.models))
        if self.folder.is_dir():
            os.chdir(self.folder)
        for path in set(self.plugins).difference(installed().files.values()):
            add_plugin(path)
        # Results are cached under the run's keys, so other code must not make them.
        others = ["slrkit"] * (_core_digest() != self.core) + [
            f"the {kind} {name!r}"
            for (kind, name), code in self.code.items()
            if code_digest(installed().component(kind, name)) != code
        ]
        if others:
            raise SetupError(
                f"{node} has another version of {others[0]}. Install the same one on every node."
            )


def run_task(site: Site, packed_work: bytes) -> tuple[Any, Exception | None]:
    """Do one task on a node, and return its result or the expected error that stopped it."""
    _log_to_stderr()
    try:
        site.enter()
        work = pickle.loads(packed_work)
        with showing(not site.clips):
            return work(), None
    except (SlrkitError, OSError, MemoryError) as error:
        return None, error


def extract_group(
    worker: Workers, function: Callable, jobs: Sequence[tuple[Any, ...]]
) -> list[Any]:
    """The work of an extraction task. It is here so that unpacking it doesn't import torch."""
    return list(worker.map(function, jobs))


def _core_digest() -> str:
    return package_digest(Path(slrkit.__file__).parent)


@cache
def _log_to_stderr() -> None:
    """Ray passes a task's standard error on to the run's."""
    for name in ("slrkit", "slrkit_plugins"):
        logging.getLogger(name).setLevel(logging.INFO)
        logging.getLogger(name).addHandler(logging.StreamHandler())
