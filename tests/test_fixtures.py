"""What earlier versions wrote still opens, and means the same. See fixtures/make.py."""

import json
import re
from pathlib import Path

import pytest

import slrkit
from slrkit.features.pose_file import read_pose
from slrkit.recipes.recipe import load_recipe

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted(path.parent for path in FIXTURES.glob("*/scores.json"))
each_release = pytest.mark.parametrize("kept", RELEASES, ids=lambda folder: folder.name)


def test_this_version_has_left_its_own():
    assert FIXTURES / slrkit.__version__ in RELEASES


@each_release
@pytest.mark.parametrize("folder", ["run", "run/model"])
def test_the_model_gives_the_same_scores(kept, folder):
    model = slrkit.load(kept / folder, device="cpu")
    expected = json.loads((kept / "scores.json").read_bytes())
    assert len(expected) >= 2
    for clip, scores in expected.items():
        answer = model.predict(read_pose(kept / "clips" / clip), top=len(scores))
        assert dict(answer.predictions) == pytest.approx(scores, abs=1e-3)


@each_release
def test_the_run_gives_its_figures_again_from_its_stored_scores(kept):
    test = json.loads((kept / "run/metrics.json").read_bytes())["splits"]["test"]
    expected = {name: scores["top1"] for name, scores in test["streams"].items()}
    expected[" + ".join(expected)] = test["fused"]["top1"]
    found = {row["streams"]: row["top1"] for row in slrkit.ablate(kept / "run").rows}
    assert found == pytest.approx(expected)


@each_release
def test_the_recipe_means_what_it_did(kept):
    written, spelt_out = load_recipe(kept / "recipe.yaml"), load_recipe(kept / "run/recipe.yaml")
    assert written.streams == spelt_out.streams


@each_release
def test_it_is_small_and_names_no_folder_of_the_machine_that_wrote_it(kept):
    files = {path: path.read_bytes() for path in kept.rglob("*") if path.is_file()}
    assert sum(map(len, files.values())) < 600_000
    folder = re.compile(rb"/(tmp|home|root|work|Users|var)/|\b[A-Z]:\\\\\w{4}")
    assert [path for path, content in files.items() if folder.search(content)] == []
