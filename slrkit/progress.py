"""Progress on standard error: a bar on a terminal, occasional lines in a log."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from rich import filesize
from rich import progress as bars
from rich.console import Console

logger = logging.getLogger(__name__)
console = Console(stderr=True, markup=False, highlight=False, emoji=False)
_shown = ContextVar("progress_shown", default=False)
_LINE_INTERVAL_S = 30
_LISTED_LINES = 10


@contextmanager
def showing(shown: bool = True) -> Iterator[None]:
    """Show the progress of the work done inside the block."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def task(title: str, total: int, *, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yield `advance(status="")`, to be called after each of `total` steps."""
    if not _shown.get():
        yield lambda status="": None
    elif console.is_terminal or console.is_jupyter:
        with _bar() as bar:
            row = bar.add_task(title, total=total, completed=done, status="")
            yield lambda status="": bar.update(row, advance=1, status=status)
    else:
        yield _Lines(title, total, done).advance


def warn_of(lines: Sequence[str], where_else: str = "") -> None:
    """Log the first few lines as warnings, and count the rest."""
    for line in lines[:_LISTED_LINES]:
        logger.warning("%s", line)
    if (rest := len(lines) - _LISTED_LINES) > 0:
        logger.warning("%d more like these%s.", rest, f"; {where_else}" if where_else else "")


def duration(seconds: float) -> str:
    """Round a duration to the unit that a person would use."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.{int(seconds < 10 * size)}f} {unit}"
    return f"{seconds:.0f} s"


def file_size(size_bytes: float) -> str:
    return filesize.decimal(round(size_bytes))


def _bar() -> bars.Progress:
    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=24),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left  {task.fields[status]}", markup=False),
        console=console,
        transient=True,
        speed_estimate_period=600,
        refresh_per_second=4,
    )


class _Lines:
    def __init__(self, title: str, total: int, done: int) -> None:
        self.title, self.total, self.first, self.done = title, total, done, done
        self.started = self.printed = time.monotonic()

    def advance(self, status: str = "") -> None:
        self.done += 1
        now = time.monotonic()
        if now - self.printed >= _LINE_INTERVAL_S:
            self.printed = now
            left = (now - self.started) / (self.done - self.first) * (self.total - self.done)
            line = f"{self.title}: {self.done / self.total:.0%}, {duration(left)} left  {status}"
            console.print(line.rstrip(), soft_wrap=True)
