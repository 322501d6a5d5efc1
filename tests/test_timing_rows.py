"""The timing benchmark leaves nothing out."""

import inspect

import slrkit
from slrkit.cli import main
from timing import chosen
from timing_rows import ROWS


def test_every_command_and_public_function_has_a_row():
    code = " ".join(row.code for row in ROWS)
    functions = [name for name in slrkit.__all__ if inspect.isfunction(getattr(slrkit, name))]
    wanted = [f"slrkit.{name}(" for name in functions]
    wanted += ["serve(" if name == "serve" else f"slrkit {name}" for name in main.commands]
    assert [words for words in wanted if words not in code] == []


def test_a_row_follows_those_that_it_builds_on():
    names = [row.name for row in ROWS]
    assert len(set(names)) == len(names)
    assert all(set(row.after.split()) <= set(names[:n]) for n, row in enumerate(ROWS))
    assert [row.name for row in chosen(["comp*"])] == ["run/1000", "run/1000-seed", "compare"]
