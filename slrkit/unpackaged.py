"""Plug-ins without a package: a lone file, or a class in a script or notebook."""

import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import get_args

import slrkit
from slrkit.digests import content_digest, digest
from slrkit.errors import InputError, SetupError
from slrkit.hooks import Kind, Offer, Register
from slrkit.registry import cause, collect, installed


def add_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file and take what its `slrkit_register` offers, as `--plugin` does.

    Calling it again after an edit replaces what the file offered before.
    """
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{file}: there is no such plug-in file.")
    files = installed().files
    provider = path.name if files.get(path.name, path) == path else str(path)
    try:
        register = collect(import_file(path), provider=provider, version=content_digest(path)[:8])
    except (Exception, SystemExit) as error:
        raise SetupError(f"{file}: the plug-in failed to load: {cause(error)}.") from error
    _replace(register)
    files[provider] = path


def add_component(name: str, component: type) -> None:
    """Offer an Extractor, Stream, Fusion or Reader class under a name, in this process.

    Calling it again with the name replaces the class, so a notebook's cell can be rerun.
    """
    for kind in get_args(Kind):
        if isinstance(component, type) and issubclass(component, interface(kind)):
            provider = f"add_component({kind} {name})"
            offer = Offer(kind, name, component, "", 0 if kind == "reader" else None, provider, "")
            return _replace(Register(provider, "", [offer]))
    raise InputError(f"{component!r} is not a subclass of Extractor, Stream, Fusion or Reader.")


def interface(kind: Kind) -> type:
    """Return the class from which components of a kind derive."""
    return getattr(slrkit, kind.capitalize())


def import_file(path: Path) -> ModuleType:
    """Run a file as a module, under a name that is the same in every process and hides no other."""
    stem = re.sub(r"\W", "_", path.stem)
    module = ModuleType(f"_slrkit_{stem}_{digest(str(path))[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Python's bytecode cache would miss an edit made within a second of the last one.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _replace(register: Register) -> None:
    registry = installed()
    registry.withdraw(register.provider)
    if clashes := registry.take(register):
        registry.withdraw(register.provider)
        raise SetupError(" ".join([*clashes, "Register it under another name."]))
