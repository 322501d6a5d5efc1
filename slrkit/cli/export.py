"""`slrkit export`."""

from pathlib import Path

import click

from slrkit.cli import answers, shared


@click.command("export")
@click.argument("model")
@click.option("--out", required=True, metavar="DIR", help="Gets <stream>.onnx and export.json.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier export in --out.")
def command(model: str, out: str, overwrite: bool) -> None:
    """Write a model's streams as ONNX, checked against torch."""
    from slrkit.exporting.folder import DESCRIPTION, export
    from slrkit.progress import showing

    with showing():
        description = export(model, out=out, overwrite=overwrite)
    rows = [
        (str(Path(out, s["file"])), ", ".join(s["inputs"]), f"{s['difference_from_torch']:.1e}")
        for s in description["streams"].values()
    ]
    shared.print_table(("Graph", "Inputs", "Difference from torch"), rows, text_columns=2)
    click.echo(f"\nGlosses and fusion: {Path(out, DESCRIPTION)}")
    answers.print_caveat(description["caveat"])
