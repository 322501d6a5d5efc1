"""OpenPose's recordings: a file for each frame, named `<recording>_<number>_keypoints.json`."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path

from slrkit.data.names import composed

_FRAME_FILE = re.compile(r"(?!\.)(.*?)[_-]?([0-9]+)_keypoints\.json", re.IGNORECASE)
_SETTLED_NS = 50_000_000

Recordings = dict[str, dict[str, str]]
"""A folder's file names: by their recording, then by their frame's number as written."""


def recording_of(name: str) -> str | None:
    """Return the name that a file shares with the other frames of its recording, if it is one."""
    return composed(match[1]) if (match := _match(name)) else None


def recordings_in(folder: str | Path) -> Recordings:
    """List a folder that many clips share, once for as long as it stays unchanged.

    One that can't be read holds none.
    """
    try:
        changed_ns = os.stat(folder).st_mtime_ns  # noqa: PTH116
        # File times are coarse: a folder changed just now may change again under the same time.
        if abs(time.time_ns() - changed_ns) < _SETTLED_NS:
            return scan_recordings(folder)
        return _settled_scan(os.fspath(folder), changed_ns)
    except OSError:
        return {}


def scan_recordings(folder: str | Path) -> Recordings:
    """List a folder afresh. One clip's own folder is not worth remembering."""
    recordings: Recordings = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if match := _match(entry.name):
                recordings.setdefault(composed(match[1]), {})[match[2]] = entry.name
    return recordings


@lru_cache(maxsize=8192)
def _settled_scan(folder: str, _changed_ns: int) -> Recordings:
    return scan_recordings(folder)


def _match(name: str) -> re.Match[str] | None:
    return _FRAME_FILE.fullmatch(name) if name[-5:].lower() == ".json" else None
