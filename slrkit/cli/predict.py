"""`slrkit predict`."""

from typing import Any

import click

from slrkit.cli import answers, shared


@click.command("predict")
@click.argument("model")
@click.argument("videos", nargs=-1, required=True, metavar="VIDEO...")
@answers.top
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each video.")
@shared.mirrored
@shared.device
@shared.workers
def command(
    model: str, videos: tuple[str, ...], as_json: bool, as_csv: bool, **options: Any
) -> None:
    """Name the sign in each video.

    MODEL is a run folder or its model/. A VIDEO may also be a keypoint file, or a folder of clips.
    The exit status is 2 if one can't be used.
    """
    if as_json and as_csv:
        raise click.UsageError("--json and --csv can't be given together.")
    from slrkit.inference.files import predict
    from slrkit.progress import showing

    with showing():
        found = predict(model, videos, **options)
    if as_json:
        shared.print_json([answer.to_json() for answer in found])
    elif as_csv:
        from slrkit.inference.tables import answers_csv

        table = answers_csv(["video"], [([answer.video], answer) for answer in found])
        click.echo(table.encode(errors="backslashreplace"), nl=False)
    elif rows := [
        ("" if place else answer.video, *answers.shown(answer, place))
        for answer in found
        for place in range(len(answer.predictions))
    ]:
        shared.print_table(("Video", "Gloss", "Score"), rows, text_columns=2)
        answers.print_caveat(found[0].caveat)
    shared.fail_on({answer.video: answer.error for answer in found})
