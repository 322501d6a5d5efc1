"""Digests of values, files and code: the material of cache keys."""

import inspect
import json
import marshal
import sys
from functools import cache, lru_cache
from pathlib import Path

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


@cache
def code_digest(component: type) -> str:
    """Digest the code of a component and of its bases outside the core.

    That is the whole package folder for a class in a package, the file for one in a lone module,
    and the compiled methods for one typed into a notebook.
    """
    parts: list[str] = []
    for base in component.__mro__:
        if base.__module__.partition(".")[0] in ("slrkit", "pydantic", "abc", "typing", "builtins"):
            continue
        module = sys.modules.get(base.__module__)
        file = Path(getattr(module, "__file__", None) or "")
        if not file.is_file():
            methods = filter(inspect.isfunction, vars(base).values())
            parts += [marshal.dumps(method.__code__, 2).hex() for method in methods]
        elif (file.parent / "__init__.py").is_file():
            parts.append(package_digest(file.parent))
        else:
            parts.append(content_digest(file))
    return digest(parts)


@cache
def package_digest(folder: Path) -> str:
    """Digest the Python files of a package."""
    return digest([content_digest(file) for file in sorted(folder.rglob("*.py"))])
