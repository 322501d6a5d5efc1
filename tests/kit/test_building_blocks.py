"""What plug-ins may import is stated twice: for people, and for import-linter."""

import re
from configparser import ConfigParser
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "building-blocks.md").read_text(encoding="utf-8")
NAMES = dict(re.findall(r"^\| `(slrkit[\w.]+)` \|([^|]+)\|", PAGE, re.MULTILINE))


@pytest.mark.parametrize("module", NAMES)
def test_every_documented_name_exists(module):
    names = re.findall(r"`(\w+)`", NAMES[module])
    assert names
    assert [name for name in names if not hasattr(import_module(module), name)] == []


def test_the_linter_allows_the_documented_modules_and_no_others():
    (contracts := ConfigParser()).read(ROOT / ".importlinter", encoding="utf-8")
    allowed = re.findall(r"-> (\S+)", contracts["importlinter:contract:public"]["allowed_imports"])
    assert sorted(allowed) == sorted(NAMES)
