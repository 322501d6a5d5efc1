"""`slrkit check`: what a data set holds, and what is wrong with it."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from slrkit.cli import shared

if TYPE_CHECKING:
    from slrkit.checking.job import Report

_SHOWN_OF_A_KIND = 20


@click.command("check")
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option(
    "--set", "settings", multiple=True, metavar="data.KEY=VALUE", help="Change a data setting."
)
@click.option(
    "--keypoints",
    is_flag=True,
    help="Also find clips with no signer, a second person or few hands. Slow the first time.",
)
@shared.workers
def command(
    data: Path, as_json: bool, settings: tuple[str, ...], keypoints: bool, workers: int | None
) -> None:
    """Say what the data set DATA holds, and what is wrong with it."""
    from slrkit import progress
    from slrkit.checking.job import check

    with progress.showing():
        report = check(data, settings=settings, keypoints=keypoints, workers=workers)
    if as_json:
        shared.print_json(report.to_json())
    else:
        _show(report)


def _show(report: "Report") -> None:
    from slrkit.wording import count

    console = shared.output()
    console.soft_wrap = True
    dataset, facts = report.dataset, report.to_json()
    sizes = [count(facts["clips"], "clip"), count(facts["classes"], "gloss")]
    sizes += [count(facts["signers"], "signer")] if facts["signers"] else []
    console.print(f"{dataset.name}: {', '.join(sizes)}\n", style="bold")

    rows = []
    for split, listed in facts["listed_splits"].items():
        clips = dataset.split(split)
        signers = {clip.signer for clip in clips if clip.signer}
        numbers = (len(clips), listed, len({clip.gloss for clip in clips}), len(signers))
        rows.append([split, *(f"{number:,}" if number else "-" for number in numbers)])
    shared.print_table(["split", "clips", "listed", "glosses", "signers"], rows, text_columns=1)
    if dataset.notes:
        console.print("\n" + "\n".join(dataset.notes))

    by_kind = defaultdict(list)
    for problem in report.problems:
        by_kind[problem.kind].append(problem.message)
    for kind, messages in by_kind.items():
        console.print(f"\n{kind.replace('_', ' ').capitalize()}", style="bold yellow")
        for message in messages[:_SHOWN_OF_A_KIND]:
            console.print(f"  {message}")
        if len(messages) > _SHOWN_OF_A_KIND:
            console.print(
                f"  and {len(messages) - _SHOWN_OF_A_KIND:,} more; --json lists them all."
            )
    if not by_kind:
        console.print("\nNo problems found.", style="green")
