"""`slrkit preview`."""

from typing import Any

import click

from slrkit.cli import shared


@click.command("preview", short_help="Show what each stream sees of a clip.")
@click.argument("recipe")
@click.argument("video")
@click.option("--out", metavar="FILE", help="A .png, .jpg or .mp4 [<video stem>-preview.png].")
@click.option(
    "--augmented",
    type=click.IntRange(0, 8),
    default=1,
    show_default=True,
    metavar="N",
    help="Training views to show of each stream.",
)
@click.option(
    "--columns",
    type=click.IntRange(1, 32),
    default=6,
    show_default=True,
    metavar="N",
    help="Moments in each row of a sheet.",
)
@shared.preset
@shared.recipe_settings
@click.option("--seed", type=int, metavar="N", help="Seeds the augmentation.")
@shared.mirrored
@shared.device
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def command(recipe: str, video: str, **options: Any) -> None:
    """Draw VIDEO with its skeleton and boxes, and what each stream receives of it.

    RECIPE is a file, a name from `slrkit recipes` or a run folder. Nothing is trained.
    """
    import slrkit

    click.echo(slrkit.preview(recipe, video, **options))
