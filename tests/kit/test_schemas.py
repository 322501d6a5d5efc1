import json

import pytest
from jsonschema import Draft7Validator

from slrkit.kit.schemas import recipe_schema
from slrkit.recipes.files import read_document
from slrkit.recipes.recipe import load_recipe
from slrkit.registry import installed


@pytest.fixture(scope="module")
def validator():
    Draft7Validator.check_schema(schema := json.loads(json.dumps(recipe_schema())))
    return Draft7Validator(schema)


def test_every_installed_recipe_fits_the_schema_as_written_and_as_resolved(validator):
    for path in installed().recipes.values():
        validator.validate(read_document(path))
        validator.validate(load_recipe(path).to_document())


@pytest.mark.parametrize(
    "change",
    [
        {"streams": {"s": {"use": "stgcn", "frame": 4}}},
        {"streams": {"s": {"use": "stgcn", "frames": 0}}},
        {"streams": {"s": {"use": "mean"}}},
        {"features": {"keypoints": {"use": "auto", "size_px": 4}}},
        {"data": {"split": "by_signer"}},
        {"fussion": {"use": "mean"}},
    ],
)
def test_the_schema_refuses_what_slrkit_refuses(validator, change):
    sound = {"features": {"keypoints": {"use": "auto"}}, "streams": {"s": {"use": "stgcn"}}}
    assert validator.is_valid(sound) and not validator.is_valid(sound | change)


def test_a_plugins_options_are_shown_with_their_limits_defaults_and_help(cli):
    lines = [" ".join(line.split()) for line in cli("plugins", "hand_crop").stdout.splitlines()]
    assert 'side left or right "right" The signer\'s own.' in lines
    assert any(line.startswith("size_px integer >= 16, <= 1024 224") for line in lines)
    assert cli("plugins", "lsm").stdout.count(" of slrkit_plugins.lsm") == 2
    assert "Did you mean 'stgcn'?" in cli("plugins", "stgnc").stderr
