"""Where slrkit keeps files, and how it writes them whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder of extracted features and trained streams (`SLRKIT_CACHE`)."""
    return _folder("SLRKIT_CACHE", "cache")


def models_folder() -> Path:
    """The folder of downloaded weights (`SLRKIT_MODELS`)."""
    return _folder("SLRKIT_MODELS", "models")


def _folder(variable: str, name: str) -> Path:
    default = platformdirs.user_cache_path("slrkit") / name
    return Path(os.environ.get(variable) or default).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8, atomically."""
    with replacing(path) as scratch:
        scratch.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
