"""`slrkit lookup`."""

from typing import Any

import click

from slrkit.cli import shared
from slrkit.cli.answers import print_caveat


@click.command("lookup")
@click.argument("model")
@click.argument("videos", nargs=-1, required=True, metavar="VIDEO...")
@click.option("--dictionary", required=True, metavar="DIR", help="A folder of videos of signs.")
@click.option("--top", type=click.IntRange(1), default=5, metavar="K", help="Entries to list [5].")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
@shared.mirrored
@shared.device
@shared.workers
def command(
    model: str, videos: tuple[str, ...], as_json: bool, device: str, **options: Any
) -> None:
    """Find the dictionary videos that are most like each video."""
    from slrkit.model import load
    from slrkit.progress import showing
    from slrkit.vocabulary.lookup import look_up

    loaded = load(model, device=device)
    with showing():
        answers = look_up(loaded, videos, **options)
    if as_json:
        shared.print_json([answer.to_json() for answer in answers])
    elif rows := [
        ("" if place else answer.video, entry, f"{similarity:.2f}")
        for answer in answers
        for place, (entry, similarity) in enumerate(answer.entries)
    ]:
        shared.print_table(("Video", "Entry", "Similarity"), rows, text_columns=2)
        print_caveat(loaded.caveat)
    shared.fail_on({answer.video: answer.error for answer in answers})
