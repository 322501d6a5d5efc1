"""`slrkit run`."""

from typing import Any

import click

from slrkit.cli import shared


@click.command("run", short_help="Extract, train each stream, fuse and evaluate.")
@click.argument("recipe")
@click.option("--data", metavar="PATH", help="The data set [a synthetic demo].")
@click.option("--out", metavar="DIR", help="The run folder [a free one under runs/].")
@click.option("--preset", metavar="NAME", help="paper, the recipe as written, or quick, for a CPU.")
@click.option("--seed", type=int, metavar="N", help="Seeds the training [the recipe's, or 0].")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change the recipe: 'streams.*.epochs=5', data.glosses=10.",
)
@click.option("--from", "start_from", metavar="MODEL", help="Train on from this model's weights.")
@shared.device
@shared.workers
@shared.clip_timeout
@click.option("--overwrite", is_flag=True, help="Replace another run's results in --out.")
def command(recipe: str, **options: Any) -> None:
    """Extract, train each stream, fuse and evaluate.

    RECIPE is a file, or a name from `slrkit recipes`. After an interruption, the same command
    carries on where it stopped.
    """
    import slrkit
    from slrkit.runs import summary

    result = slrkit.run(recipe, **options)
    metrics, split = result.metrics, next(iter(result.metrics["splits"]))
    console = shared.output()
    console.print(f"\n{summary.table_title(metrics, split)}", style="bold", soft_wrap=True)
    if metrics["caveat"]:
        console.print(metrics["caveat"], style="yellow", soft_wrap=True)
    console.print()
    rows = summary.table_rows(metrics, split)
    shared.print_table(summary.COLUMNS, rows, text_columns=2, total_row=True)
    lines = ["", *summary.notes(metrics)]
    if metrics["failed"]:
        lines.append(f"Clips that failed: {len(metrics['failed']):,}. The report gives each cause.")
    lines += ["", f"Report: {result.folder / 'report.html'}", "Next:"]
    lines.append("  " + shared.command_line("slrkit", "predict", result.folder, result.example))
    if options["data"] is None:
        own_clips = (
            "--data",
            "YOUR_CLIPS",
            *(["--preset", "quick"] * (metrics["preset"] == "quick")),
        )
        lines.append("  " + shared.command_line("slrkit", "run", recipe, *own_clips))
    console.print("\n".join(lines), soft_wrap=True)
