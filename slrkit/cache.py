"""The cache of features and trained streams: one file a key, written whole or not at all."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, get_args

from safetensors import SafetensorError

from slrkit.errors import SlrkitError
from slrkit.records import Record
from slrkit.storage import cache_folder, write_file

Section = Literal["features", "streams", "scores", "checkpoints"]

_Record = TypeVar("_Record", bound=Record)
_ABANDONED_AFTER_S = 3600


@dataclass(frozen=True)
class Usage:
    """How much a section holds, or how much was removed from it."""

    files: int
    size_bytes: int


@dataclass(frozen=True)
class Cache:
    """Any number of processes may share one. A file's modification time is its last use."""

    root: Path = field(default_factory=cache_folder)

    def path(self, section: Section, key: str) -> Path:
        return self.root.joinpath(section, key[:2], key)

    def holds(self, section: Section, key: str) -> bool:
        """Say whether an entry exists, and count that as a use."""
        path = self.path(section, key)
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return False
        with suppress(OSError):  # A shared cache may be read-only, or the entry another user's.
            os.utime(path)
        # A power cut can leave a renamed file empty.
        return size > 0

    def load(self, section: Section, key: str, kind: type[_Record]) -> _Record:
        path = self.path(section, key)
        try:
            return kind.from_bytes(path.read_bytes())
        except (FileNotFoundError, SafetensorError) as error:
            path.unlink(missing_ok=True)
            raise SlrkitError(
                f"the cache entry {path} was damaged or removed. Run the same command to remake it."
            ) from error

    def store(self, section: Section, key: str, entry: Record) -> None:
        write_file(self.path(section, key), entry.to_bytes())

    def usage(self) -> dict[Section, Usage]:
        sizes = {s: [file.st_size for _, file in self._files(s)] for s in get_args(Section)}
        return {section: Usage(len(found), sum(found)) for section, found in sizes.items()}

    def prune(self, *, unused_days: float) -> Usage:
        """Remove entries that no run has used for so long, and scraps of interrupted writes."""
        now, sizes = time.time(), []
        for section in get_args(Section):
            for path, status in self._files(section):
                limit_s = _ABANDONED_AFTER_S if path.suffix == ".part" else unused_days * 86400
                if now - status.st_mtime >= limit_s:
                    path.unlink(missing_ok=True)
                    sizes.append(status.st_size)
        return Usage(len(sizes), sum(sizes))

    def _files(self, section: Section) -> Iterator[tuple[Path, os.stat_result]]:
        # Only names that slrkit writes, in case SLRKIT_CACHE points at a folder that holds more.
        hexadecimal = "[0-9a-f]"
        for path in (self.root / section).glob(f"{hexadecimal * 2}/*"):
            if path.match(hexadecimal * 32) or path.match(f".{hexadecimal * 32}.part"):
                try:
                    yield path, path.stat()
                except FileNotFoundError:
                    continue
