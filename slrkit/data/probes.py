"""Probes a data set's videos, and remembers the answers for as long as no file changes."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from slrkit import progress, video
from slrkit.cache import Cache
from slrkit.digests import digest, package_digest
from slrkit.errors import ClipError, SlrkitError
from slrkit.records import Arrays, Record
from slrkit.video import VideoInfo

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class _Probes(Record):
    infos: list[VideoInfo | None]

    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        return {}, {"infos": [info and astuple(info) for info in self.infos]}

    @classmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        return cls([v and VideoInfo(v[0], v[1], tuple(v[2]), v[3], v[4]) for v in values["infos"]])


def probe_all(
    videos: Mapping[Path, os.stat_result], workers: int | None
) -> dict[Path, VideoInfo | str]:
    """Describe each video, or give the reason why it can't be read."""
    paths = sorted(videos, key=str)
    states = [(p, (s := videos[p]).st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths]
    key = digest("probes", package_digest(Path(video.__file__).parent), states)
    known: dict[Path, VideoInfo | str] = {}
    # The cache only saves time here: a data set can be checked without one.
    with suppress(OSError, SlrkitError):
        if Cache().holds("features", key):
            infos = Cache().load("features", key, _Probes).infos
            known = {path: info for path, info in zip(paths, infos, strict=True) if info}
    # A failure may have been the disk's, so it is never remembered.
    rest = [path for path in paths if path not in known]
    found = dict(zip(rest, in_threads("Checking videos", _probe, rest, workers), strict=True))
    known |= found
    if any(isinstance(info, VideoInfo) for info in found.values()):
        infos = [info if isinstance(info := known[path], VideoInfo) else None for path in paths]
        with suppress(OSError):
            Cache().store("features", key, _Probes(infos))
    return known


def in_threads(
    title: str, work: Callable[[T], R], items: Sequence[T], workers: int | None
) -> list[R]:
    """Map `work` over items, showing progress."""
    results = []
    pool = ThreadPoolExecutor(workers or min(8, os.cpu_count() or 1))
    try:
        with progress.task(title, len(items)) as advance:
            for result in pool.map(work, items):
                results.append(result)
                advance()
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _probe(path: Path) -> VideoInfo | str:
    try:
        return video.probe(path)
    except ClipError as error:
        return str(error)
