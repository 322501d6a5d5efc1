"""Digests of values, files and code: the material of cache keys."""

import dis
import inspect
import json
import sys
from functools import cache, lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import xxhash


def digest(*values: object) -> str:
    """Digest JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True, default=str).encode())


def content_digest(path: Path) -> str:
    """Digest a file's bytes, or the names and bytes of a folder's files."""
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if file.is_file()]
        return digest([(file.name, content_digest(file)) for file in files])
    status = path.stat()
    return _file_digest(str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1 << 18)
def _file_digest(path: str, *_state: int) -> str:
    hasher = xxhash.xxh3_128()
    with Path(path).open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            hasher.update(block)
    return hasher.hexdigest()


def code_digest(component: type) -> str:
    """Digest the code of a component and of its bases outside the core.

    That is the whole package folder for a class in a package, and the file for one in a lone
    module. For one typed into a notebook, it is the methods and what they use of the notebook.
    """
    shared = ("slrkit", "pydantic", "abc", "typing", "builtins")
    bases = [b for b in component.__mro__ if b.__module__.partition(".")[0] not in shared]
    return digest([_source_digest(b) or _in_memory(b, b.__module__, set()) for b in bases])


@cache
def _source_digest(base: type) -> str | None:
    file = Path(getattr(sys.modules.get(base.__module__), "__file__", None) or "")
    if not file.is_file():
        return None
    in_package = (file.parent / "__init__.py").is_file()
    return package_digest(file.parent) if in_package else content_digest(file)


def _in_memory(value: Any, module: str, seen: set[int]) -> object:
    """Describe a value, following the functions and classes of a module that has no file."""
    inner = partial(_in_memory, module=module, seen=seen)
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return list(map(inner, value))
    if isinstance(value, set | frozenset):
        return sorted(map(digest, map(inner, value)))
    if isinstance(value, dict):
        return inner(list(value.items()))
    if hasattr(type(value), "tolist"):
        return digest(value.tolist())
    if inspect.iscode(value):
        return [value.co_code.hex(), value.co_names, inner(value.co_consts)]
    if isinstance(value, classmethod | staticmethod | property):
        return inner(value.fget if isinstance(value, property) else value.__func__)
    if getattr(value, "__module__", None) != module or id(value) in seen:
        return getattr(value, "__name__", type(value).__name__)
    seen.add(id(value))
    if inspect.isclass(value):
        own = {n: v for n, v in vars(value).items() if callable(v) or not n.startswith("__")}
        return inner([value.__bases__, own])
    if inspect.isfunction(value := inspect.unwrap(value)):
        used = {n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__}
        return inner([value.__code__, value.__defaults__, value.__kwdefaults__, used])
    return inner([type(value), getattr(value, "__dict__", None)])


def _names(code: CodeType) -> list[str]:
    """List the global names that code reads, in its nested functions too."""
    own = [op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"]
    return own + [name for c in code.co_consts if inspect.iscode(c) for name in _names(c)]


@cache
def package_digest(folder: Path) -> str:
    """Digest the Python files of a package."""
    return digest([content_digest(file) for file in sorted(folder.rglob("*.py"))])
