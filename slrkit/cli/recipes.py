"""`slrkit recipes`."""

import click

from slrkit.cli import shared
from slrkit.errors import RecipeError


@click.command("recipes")
@click.argument("name", required=False)
def command(name: str | None) -> None:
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
