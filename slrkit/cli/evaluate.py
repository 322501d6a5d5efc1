"""`slrkit evaluate`."""

from collections.abc import Mapping
from typing import Any

import click

from slrkit.cli import shared

_LISTED_FAILURES = 10


@click.command("evaluate")
@click.argument("model")
@click.option("--data", required=True, metavar="PATH", help="A labelled data set.")
@click.option(
    "--split",
    metavar="NAME",
    help="train, val, test or all [test, or all of a new data set that has no test split].",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change how the data set is read: data.mirrored=true.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one object, shaped like metrics.json.")
@shared.device
@shared.workers
def command(model: str, data: str, as_json: bool, **options: Any) -> None:
    """Score a trained model on a labelled data set.

    MODEL is a run folder or its model/.
    """
    from slrkit.inference.evaluation import evaluate
    from slrkit.progress import showing

    with showing():
        metrics = evaluate(model, data, **options)
    if as_json:
        shared.print_json(metrics)
    else:
        _print(metrics)


def _print(metrics: Mapping[str, Any]) -> None:
    from slrkit.runs.summary import SCORE_COLUMNS, data_line, score_row
    from slrkit.tables import Column, Table
    from slrkit.wording import count

    [(split, entry)] = metrics["splits"].items()
    scores = {**entry["streams"], f"fused ({metrics['fusion']})": entry["fused"]}
    rows = [{"stream": name} | score_row(one) for name, one in scores.items()]
    sure, failed = entry["sure"], metrics["failed"]
    right = f", and {sure['top1']:.1%} of those are right" if sure["clips"] else ""
    lines = [
        f"It is sure of {count(sure['clips'], 'clip')}{right}. "
        f"The expected calibration error is {entry['calibration_error']:.3f}.",
        data_line(metrics["data"]),
        *metrics["notes"],
    ]
    if failed:
        lines.append(f"Failed and not counted: {count(len(failed), 'clip')}. --json lists all.")
        lines += [f"  {one['clip']}: {one['error']}." for one in failed[:_LISTED_FAILURES]]
    title = f"Accuracy of {metrics['recipe']} on {count(entry['clips'], 'clip')} ({split})"
    columns = Column("stream", "Stream"), *SCORE_COLUMNS
    shared.show(Table(title, columns, rows, lines, metrics["caveat"]), total_row=True)
