"""Fills the report's templates."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from slrkit.progress import duration
from slrkit.runs import summary
from slrkit.runs.answers import Answer
from slrkit.runs.report import curves, findings, sketches
from slrkit.tables import percent, percent_range, whole
from slrkit.wording import count


def run_page(
    metrics: summary.Metrics,
    answers: Sequence[Answer],
    *,
    recipe: str,
    sketcher: sketches.Sketcher,
) -> str:
    """Write a run's report, given its answers for the first split in `metrics`."""
    return _page("run.html", metrics, answers, recipe=recipe, sketcher=sketcher)


def series_page(metrics: summary.Metrics, answers: Sequence[Answer]) -> str:
    """Write a series' report, given the answers of all of its runs."""
    return _page("series.html", metrics, answers, sketcher=None)


def _page(name: str, metrics: summary.Metrics, answers: Sequence[Answer], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    wording = percent, percent_range, whole, duration
    environment.filters |= {word.__name__: word for word in wording} | {"counted": count}
    environment.globals |= {"summary": summary, "curves": curves, "findings": findings}
    environment.globals |= {"SIDE": sketches.SIDE}
    script = files(__package__).joinpath("tables.js").read_text(encoding="utf-8")
    split = next(iter(metrics["splits"]))
    return environment.get_template(name).render(
        metrics=metrics,
        split=split,
        entry=metrics["splits"][split],
        found=findings.Findings.of(answers),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
