"""The one reader of tables, as people and spreadsheets save them. Every cell is text."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer

from slrkit.data.files import read_bytes
from slrkit.data.names import tidy
from slrkit.errors import InputError

# The comma comes last and so loses ties: it is also a decimal mark.
_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MAX_TITLE_ROWS = 50
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, slots=True)
class Row:
    """One row that is not blank.

    Attributes:
        line: Where it starts in the file, from 1.
        cells: Without surrounding white space.
        columns: The place of each named column that the table has.
    """

    path: Path
    line: int
    cells: Sequence[str]
    columns: Mapping[str, int]

    def __getitem__(self, column: str | int) -> str:
        """Return a cell by column name or place; "" if the row or the table lacks it."""
        place = column if isinstance(column, int) else self.columns.get(column, len(self.cells))
        return self.cells[place] if place < len(self.cells) else ""

    def text(self, column: str | int) -> str:
        """Return a cell that must not be empty."""
        if not (cell := self[column]):
            raise self.fault(column, "the cell is empty. Fill it in, or delete the row.")
        return cell

    def number(self, column: str | int) -> float:
        """Return a cell as a finite number, written with a decimal point or comma."""
        cell = self.text(column).replace("\N{MINUS SIGN}", "-")
        if _NUMBER.fullmatch(cell) and math.isfinite(value := float(cell.replace(",", "."))):
            return value
        raise self.fault(column, f"expected a number such as 1.5, got {cell!r}.")

    def fault(self, column: str | int, cause: str) -> InputError:
        """Build the error for one cell."""
        name = column + 1 if isinstance(column, int) else repr(column)
        return InputError(f"{self.path}, row {self.line}, column {name}: {cause}")


@dataclass(frozen=True)
class Sheet:
    """A table's rows, and notes on how it was read that belong in the data set's notes.

    Attributes:
        unused: The headings of the columns that were not asked for.
    """

    rows: list[Row]
    notes: tuple[str, ...]
    header: Sequence[str] = ()
    unused: Sequence[str] = ()


def read_table(
    path: Path,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Read the rows below the header that names all of `columns`.

    A heading matches whatever its case, spaces, underscores or bracketed unit. `aliases` maps
    other headings to column names; a column's own name wins over them.
    """
    text, notes = _decoded(path, encoding)
    header, records = _header(path, text, columns, aliases)
    found = _places(header, (*columns, *optional), aliases)
    if absent := [name for name in columns if name not in found]:
        raise InputError(
            f"{path}: no column is named {' or '.join(map(repr, absent))}. Expected a header row "
            f"with {', '.join(columns)}; found {', '.join(header)[:200]!r}."
        )
    for name, (first, *others) in found.items():
        if others:
            raise InputError(
                f"{path}: columns {first + 1} ({header[first]!r}) and {others[0] + 1} "
                f"({header[others[0]]!r}) could both be {name!r}. Rename one."
            )
    layout = {name: place for name, (place,) in found.items()}
    unused = {_heading(cell): cell for p, cell in enumerate(header) if p not in layout.values()}
    for name in optional:
        if name not in found and (near := get_close_matches(_heading(name), unused, cutoff=0.8)):
            raise InputError(
                f"{path}: is the column {unused[near[0]]!r} meant as {name!r}? "
                "Name it so, or something quite different."
            )
    width = max(place for place, cell in enumerate(header) if cell) + 1
    rows = [Row(path, line, cells, layout) for line, cells in records if cells != header]
    for row in rows:
        if any(row.cells[len(header) :]):
            raise InputError(
                f"{path}, row {row.line}: {len(row.cells)} cells under {width} headings. "
                "Put quotes around a cell that holds the separator."
            )
    return Sheet(rows, notes, header, [cell for cell in unused.values() if cell])


def read_rows(path: Path, width: int, *, limit: int | None = None) -> Sheet:
    """Read a table by position, from the first row of `width` cells that is not a title.

    That row may be a header: the caller knows. Index the rows by place, from 0.
    """
    text, notes = _decoded(path, None)
    first, records = _start(
        path, text, lambda cells: len(cells) >= width and sum(map(bool, cells)) > 1, keep=True
    )
    if len(first) < width:
        raise InputError(f"{path}: expected rows of {width} cells, found {len(first)}.")
    return Sheet([Row(path, line, cells, {}) for line, cells in islice(records, limit)], notes)


def has_columns(
    path: Path, columns: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> bool:
    """Say whether a file is a table whose header names all of `columns`."""
    try:
        header, _ = _header(path, _decoded(path, None)[0], columns, aliases)
    except InputError:
        return False
    return len(_places(header, columns, aliases)) == len(columns)


def _header(
    path: Path, text: str, columns: Sequence[str], aliases: Mapping[str, str] | None
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    return _start(path, text, lambda cells: len(_places(cells, columns, aliases)))


def _places(
    cells: Sequence[str], columns: Sequence[str], aliases: Mapping[str, str] | None
) -> dict[str, list[int]]:
    """Find the cells that could head each column."""
    by_heading: dict[str, list[int]] = {}
    for place, cell in enumerate(cells):
        by_heading.setdefault(_heading(cell), []).append(place)
    found = {name: by_heading.get(_heading(name), []) for name in columns}
    for name in columns:
        others = [_heading(alias) for alias, meant in (aliases or {}).items() if meant == name]
        found[name] = found[name] or sorted(p for o in others for p in by_heading.get(o, []))
    return {name: places for name, places in found.items() if places}


@lru_cache(maxsize=1024)
def _heading(cell: str) -> str:
    return re.sub(r"\(.*\)$|\[.*\]$|[\W_]", "", tidy(cell[:200]).lower())


def _decoded(path: Path, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    content = read_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: a workbook or an archive, not a table. Save it as CSV UTF-8.")
    advice = "Save it as CSV UTF-8, or name its encoding: --set data.options.encoding=NAME."
    if encoding:
        try:
            return content.decode(encoding), ()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path}: can't be read as {encoding}: {error}. {advice}") from error
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library ranks by how language-like the text is, which file names and glosses are not.
    match = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if match is None:
        raise InputError(f"{path}: not UTF-8, UTF-16 or Windows-1252 text. {advice}")
    note = f"{path.name} was read as Windows-1252. If its glosses look wrong: {advice}"
    return str(match), (note,) if match.encoding == "cp1252" else ()


def _start(
    path: Path, text: str, score: Callable[[Sequence[str]], int], *, keep: bool = False
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Find the separator and the early row that score best.

    Returns that row and the rows after it, which begin with it if `keep` is set.
    """
    head = text[: 1 << 16].replace("\r", "\n").split("\n")
    lines = list(islice(filter(str.strip, head), _MAX_TITLE_ROWS))
    if not lines:
        raise InputError(f"{path}: the file is empty.")

    def scores(separator: str) -> tuple[list[int], int]:
        rows = [[cell.strip() for cell in next(_reader([line], separator))] for line in lines]
        return sorted(map(score, rows), reverse=True), sum(len(row) > 1 for row in rows)

    separator = max(_SEPARATORS, key=scores)
    best = scores(separator)[0][0]
    records = _records(path, text, separator)
    for record in records:
        if score(record[1]) >= best:
            return record[1], chain([record], records) if keep else records
    return [], records


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    # The end-of-file mark of DOS programs is no cell.
    reader = _reader(io.StringIO(text.rstrip("\x1a"), newline=None), separator)
    line = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: {error}. Is a quote left open?") from error
