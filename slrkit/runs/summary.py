"""Words a run's or a series' metrics as tables and notes, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from slrkit.tables import Column, Table, percent, percent_range, whole
from slrkit.wording import count

Metrics = Mapping[str, Any]

SPLIT_NAMES = {"test": "Test", "val": "Validation"}
SHARES = {"top1": "Top-1", "top5": "Top-5", "top10": "Top-10", "per_class_top1": "Per class"}
INTERVAL = Column("interval", "95% interval", percent_range)
_TOP1, *_OTHERS = (Column(key, title, percent) for key, title in SHARES.items())
SCORE_COLUMNS = (_TOP1, INTERVAL, *_OTHERS)


def data_line(data: Metrics) -> str:
    """Say what the data set holds."""
    present = f"{data['clips']:,} clips"
    if data["listed"] > data["clips"]:
        present = f"{data['clips']:,} of {data['listed']:,} clips present"
    splits = ", ".join(f"{split} {number:,}" for split, number in data["splits"].items())
    return f"{data['name']}: {present} ({splits}), {count(data['glosses'], 'gloss')}."


def score_row(scores: Metrics) -> dict[str, Any]:
    """Return the values under SCORE_COLUMNS, of what `accuracy` measured."""
    return {key: scores[key] for key in ("top1", "top5", "top10")} | {
        "interval": tuple(scores["intervals"]["top1"]),
        "per_class_top1": scores["per_class"]["top1"],
    }


def accuracy_table(metrics: Metrics, split: str) -> Table:
    """Tabulate each stream, then the fusion."""
    entry = metrics["splits"][split]
    failed = f" ({entry['failed']:,} more failed and are not counted)" if entry["failed"] else ""
    title = (
        f"{SPLIT_NAMES[split]} accuracy of {metrics['recipe']}, {entry['clips']:,} clips{failed}"
    )
    rows = [
        {"stream": name, "origin": metrics["training"][name]["origin"]} | score_row(scores)
        for name, scores in entry["streams"].items()
    ]
    rows.append({"stream": f"fused ({metrics['fusion']})"} | score_row(entry["fused"]))
    columns = Column("stream", "Stream"), Column("origin", "Starts from"), *SCORE_COLUMNS
    return Table(title, columns, rows, caveat=metrics["caveat"])


def notes(metrics: Metrics) -> list[str]:
    """List what a reader of the scores should know."""
    lines = [data_line(metrics["data"]), *metrics["notes"]]
    lines += [f"Keypoints: {use}." for use in dict.fromkeys(metrics["keypoints"].values())]
    if "test" in metrics["splits"]:
        lines += filter(None, [signer_line(metrics["splits"]["test"]), published_line(metrics)])
    return lines


def signer_line(entry: Metrics, split: str = "test") -> str:
    """Say how many of a split's clips show a signer whom the model has seen."""
    if "clips_of_training_signers" not in entry:
        return "Signers are not known, so accuracy on a new signer may be lower."
    return (
        f"{entry['clips_of_training_signers']:,} of the {entry['clips']:,} "
        f"{SPLIT_NAMES[split].lower()} clips show a signer who is in the training clips."
    )


def published_line(metrics: Metrics) -> str:
    """Give the paper's figure, if one applies, with the share of its split that was scored."""
    if "published_top1" not in metrics or not (test := metrics["splits"].get("test")):
        return ""
    return (
        f"The paper reports {metrics['published_top1']:.1%} top-1. This run scored "
        f"{test['clips']:,} of the {test['listed']:,} official test clips"
        + (", so the two can't be compared." if test["clips"] < test["listed"] else ".")
    )


def scope(metrics: Metrics, split: str) -> list[str]:
    """Say briefly what a split's scores cover, for a table that leaves the run's folder."""
    entry = metrics["splits"][split]
    partial = entry["clips"] < entry["listed"]
    lines = [f"Scored: {entry['clips']:,} of the split's {entry['listed']:,} clips."] * partial
    if partial and split == "test" and "published_top1" in metrics:
        lines.append("The paper's figures are for the whole split, so they can't be compared.")
    return [*lines, signer_line(entry, split)]


def series_tables(metrics: Metrics) -> tuple[Table, Table]:
    """Tabulate each run of a series, and each stream's mean and spread."""
    [(split, entry)] = metrics["splits"].items()
    runs = [
        {key: run[key] for key in ("folder", "train_clips", "clips")} | score_row(run["fused"])
        for run in metrics["runs"]
    ]
    columns = Column("folder", "Run"), Column("train_clips", "Trained on", whole)
    each = Table(
        f"{SPLIT_NAMES[split]} accuracy of each run of {metrics['recipe']}",
        (*columns, Column("clips", "Scored", whole), *SCORE_COLUMNS),
        runs,
        caveat=metrics["caveat"],
    )
    measured = entry["streams"] | {f"fused ({metrics['fusion']})": entry["fused"]}
    rows = [
        {"stream": name} | {key: [scores[key], scores["spread"][key]] for key in SHARES}
        for name, scores in measured.items()
    ]
    figures = (Column(key, title, _with_spread) for key, title in SHARES.items())
    title = f"Mean ± standard deviation over {series_name(metrics)}"
    return each, Table(title, (Column("stream", "Stream"), *figures), rows)


def series_name(metrics: Metrics) -> str:
    """Say what a series varies: "5 folds by signer and 3 seeds"."""
    folds, seeds = metrics["folds"], len(metrics["seeds"])
    varied = [f"{folds} folds by signer"] * bool(folds) + [f"{seeds} seeds"] * (seeds > 1)
    return " and ".join(varied)


def series_notes(metrics: Metrics) -> list[str]:
    """List what a reader of a series' scores should know."""
    [(split, entry)] = metrics["splits"].items()
    pooled, runs = entry["pooled"], metrics["runs"]
    lines = [
        f"Over all {count(entry['clips'], 'clip')} scored, top-1 is {percent(pooled['top1'])} "
        f"(95% interval {percent_range(pooled['interval'])})."
    ]
    if failed := sum(run["failed"] for run in runs) // len(metrics["seeds"]):
        lines.append(f"{count(failed, 'clip')} failed. Each run's report gives the causes.")
    if metrics["folds"]:
        data = metrics["data"]
        lines.append(f"{data['name']}: {data['clips']:,} of {data['listed']:,} clips present.")
        lines.append("No test clip has a signer of its fold's training or validation clips.")
    else:
        lines += [data_line(metrics["data"]), signer_line(runs[0], split)]
    return lines + metrics["notes"]


def _with_spread(figures: list[float]) -> str:
    return f"{percent(figures[0])} ± {100 * figures[1]:.1f}"
