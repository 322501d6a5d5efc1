"""A table with one row for each clip."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from slrkit import Clip, Dataset, InputError, Problem, Reader
from slrkit.clips import Split
from slrkit.data.files import Finder, files_named, name_of
from slrkit.data.names import composed, span_id, split_in, split_named
from slrkit.data.tables import Row, Sheet, has_columns, read_table
from slrkit.wording import some

_SECONDS = ("", "time", "s", "sec", "secs", "seconds", "time s", "time sec", "time seconds")
_ALIASES = {
    **dict.fromkeys(["file", "file name", "path", "video file", "video path", "video id"], "video"),
    **dict.fromkeys(["label", "sign", "word"], "gloss"),
    **dict.fromkeys(["subset", "set", "partition"], "split"),
    **dict.fromkeys(["signer id", "participant", "participant id"], "signer"),
    **{f"{word} {unit}": "start" for word in ("start", "begin") for unit in _SECONDS},
    **{f"{word} {unit}": "end" for word in ("end", "stop") for unit in _SECONDS},
}
_REQUIRED = ("video", "gloss")
_OPTIONAL = ("split", "signer", "start", "end", "mirrored")
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "1", "x"], True),
    **dict.fromkeys(["false", "no", "n", "0", ""], False),
}
_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_OTHER_UNIT = re.compile(
    r"^(start|begin|end|stop)([\W_]*time)?[\W_]*(ms|milli|frame)|^frame[\W_]*(start|end)",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:[.,]\d+)?)")


class LabelTable(Reader):
    """Reads a table, or a folder with one table or one for each split."""

    encoding: str | None = None
    """The table's encoding, if not UTF-8, UTF-16 or Windows-1252: `cp1251`, `shift_jis`."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if path.is_dir():
            return bool(_tables_in(path))
        return path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods")

    def read(self, path: Path) -> Dataset:
        tables = {f: self._table(f) for f in (_tables_in(path) if path.is_dir() else [path])}
        splits = {file: split_in(file.stem) if len(tables) > 1 else None for file in tables}
        if not tables:
            raise InputError(f"{path}: no CSV or TSV file here has the columns video and gloss.")
        if len(tables) > 1 and len(set(splits.values()) - {None}) < len(tables):
            names = some([file.name for file in tables])
            raise InputError(f"{path}: several tables list clips ({names}). Give the path of one.")
        finder = Finder(path if path.is_dir() else path.parent)
        clips, problems = [], []
        for file, table in tables.items():
            for row in table.rows:
                if blank := [column for column in _REQUIRED if not row[column]]:
                    message = f"{file.name}, row {row.line} is left out: it has no {blank[0]}."
                    problems.append(Problem("unlabelled", (), message))
                    continue
                clips.append(clip := _clip(row, finder, splits[file]))
                if not (clip.video or clip.keypoints) and (near := finder.near(row["video"])):
                    message = (
                        f"{file.name}, row {row.line}: there is no {row['video']!r}. "
                        f"Did you mean {composed(_name(near, '', finder.root))!r}?"
                    )
                    problems.append(Problem("misnamed", (clip.id,), message))
        if problems and not clips:
            raise InputError(f"{path}: no row has both a video and a gloss.")
        notes = [note for table in tables.values() for note in table.notes]
        if unused := list(dict.fromkeys(name for t in tables.values() for name in t.unused)):
            notes.append(f"These columns are not used: {some([repr(n) for n in unused], 10)}.")
        if path.is_dir():
            notes.append(f"The labels come from {some([file.name for file in tables])}.")
        return Dataset.listed(name_of(path), clips, problems=problems, notes=notes)

    def _table(self, path: Path) -> Sheet:
        table = read_table(
            path, _REQUIRED, optional=_OPTIONAL, aliases=_ALIASES, encoding=self.encoding
        )
        places = table.rows[0].columns if table.rows else {}
        timed = [table.header[places[name]] for name in ("start", "end") if name in places]
        for heading in filter(_OTHER_UNIT.search, timed or table.header):
            raise InputError(
                f"{path}: the column {heading!r} is not in seconds. Give spans in seconds, in "
                "columns named start and end. If the videos are already cut, delete the column."
            )
        return table


def _tables_in(folder: Path) -> list[Path]:
    files = files_named(folder, r".*\.[ct]sv", depth=0)
    return [file for file in files if has_columns(file, _REQUIRED, aliases=_ALIASES)]


def _clip(row: Row, finder: Finder, split: Split | None) -> Clip:
    written, gloss = row["video"], row["gloss"]
    for column in _REQUIRED:
        if "\n" in row[column]:
            raise row.fault(column, "the cell runs over several lines. Is a quote left open?")
    if row["split"].lower() not in _NO_VALUE and not (split := split_named(row["split"])):
        raise row.fault("split", f"expected train, val or test, got {row['split']!r}.")
    start_s, end_s = _seconds(row, "start") or 0.0, _seconds(row, "end")
    if end_s is not None and end_s <= start_s:
        raise row.fault("end", f"{row['end']} is not after the start, {start_s:g}.")
    if (mirrored := _FLAGS.get(row["mirrored"].lower())) is None:
        raise row.fault("mirrored", f"expected yes or no, got {row['mirrored']!r}.")
    file = finder.find(written)
    id = span_id(_name(file, written, finder.root), start_s, end_s)
    signer = None if row["signer"].lower() in _NO_VALUE else row["signer"]
    fields: dict[str, Any] = {"gloss": gloss, "split": split, "signer": signer}
    fields |= {"start_s": start_s, "end_s": end_s, "mirrored": mirrored}
    return Clip.at(file, id=id, **fields) if file else Clip(id, **fields)


def _name(file: Path | None, written: str, root: Path) -> str:
    """Name a clip by its path from the table, or by its last two parts if that is absolute."""
    if file and file.parts[: len(root.parts)] == root.parts:
        return "/".join(file.parts[len(root.parts) :])
    path = PureWindowsPath(file or written)
    return "/".join(path.parts[1:][-2:]) if path.anchor else path.as_posix()


def _seconds(row: Row, column: str) -> float | None:
    if row[column].lower() in _NO_VALUE:
        return None
    if clock := _CLOCK.fullmatch(row[column]):
        hours, minutes, seconds = clock.groups("0")
        return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
    if (value := row.number(column)) < 0:
        if (column, value) == ("end", -1):
            return None
        raise row.fault(column, f"expected seconds from the start of the video, got {value:g}.")
    return value
