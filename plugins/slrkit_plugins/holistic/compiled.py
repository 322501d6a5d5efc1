"""Keeps compiled networks beside the models, for later processes.

OpenVINO has a cache of its own, but it writes in place and takes no lock across processes, and
workers start together.
"""

from collections.abc import Callable
from contextlib import suppress

import xxhash

from slrkit.storage import models_folder, write_file

_CHECKSUM_BYTES = 8


def kept(key: str, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gave for this key before, or else make it, and keep it if possible."""
    path = models_folder() / "compiled" / key
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        # OpenVINO trusts what it imports, so damage could crash it or change the landmarks.
        if checksum == xxhash.xxh3_64_digest(content):
            return content
    content = make()
    with suppress(OSError):  # The folder may be read-only.
        write_file(path, xxhash.xxh3_64_digest(content) + content)
    return content
