"""`slrkit plugins`."""

from typing import get_args

import click

from slrkit.cli import shared
from slrkit.hooks import Kind


@click.command("plugins")
def command() -> None:
    """List the installed extractors, streams, fusions and readers."""
    from slrkit.registry import installed

    rows = [
        ("" if place else kind, offer.name, offer.summary)
        for kind in get_args(Kind)
        for place, offer in enumerate(installed().offers(kind))
    ]
    shared.print_table(("Kind", "Name", "Summary"), rows, text_columns=3)
    for fault in installed().faults:
        click.echo(fault, err=True)
