"""`slrkit predict`."""

import json
from typing import Any

import click

from slrkit.cli import shared


@click.command("predict")
@click.argument("model")
@click.argument("videos", nargs=-1, required=True, metavar="VIDEO...")
@click.option(
    "--top",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    metavar="K",
    help="Glosses to list.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
@shared.mirrored
@shared.device
@shared.workers
def command(
    model: str, videos: tuple[str, ...], as_json: bool, device: str, **options: Any
) -> None:
    """Name the sign in each video.

    MODEL is a run folder or its model/. The exit status is 2 if a video can't be used.
    """
    import slrkit
    from slrkit.progress import showing

    recogniser = slrkit.load(model, device=device)
    with showing():
        answers = recogniser.predict_many(videos, **options)
    if as_json:
        click.echo(json.dumps([answer.to_json() for answer in answers], indent=2))
    elif rows := [
        ("" if place else answer.video, guess.gloss, f"{guess.score:.1%}")
        for answer in answers
        for place, guess in enumerate(answer.predictions)
    ]:
        shared.print_table(("Video", "Gloss", "Score"), rows, text_columns=2)
        if recogniser.caveat:
            click.echo(f"\nAbout this model: {recogniser.caveat}")
    shared.fail_on({answer.video: answer.error for answer in answers})
