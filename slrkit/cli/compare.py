"""`slrkit compare`."""

import click

from slrkit.cli import shared


@click.command("compare", short_help="Compare runs' settings and scores, with a paired test.")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@shared.scored_split
@shared.table_format
def command(runs: tuple[str, ...], split: str | None, format: str, as_json: bool) -> None:
    """Say how each RUN differs from the first, and whether its score does by more than chance.

    A RUN may be a series of seeds or folds. CSV holds the scores alone.
    """
    import slrkit

    settings, scores = slrkit.compare(*runs, split=split)
    if as_json:
        shared.print_json({"settings": settings.to_json(), "scores": scores.to_json()})
        return
    if format != "csv":
        shared.show(settings, format)
        click.echo()
    shared.show(scores, format)
