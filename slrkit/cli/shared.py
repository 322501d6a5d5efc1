"""Options and output that several commands have."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

import click

import slrkit
from slrkit.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from slrkit.tables import Table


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
preset = click.option(
    "--preset", metavar="NAME", help="paper, the recipe as written, or quick, for a CPU."
)
recipe_settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change the recipe: 'streams.*.epochs=5', data.glosses=10.",
)
scored_split = click.option(
    "--split", type=click.Choice(["test", "val"]), help="[test, where the run has it]"
)


def table_format(command: Callable) -> Callable:
    """Add `--format` and `--json`."""
    formats = click.Choice(["table", "csv", "markdown", "latex"])
    command = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")(command)
    return click.option("--format", type=formats, default="table", show_default=True)(command)


def _add_plugins(_context: click.Context, _option: click.Parameter, files: Sequence[str]) -> None:
    for file in files:
        slrkit.add_plugin(file)


plugin = click.option(
    "--plugin",
    multiple=True,
    expose_value=False,
    callback=_add_plugins,
    metavar="FILE.py",
    help="Also load the plug-in in this Python file.",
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


def show(table: "Table", format: str = "table", *, total_row: bool = False) -> None:
    """Print a table of results for the terminal, or as the UTF-8 text of a file."""
    if format != "table":
        click.echo(getattr(table, f"to_{format}")().encode(errors="backslashreplace"), nl=False)
        return
    console = output()
    console.print(table.title, style="bold", soft_wrap=True)
    if table.caveat:
        console.print(table.caveat, style="yellow", soft_wrap=True)
    if table.rows:
        console.print()
        titles = [column.title for column in table.columns]
        texts = len(list(takewhile(lambda column: not column.show, table.columns)))
        print_table(titles, table.cells(), text_columns=texts, total_row=total_row)
    if table.notes:
        console.print("\n" + "\n".join(table.notes), soft_wrap=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def command_line(*words: object) -> str:
    """Quote a command for the user's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def fail_on(errors: Mapping[str, str | None]) -> None:
    """Raise one error that names each video that has a cause of failure."""
    if lines := [f"{video}: {cause}." for video, cause in errors.items() if cause]:
        listing = f"{len(lines)} videos can't be used:\n  " * (len(lines) > 1) + "\n  ".join(lines)
        raise InputError(listing)
