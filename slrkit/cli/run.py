"""`slrkit run`."""

from typing import TYPE_CHECKING, Any

import click

from slrkit.cli import shared

if TYPE_CHECKING:
    from slrkit import RunResult, Series


def _seeds(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[int]:
    try:
        return [int(word) for words in lists for word in words.split(",")]
    except ValueError as error:
        raise click.BadParameter("expected whole numbers, as in 0,1,2.") from error


@click.command("run", short_help="Extract, train each stream, fuse and evaluate.")
@click.argument("recipe")
@click.option("--data", metavar="PATH", help="The data set [a synthetic demo].")
@click.option("--out", metavar="DIR", help="The run folder [a free one under runs/].")
@shared.preset
@click.option(
    "--seed",
    "seeds",
    multiple=True,
    callback=_seeds,
    metavar="N[,N...]",
    help="Seeds the training [the recipe's, or 0]. Several give a mean and a spread.",
)
@click.option("--from", "start_from", metavar="MODEL", help="Train on from this model's weights.")
@click.option(
    "--folds", type=click.IntRange(2), metavar="K", help="Cross-validate over K folds of signers."
)
@shared.recipe_settings
@shared.device
@click.option(
    "--ray",
    metavar="ADDRESS",
    help="Extract and train on a Ray cluster: its head's HOST:PORT, auto, or local to start one.",
)
@shared.workers
@shared.clip_timeout
@click.option(
    "--track",
    "trackers",
    multiple=True,
    metavar="NAME",
    help="Log training to one of accelerate's trackers, or none [tensorboard, if installed].",
)
@click.option("--pictures", is_flag=True, help="Show video frames of mistakes in the report.")
@click.option("--overwrite", is_flag=True, help="Replace another run's results in --out.")
def command(
    recipe: str, seeds: list[int], folds: int | None, trackers: tuple[str, ...], **options: Any
) -> None:
    """Extract, train each stream, fuse and evaluate.

    RECIPE is a file, or a name from `slrkit recipes`. After an interruption, the same command
    carries on where it stopped.
    """
    import slrkit
    from slrkit.runs.launcher import follow, is_follower

    if is_follower():
        # The leader reports. An exit with its error would have the launcher kill it before then.
        follow()
        return
    if trackers:
        options["trackers"] = [name for name in trackers if name != "none"]
    if folds or len(seeds) > 1:
        _show_series(slrkit.repeat(recipe, seeds=seeds, folds=folds, **options))
    else:
        result = slrkit.run(recipe, seed=seeds[0] if seeds else None, **options)
        _show_run(result, recipe, is_demo=options["data"] is None)


def _show_run(result: "RunResult", recipe: str, *, is_demo: bool) -> None:
    from slrkit.registry import installed
    from slrkit.runs import summary

    metrics = result.metrics
    click.echo()
    shared.show(summary.accuracy_table(metrics, next(iter(metrics["splits"]))), total_row=True)
    lines = ["", *summary.notes(metrics)]
    if metrics["failed"]:
        lines.append(f"Clips that failed: {len(metrics['failed']):,}. The report gives each cause.")
    lines += ["", f"Report: {result.folder / 'report.html'}", "Next:"]
    steps: list[list[object]] = [["predict", result.folder, result.example]]
    if is_demo:
        # A reduced preset makes no recogniser worth using.
        advised = "lite" if metrics["preset"] == "quick" else recipe
        steps.append(["run", advised, "--data", "YOUR_CLIPS"])
    plugins = [word for file in installed().files.values() for word in ("--plugin", file)]
    lines += ["  " + shared.command_line("slrkit", *step, *plugins) for step in steps]
    shared.output().print("\n".join(lines), soft_wrap=True)


def _show_series(series: "Series") -> None:
    from slrkit.runs import summary

    for table, total_row in zip(summary.series_tables(series.metrics), (False, True), strict=True):
        click.echo()
        shared.show(table, total_row=total_row)
    lines = [*summary.series_notes(series.metrics), "", f"Report: {series.folder / 'report.html'}"]
    shared.output().print("\n" + "\n".join(lines), soft_wrap=True)
