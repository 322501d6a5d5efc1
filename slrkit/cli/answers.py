"""Options and output of the commands that use a trained model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from slrkit.inference.answers import Prediction
    from slrkit.inference.segmenter import Pauses

top = click.option(
    "--top",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    metavar="K",
    help="Glosses to list.",
)


def _pauses(_context: click.Context, _option: click.Parameter, pairs: Sequence[str]) -> "Pauses":
    from slrkit.inference.segmenter import Pauses
    from slrkit.options import validated
    from slrkit.recipes.settings import Document, apply_settings

    values: Document = {}
    apply_settings(values, pairs)
    return validated(Pauses, values, "")


pauses = click.option(
    "--set",
    "pauses",
    multiple=True,
    callback=_pauses,
    metavar="KEY=VALUE",
    help="Change what separates signs: rest_s=0.5, rest_below=0.8.",
)


def shown(answer: "Prediction", place: int) -> list[str]:
    """Return a ranked gloss and its score for a table. The best is marked if it is unsure."""
    gloss, score = answer.predictions[place]
    return [gloss + " (unsure)" * (answer.unsure and not place), f"{score:.1%}"]


def print_caveat(caveat: str, *, err: bool = False) -> None:
    if caveat:
        click.echo(f"\nAbout this model: {caveat}", err=err)
