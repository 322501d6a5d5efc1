"""`slrkit recipes`."""

import click

from slrkit.cli import shared
from slrkit.errors import RecipeError


@click.command("recipes")
@click.argument("name", required=False)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of recipes, for an editor.")
def command(name: str | None, schema: bool) -> None:
    """List the installed recipes, or print one to start your own from."""
    from slrkit.recipes.files import find_recipe, read_document
    from slrkit.registry import installed

    if schema:
        from slrkit.kit.schemas import recipe_schema

        shared.print_json(recipe_schema())
        return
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
