"""Words a run's metrics as a table and notes, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

Metrics = Mapping[str, Any]

COLUMNS = ("Stream", "Starts from", "Top-1", "95% interval", "Top-5", "Top-10", "Per class")
_SPLIT_NAMES = {"test": "Test", "val": "Validation"}


def data_line(data: Metrics) -> str:
    """Say what the data set holds."""
    present = f"{data['clips']:,} clips"
    if data["listed"] > data["clips"]:
        present = f"{data['clips']:,} of {data['listed']:,} clips present"
    splits = ", ".join(f"{split} {count:,}" for split, count in data["splits"].items())
    return f"{data['name']}: {present} ({splits}), {data['glosses']:,} glosses."


def table_title(metrics: Metrics, split: str) -> str:
    entry = metrics["splits"][split]
    failed = f" ({entry['failed']:,} more failed and are not counted)" if entry["failed"] else ""
    return (
        f"{_SPLIT_NAMES[split]} accuracy of {metrics['recipe']}, {entry['clips']:,} clips{failed}"
    )


def table_rows(metrics: Metrics, split: str) -> list[tuple[str, ...]]:
    """Return the cells under COLUMNS: each stream, then the fusion."""
    entry = metrics["splits"][split]
    rows = [
        (name, metrics["training"][name]["origin"], *_figures(scores))
        for name, scores in entry["streams"].items()
    ]
    return [*rows, (f"fused ({metrics['fusion']})", "", *_figures(entry["fused"]))]


def notes(metrics: Metrics) -> list[str]:
    """List what a reader of the scores should know."""
    lines = [data_line(metrics["data"]), *metrics["notes"]]
    lines += [f"Keypoints: {use}." for use in metrics["keypoints"].values()]
    if test := metrics["splits"].get("test"):
        if "clips_of_training_signers" in test:
            lines.append(
                f"{test['clips_of_training_signers']:,} of the {test['clips']:,} test clips show a "
                "signer who is in the training clips."
            )
        else:
            lines.append("Signers are not known, so accuracy on a new signer may be lower.")
        if "published_top1" in metrics:
            partial = test["clips"] < test["listed"]
            lines.append(
                f"The paper reports {metrics['published_top1']:.1%} top-1. This run scored "
                f"{test['clips']:,} of the {test['listed']:,} official test clips"
                + (", so the two can't be compared." if partial else ".")
            )
    return lines


def _figures(scores: Metrics) -> tuple[str, ...]:
    low, high = scores["intervals"]["top1"]
    rest = scores["top5"], scores["top10"], scores["per_class"]["top1"]
    return f"{scores['top1']:.1%}", f"{low:.0%}–{high:.0%}", *(f"{share:.1%}" for share in rest)
