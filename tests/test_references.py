"""The reference pages say what the code does."""

import re
import tomllib

import pytest
import yaml

import manual
import references
from slrkit.exporting.folder import EXPORT_FORMAT
from slrkit.kit.schemas import recipe_schema
from slrkit.model_json import MODEL_FORMAT
from slrkit.recipes.recipe import RECIPE_FORMAT
from slrkit.runs.stored import RUN_FORMAT

PROJECT = tomllib.loads(manual.read("pyproject.toml"))["project"]


def first_cells(page):
    """The names in the first column of a page's tables."""
    cells = re.findall(r"^\|([^|]+)\|", manual.read(page), re.MULTILINE)
    return set(re.findall(r"`([^`]+)`", "".join(cells)))


@pytest.mark.parametrize("name", references.PAGES)
def test_a_written_page_is_up_to_date(name):
    assert manual.read(f"docs/{name}") == references.PAGES[name](), "run tests/references.py"


def test_every_key_of_a_recipe_is_described():
    # A run adds `preset` to the recipe that it stores.
    assert set(recipe_schema()["properties"]) - {"preset"} <= first_cells("docs/recipes.md")


def test_every_bundled_recipe_is_described():
    names = {path.stem for path in manual.ROOT.glob("recipes/*.yaml")}
    assert names <= first_cells("docs/recipes.md")


def test_every_extra_is_described():
    assert set(PROJECT["optional-dependencies"]) <= first_cells("docs/install.md")


def test_the_formats_have_their_versions():
    stated = re.findall(r"^\| \[([\w ]+)\]\S+ \| (\d+) \|", manual.read("docs/formats.md"), re.M)
    assert {name: int(version) for name, version in stated} == {
        "Recipe": RECIPE_FORMAT,
        "Run folder": RUN_FORMAT,
        "Model folder": MODEL_FORMAT,
        "Export": EXPORT_FORMAT,
    }


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load(manual.read("CITATION.cff"))["version"] == PROJECT["version"]
    assert f"\n## {PROJECT['version']}\n" in manual.read("CHANGELOG.md")
