"""`slrkit plugins`."""

from pathlib import Path
from typing import get_args

import click

from slrkit.cli import shared
from slrkit.hooks import Kind


@click.command("plugins", short_help="List plug-ins, show one's options, or start your own.")
@click.argument("words", nargs=-1, metavar="[NAME | new NAME]")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(get_args(Kind)),
    help="With new: what the package offers; may be repeated [stream].",
)
@click.option("--out", type=Path, metavar="DIR", help="With new: its folder [slrkit-NAME].")
def command(words: tuple[str, ...], kinds: tuple[Kind, ...], out: Path | None) -> None:
    """List the installed extractors, streams, fusions and readers.

    With NAME, show the options of one. `new NAME` writes a working package to start from.
    """
    match words, bool(kinds or out):
        case ("new", name), _:
            _start(name, kinds or ("stream",), out)
        case (name,), False if name != "new":
            _describe(name)
        case (), False:
            _list()
        case _:
            raise click.UsageError("Give nothing, NAME, or `new NAME` with its options.")


def _list() -> None:
    from slrkit.registry import installed

    rows = [
        ("" if place else kind, offer.name, offer.summary)
        for kind in get_args(Kind)
        for place, offer in enumerate(installed().offers(kind))
    ]
    shared.print_table(("Kind", "Name", "Summary"), rows, text_columns=3)
    for fault in installed().faults:
        click.echo(fault, err=True)


def _describe(name: str) -> None:
    from slrkit.kit.schemas import option_tables

    for place, table in enumerate(option_tables(name)):
        click.echo("\n" * bool(place), nl=False)
        shared.show(table)


def _start(name: str, kinds: tuple[Kind, ...], out: Path | None) -> None:
    from slrkit.kit.scaffold import write_package

    folder = write_package(name, kinds, out)
    click.echo(f"Wrote {folder}\nNext:")
    # pip takes a bare name for a package to download, so the folder is given as a path.
    steps = ("pip", "install", "-e", folder.absolute()), ("slrkit", "run", name)
    click.echo("\n".join(f"  {shared.command_line(*step)}" for step in steps))
