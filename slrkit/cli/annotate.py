"""`slrkit annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slrkit.cli import answers, shared
from slrkit.errors import InputError

if TYPE_CHECKING:
    from slrkit.inference.annotation import Annotations

_FORMATS = ("eaf", "vtt", "csv", "json")


@click.command("annotate", short_help="Find and name the signs in a long video.")
@click.argument("model")
@click.argument("video")
@click.option(
    "--out",
    "outs",
    multiple=True,
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write an .eaf (ELAN), .vtt, .csv or .json file. Repeat it for several.",
)
@click.option("--format", type=click.Choice(_FORMATS), help="Print this instead of a table.")
@click.option("--json", "format", flag_value="json", help="The same as --format json.")
@click.option("--overwrite", is_flag=True, help="Replace an --out file that exists.")
@answers.top
@answers.pauses
@shared.mirrored
@shared.device
@shared.workers
def command(
    model: str,
    video: str,
    outs: tuple[Path, ...],
    format: str | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Find and name the signs in a long video, where pauses or cuts separate them.

    This is not translation: the signs of fluent signing flow into each other, and are not found.
    """
    formats = {out: _format_of(out, overwrite=overwrite) for out in outs}
    from slrkit.inference.annotation import annotate
    from slrkit.inference.annotation_files import render
    from slrkit.progress import showing
    from slrkit.storage import write_file
    from slrkit.wording import count, some

    with showing():
        found = annotate(model, video, **options)
    for out, kind in formats.items():
        write_file(out, render(found, kind, out.absolute().parent))
    if format:
        click.echo(render(found, format, Path.cwd()).rstrip("\n").encode(errors="backslashreplace"))
    elif outs:
        click.echo("\n".join(map(str, outs)))
    elif found.signs:
        _print(found)
    unsure = sum(sign.prediction.unsure for sign in found.signs)
    click.echo(f"Found {count(len(found.signs), 'sign')}, {unsure:,} of them unsure.", err=True)
    answers.print_caveat(found.caveat, err=bool(format or outs))
    if found.gaps:
        raise InputError(f"{video}: skipped {some(found.gaps)}.")


def _format_of(out: Path, *, overwrite: bool) -> str:
    """Find any fault with an output file before the long work."""
    if (kind := out.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise InputError(f"{out}: the name must end in .eaf, .vtt, .csv or .json.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists, and may hold your corrections. --overwrite replaces it.")
    from tempfile import TemporaryFile

    out.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out.parent).close()
    return kind


def _print(found: "Annotations") -> None:
    from slrkit.inference.annotation_files import clock

    rows = []
    for sign in found.signs:
        answer = sign.prediction
        named = [answer.error, ""] if answer.error else answers.shown(answer, 0)
        rows.append((clock(sign.start_s), clock(sign.end_s), *named))
    shared.print_table(("Start", "End", "Gloss", "Score"), rows, text_columns=3)
