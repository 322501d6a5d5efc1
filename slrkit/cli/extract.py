"""`slrkit extract`."""

from typing import Any

import click

from slrkit.cli import shared


@click.command("extract")
@click.argument("videos", nargs=-1, required=True, metavar="VIDEO...")
@click.option("--extractor", required=True, metavar="NAME", help="One from `slrkit plugins`.")
@click.option("--out", required=True, metavar="DIR", help="Gets <video stem>.<format> for each.")
@click.option(
    "--format", type=click.Choice(["pose", "npz"]), help="[pose for keypoints, npz for the rest]"
)
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="An extractor option.")
@click.option("--fps", type=float, help="Resample to this frame rate [keep every frame].")
@shared.mirrored
@shared.device
@shared.workers
@shared.clip_timeout
def command(videos: tuple[str, ...], **options: Any) -> None:
    """Run one extractor, and write a file for each video."""
    import slrkit
    from slrkit.progress import showing

    with showing():
        results = slrkit.extract(videos, **options)
    for result in results:
        if result.file:
            click.echo(result.file)
    shared.fail_on({result.video: result.error for result in results})
