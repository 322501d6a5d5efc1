"""Writes a small, working plug-in package."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from slrkit.errors import InputError
from slrkit.hooks import Kind
from slrkit.registry import installed
from slrkit.storage import write_file

# These would clash with `use: auto`, or with the names under which slrkit itself is installed.
_RESERVED = ("auto", "plugins", "recipes", "signs")


def write_package(name: str, kinds: Sequence[Kind], out: Path | None = None) -> Path:
    """Write the package `slrkit_NAME`, with a component of each kind, a recipe and tests."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            f"{name!r} can't name a plug-in. Use up to 40 lower-case letters, digits and single _ "
            "between them, as in hand_speed."
        )
    taken = [offer.name for kind in kinds for offer in installed().offers(kind)]
    if name in (*taken, *installed().recipes, *_RESERVED):
        raise InputError(f"the name {name!r} is in use. Choose another.")
    distribution, package = f"slrkit-{name.replace('_', '-')}", f"slrkit_{name}"
    folder = out or Path(distribution)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another --out.")
    classes = {kind: name.title().replace("_", "") + kind.title() for kind in sorted(kinds)}
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "test.py": f"tests/test_{name}.py",
        "init.py": f"{package}/__init__.py",
        "recipe.yaml": f"{package}/{name}.yaml",
        **{f"{kind}.py": f"{package}/{kind}.py" for kind in kinds},
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    values = {"name": name, "distribution": distribution, "package": package, "classes": classes}
    for template, target in files.items():
        write_file(folder / target, templates.get_template(f"{template}.jinja").render(values))
    return folder
