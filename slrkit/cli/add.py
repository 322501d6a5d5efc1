"""`slrkit add`."""

from typing import Any

import click

from slrkit.cli import shared


@click.command("add")
@click.argument("model")
@click.option("--data", required=True, metavar="PATH", help="A few clips of each new gloss.")
@click.option("--out", required=True, metavar="DIR", help="A new folder for the grown model.")
@click.option(
    "--set", "settings", multiple=True, metavar="data.KEY=VALUE", help="Change a data setting."
)
@shared.device
@shared.workers
def command(model: str, data: str, **options: Any) -> None:
    """Add glosses to a model from a few clips each, with no training."""
    from slrkit.progress import showing
    from slrkit.vocabulary.adding import add_glosses
    from slrkit.wording import count, some

    with showing():
        added = add_glosses(model, data, **options)
    click.echo(f"{options['out']} knows {count(len(added), 'more gloss')}: {some(added)}.")
