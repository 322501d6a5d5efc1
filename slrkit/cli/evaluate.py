"""`slrkit evaluate`."""

import json
from collections.abc import Mapping
from typing import Any

import click

from slrkit.cli import answers, shared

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
        click.echo(json.dumps(metrics, indent=2))
    else:
        _print(metrics)


def _print(metrics: Mapping[str, Any]) -> None:
    from slrkit.data.names import count
    from slrkit.runs.summary import data_line

    [(split, entry)] = metrics["splits"].items()
    click.echo(f"Accuracy of {metrics['recipe']} on {count(entry['clips'], 'clip')} ({split})\n")
    scores = {**entry["streams"], f"fused ({metrics['fusion']})": entry["fused"]}
    rows = [
        (
            name,
            f"{one['top1']:.1%}",
            "{:.0%}–{:.0%}".format(*one["intervals"]["top1"]),
            *(f"{share:.1%}" for share in (one["top5"], one["top10"], one["per_class"]["top1"])),
        )
        for name, one in scores.items()
    ]
    columns = "Stream", "Top-1", "95% interval", "Top-5", "Top-10", "Per class"
    shared.print_table(columns, rows, text_columns=1, total_row=True)
    sure, failed = entry["sure"], metrics["failed"]
    right = f", and {sure['top1']:.1%} of those are right" if sure["clips"] else ""
    lines = [
        f"\nIt is sure of {count(sure['clips'], 'clip')}{right}. "
        f"The expected calibration error is {entry['calibration_error']:.3f}.",
        data_line(metrics["data"]),
        *metrics["notes"],
    ]
    if failed:
        lines.append(f"Failed and not counted: {count(len(failed), 'clip')}. --json lists all.")
        lines += [f"  {one['clip']}: {one['error']}." for one in failed[:_LISTED_FAILURES]]
    click.echo("\n".join(lines))
    answers.print_caveat(metrics["caveat"])
