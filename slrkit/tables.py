"""A table of results, written as CSV, Markdown or LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r'\texttt{"}',
        "–": "--", "±": r"$\pm$",
    }
)  # fmt: skip


def percent(share: float) -> str:
    return f"{share:.1%}"


def percent_range(interval: Sequence[float]) -> str:
    return f"{interval[0]:.0%}–{interval[1]:.0%}"


def whole(number: int) -> str:
    return f"{number:,}"


@dataclass(frozen=True)
class Column:
    """`show` words the figure that a row holds under `key`. Without it, the column is text."""

    key: str
    title: str
    show: Callable[[Any], str] | None = None

    def cell(self, row: Mapping[str, Any]) -> str:
        value = row.get(self.key)
        return "" if value is None else " ".join((self.show or str)(value).split())


@dataclass(frozen=True)
class Table:
    """Figures, and how to show them.

    Attributes:
        rows: Unrounded values by column key; `pandas.DataFrame(table.rows)` takes them.
            Accuracies are fractions, and an interval is (low, high).
        caveat: Says that the data was synthetic or the preset reduced.
    """

    title: str
    columns: Sequence[Column]
    rows: list[dict[str, Any]]
    notes: Sequence[str] = ()
    caveat: str = ""

    def cells(self) -> list[list[str]]:
        """Word each row."""
        return [[column.cell(row) for column in self.columns] for row in self.rows]

    def to_json(self) -> dict[str, Any]:
        return {"title": self.title, "caveat": self.caveat, "notes": self.notes, "rows": self.rows}

    def to_csv(self) -> str:
        """Write the unrounded values, with two columns for an interval."""
        rows = [_flat({c.key: row.get(c.key) for c in self.columns}) for row in self.rows]
        keys = [key for column in self.columns for key in _csv_keys(column.key, rows)]
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(as_text, [*keys, "caveat"]))
        for row in rows:
            values = [*map(row.get, keys), self.caveat]
            writer.writerow(as_text(v) if isinstance(v, str) else v for v in values)
        return text.getvalue()

    def to_markdown(self) -> str:
        lines = [
            [_markdown(column.title) for column in self.columns],
            ["---:" if column.show else "---" for column in self.columns],
            *(list(map(_markdown, row)) for row in self.cells()),
        ]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        notes = " ".join(map(_markdown, filter(None, [self.caveat, *self.notes])))
        return "\n\n".join(filter(None, [f"**{_markdown(self.title)}**", grid, notes])) + "\n"

    def to_latex(self) -> str:
        """Write a `table` environment, which needs the booktabs package."""
        head, *body = (
            "    " + " & ".join(map(_latex, line)) + r" \\"
            for line in [[column.title for column in self.columns], *self.cells()]
        )
        caption = " ".join(filter(None, [f"{self.title}.", self.caveat, *self.notes]))
        sides = "".join("r" if column.show else "l" for column in self.columns)
        lines = [
            r"\begin{table}", r"  \centering", rf"  \caption{{{_latex(caption)}}}",
            rf"  \begin{{tabular}}{{{sides}}}", r"    \toprule", head, r"    \midrule", *body,
            r"    \bottomrule", r"  \end{tabular}", r"\end{table}",
        ]  # fmt: skip
        return "\n".join(lines) + "\n"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a cell for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    pairs = {key: value for key, value in row.items() if isinstance(value, tuple)}
    ends = {f"{k}_{end}": v[at] for k, v in pairs.items() for at, end in enumerate(("low", "high"))}
    return row | ends


def _csv_keys(key: str, rows: list[dict[str, Any]]) -> list[str]:
    is_interval = any(isinstance(row[key], tuple) for row in rows)
    return [f"{key}_low", f"{key}_high"] if is_interval else [key]


def _markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    apart = (part.translate(_LATEX) for part in re.split(r"(?<=-)(?=-)", " ".join(text.split())))
    return "{}".join(apart)
