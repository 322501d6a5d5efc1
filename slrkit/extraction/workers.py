"""Runs a function on clips in worker processes, where a crash or a hang costs one clip."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, Self, TypeVar

import loky
import psutil

from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.registry import installed
from slrkit.unpackaged import add_plugin
from slrkit.video import probe

_Result = TypeVar("_Result")

DEFAULT_TIMEOUT_S = 120.0
# Enough processes to keep one GPU busy while others decode and compress.
WORKERS_PER_GPU = 6
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)  # fmt: skip
_WORKER_MEMORY_BYTES = 1 << 30
# Quick clips are sent in groups that take about this long, which hides the cost of sending.
_GROUP_TIME_S = 0.2


@dataclass(frozen=True)
class Workers:
    """How clips are spread over processes.

    Attributes:
        count: None means one a core, as far as memory allows.
        timeout_s: A clip may take this long, and as long again for each second of its video.
        threads: Of each process. None means that they divide the cores between them.
    """

    count: int | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S
    threads: int | None = None

    @property
    def size(self) -> int:
        room = max(1, psutil.virtual_memory().total // _WORKER_MEMORY_BYTES - 2)
        return self.count or min(loky.cpu_count(), room)

    def on_gpu(self) -> Self:
        """Return the workers for extractors that use the GPU."""
        return replace(self, count=min(self.size, WORKERS_PER_GPU))

    def map(
        self, function: Callable[..., _Result], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, _Result | ClipError]]:
        """Call `function(clip, ...)` on each job, and yield (its place, outcome) as they finish."""
        pending = list(enumerate(jobs))[::-1]
        size = min(self.size, len(jobs))
        threads = self.threads or max(1, loky.cpu_count() // max(size, 1))
        pool = [_Worker(threads) for _ in range(size)]
        suspects: set[int] = set()
        try:
            while pending or any(worker.future for worker in pool):
                for worker in pool:
                    if pending and not worker.future:
                        count = 1 if pending[-1][0] in suspects else worker.group_size
                        count = min(count, -(-len(pending) // size))
                        worker.start(function, [pending.pop() for _ in range(count)])
                busy = [worker for worker in pool if worker.future]
                wait([w.future for w in busy if w.future], 0.5, FIRST_COMPLETED)
                for worker in busy:
                    try:
                        yield from worker.collect(self.timeout_s)
                    except _Lost as lost:
                        if len(worker.group) == 1:
                            yield worker.group[0][0], ClipError(str(lost))
                        else:
                            suspects.update(place for place, _ in worker.group)
                            pending += worker.group
        finally:
            for worker in pool:
                worker.stop()

    def map_clips(
        self, function: Callable[[Clip], _Result], clips: Sequence[Clip]
    ) -> Iterator[tuple[int, _Result | ClipError]]:
        """Like `map`, but a lone clip is done in this process, whose models stay loaded."""
        if len(clips) == 1:
            return iter([(0, _attempt(function, (clips[0],)))])
        return self.map(function, [(clip,) for clip in clips])


def _attempt(function: Callable[..., _Result], job: tuple[Any, ...]) -> _Result | ClipError:
    """Return what the function gives for one job, or the ClipError that it raises."""
    try:
        return function(*job)
    except ClipError as error:
        return error


class _Lost(Exception):
    """A worker died or had to be stopped."""


class _Worker:
    """One process with an executor of its own, so that its death breaks no other's work."""

    def __init__(self, threads: int) -> None:
        self.future: Future | None = None
        self.group: list[tuple[int, tuple[Any, ...]]] = []
        self.group_size = 1
        self._threads = threads
        self._executor: loky.ProcessPoolExecutor | None = None
        self._started = 0.0
        self._length_s: float | None = None

    def start(self, function: Callable, group: list[tuple[int, tuple[Any, ...]]]) -> None:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                1,
                initializer=_start_worker,
                initargs=(os.getpid(), installed().files_offering("extractor")),
                env=dict.fromkeys(_THREAD_VARIABLES, str(self._threads)),
            )
        self.group, self._started, self._length_s = group, time.monotonic(), None
        with _ctrl_c_held():
            self.future = self._executor.submit(_attempt_all, function, [job for _, job in group])

    def collect(self, timeout_s: float) -> list[tuple[int, Any]]:
        """Return the group's outcomes, or none while it is still at work."""
        assert self.future
        elapsed = time.monotonic() - self._started
        if not self.future.done():
            if elapsed > timeout_s and elapsed > timeout_s * (1 + self._video_length_s()):
                self.stop()
                raise _Lost(f"it was given up after {elapsed:.0f} s; --clip-timeout allows more")
            return []
        try:
            outcomes = self.future.result()
        except loky.process_executor.TerminatedWorkerError as error:
            self.stop()
            raise _Lost("its worker crashed or ran out of memory") from error
        self.future = None
        self.group_size = max(1, min(64, int(_GROUP_TIME_S * len(outcomes) / (elapsed + 1e-6))))
        return [(place, outcome) for (place, _), outcome in zip(self.group, outcomes, strict=True)]

    def stop(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = self.future = None

    def _video_length_s(self) -> float:
        if self._length_s is None:
            clip: Clip = self.group[0][1][0]
            self._length_s = 0.0
            with suppress(ClipError):
                if clip.video:
                    self._length_s = (clip.end_s or probe(clip.video).duration_s) - clip.start_s
        return self._length_s


def _attempt_all(function: Callable, jobs: list[tuple[Any, ...]]) -> list[Any]:
    return [_attempt(function, job) for job in jobs]


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Hold Ctrl-C back, so that a process started in the block is deaf to it from the outset."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its first start would lift the hold.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent_pid: int, plugin_files: set[Path]) -> None:
    _follow_parent(parent_pid)
    # Imports make many objects and no garbage, and scanning them is a fifth of a worker's start.
    gc.set_threshold(50_000)
    for path in plugin_files:
        add_plugin(path)


def _follow_parent(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        for child in psutil.Process().children(recursive=True):
            child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
