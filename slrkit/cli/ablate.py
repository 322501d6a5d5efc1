"""`slrkit ablate`."""

from typing import Any

import click

from slrkit.cli import shared


@click.command("ablate", short_help="Score every subset of a run's streams.")
@click.argument("run")
@click.option("--recipes", "recipes_only", is_flag=True, help="Only subsets that are a recipe.")
@click.option("--fusion", metavar="NAME", help="Try this fusion [the run's].")
@click.option(
    "--by", type=click.Choice(["gloss", "signer"]), help="Each stream's top-1 for each of these."
)
@shared.scored_split
@shared.table_format
def command(run: str, format: str, as_json: bool, **options: Any) -> None:
    """Fuse every subset of the streams of RUN, from its stored scores. Nothing is trained."""
    import slrkit

    table = slrkit.ablate(run, **options)
    if as_json:
        shared.print_json(table.to_json())
    else:
        shared.show(table, format)
