"""Writes the reference pages from the code: `python tests/references.py`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

import slrkit
from slrkit.cli import main

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "<!-- Written by `python tests/references.py`. -->"
COMMANDS = """\
# Commands

Results go to standard output, and progress and warnings to standard error. The exit status is 0
when done, 2 when the input or the call is at fault, and 1 otherwise. Defaults are in square
brackets. Every command takes `--help`, and `--plugin FILE.py` to load [a plug-in](plugins.md).

| Variable | Meaning |
|---|---|
| `SLRKIT_CACHE` | The folder of [the cache](architecture.md#the-cache) |
| `SLRKIT_MODELS` | The folder of downloaded weights |
| `SLRKIT_OPENPOSE` | [Your OpenPose program](keypoints.md#openpose) |
"""
PYTHON = """\
# Python reference

These are the names in `slrkit`. `help()` gives each one's types and arguments.
[As a library](library.md) has examples, and [Building blocks](building-blocks.md) the modules that
plug-ins may import.
"""


def commands_page() -> str:
    return "\n".join([NOTE, COMMANDS, *_commands(main, click.Context(main, info_name="slrkit"))])


def _commands(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name, command in sorted(group.commands.items()):
        context = click.Context(command, parent, name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"## {context.command_path}\n\n`{usage}`\n\n{inspect.cleandoc(command.help)}\n"
        options = [each for each in command.params if isinstance(each, click.Option)]
        records = [option.get_help_record(context) for option in options]
        records = [record for record in records if record and "--plugin " not in record[0]]
        if rows := [(f"`{option}`", meaning) for option, meaning in records]:
            yield _table(("Option", "Meaning"), rows)
        if isinstance(command, click.Group):
            yield from _commands(command, context)


def python_page() -> str:
    sections: dict[str, list] = {"Functions": [], "Classes": [], "Errors": []}
    for name in sorted(slrkit.__all__):
        thing = getattr(slrkit, name)
        if inspect.isfunction(thing):
            sections["Functions"].append((f"`{name}{_parameters(thing)}`", _summary(thing)))
        elif not inspect.isclass(thing):
            assert name == "hookimpl", f"{name} fits no section"
            sections["Functions"].append(("`@hookimpl`", "Marks a plug-in's `slrkit_register`."))
        elif issubclass(thing, Exception):
            sections["Errors"].append((f"`{name}({thing.__base__.__name__})`", _summary(thing)))
        else:
            sections["Classes"].append((f"`{name}`", _summary(thing), _members(thing)))
    parts = [
        f"## {title}\n\n{_table(('Name', 'Meaning', 'Members')[: len(rows[0])], rows)}"
        for title, rows in sections.items()
    ]
    return "\n".join([NOTE, PYTHON, *parts])


def _parameters(function) -> str:
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def _members(kind: type) -> str:
    methods = [
        name if isinstance(value, property) else f"{name}()"
        for name, value in sorted(vars(kind).items())
        if inspect.isfunction(value) or isinstance(value, property | classmethod | staticmethod)
    ]
    names = [*inspect.get_annotations(kind), *methods]
    return ", ".join(f"`{name}`" for name in names if not name.startswith(("_", "model_")))


def _summary(thing) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    # A dataclass with no docstring gets its signature as one.
    return "" if text.startswith(f"{thing.__name__}(") else " ".join(text.split("\n\n")[0].split())


def _table(header, rows) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |\n" for line in lines
    )


PAGES = {"cli.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
