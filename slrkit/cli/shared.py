"""Options and output that several commands have."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from slrkit.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console


device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps."
)
workers = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Extraction processes [one a core].",
)
clip_timeout = click.option(
    "--clip-timeout",
    "clip_timeout_s",
    type=click.FloatRange(0, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="Give a clip up after this long, plus as much for each second of its video.",
)
mirrored = click.option(
    "--mirrored", is_flag=True, help="The videos are mirror images, as some front cameras save."
)


def output() -> "Console":
    """Return a console on standard output that takes no text for markup."""
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    return console


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    text_columns: int,
    total_row: bool = False,
) -> None:
    """Print the first `text_columns` flush left and the figures after them flush right."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, column in enumerate(columns):
        table.add_column(
            column, justify="left" if place < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*row)
    if total_row:
        table.rows[-1].style = "bold"
    output().print(table)


def command_line(*words: object) -> str:
    """Quote a command for the user's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def fail_on(errors: Mapping[str, str | None]) -> None:
    """Raise one error that names each video that has a cause of failure."""
    if lines := [f"{video}: {cause}." for video, cause in errors.items() if cause]:
        listing = f"{len(lines)} videos can't be used:\n  " * (len(lines) > 1) + "\n  ".join(lines)
        raise InputError(listing)
