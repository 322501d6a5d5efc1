"""`slrkit plugins` and `slrkit recipes`."""

from typing import get_args

import click

from slrkit.cli import shared
from slrkit.errors import RecipeError
from slrkit.hooks import Kind


@click.command()
def plugins() -> None:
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


@click.command()
@click.argument("name", required=False)
def recipes(name: str | None) -> None:
    """List the installed recipes, or print one to start your own from."""
    from slrkit.recipes.files import find_recipe, read_document
    from slrkit.registry import installed

    if name:
        click.echo(find_recipe(name).read_bytes(), nl=False)
        return
    rows = []
    for known, path in installed().recipes.items():
        try:
            rows.append((known, str(read_document(path).get("description", ""))))
        except RecipeError as error:
            rows.append((known, f"Faulty: {error}"))
    shared.print_table(("Name", "Description"), rows, text_columns=2)
