"""Outside packages, with a real pip."""

import csv
import json
import runpy
import shutil
from pathlib import Path

import pytest


def top1(folder):
    return json.loads(Path(folder, "metrics.json").read_bytes())["splits"]["test"]["fused"]["top1"]


def test_an_outside_package_goes_through_run_predict_and_export(small_demo, tmp_path, cli, pip):
    kinds = [word for k in ("extractor", "stream", "fusion", "reader") for word in ("--kind", k)]
    assert cli("plugins", "new", "my_idea", *kinds, "--out", "source").exit_code == 0
    for kind, most in (("stream", 30), ("fusion", 15)):
        assert len(Path(f"source/slrkit_my_idea/{kind}.py").read_bytes().splitlines()) <= most
    pip("install", "./source")
    own_tests = runpy.run_path("source/tests/test_my_idea.py")
    shutil.rmtree("source")
    for kind in ("extractor", "stream", "fusion"):
        own_tests[f"test_the_{kind}_keeps_the_contract"]()
    own_tests["test_the_reader_keeps_the_contract"](tmp_path)

    data = shutil.copytree(small_demo, tmp_path / "data")
    with (data / "labels.csv").open() as file:
        rows = [json.dumps(row | {"file": row["video"]}) for row in csv.DictReader(file)]
    (data / "clips.jsonl").write_text("\n".join(rows))
    (data / "labels.csv").unlink()
    done = cli("run", "my_idea", "--data", data, "--out", "run")
    assert done.exit_code == 0, done.stderr
    recipe = json.loads(Path("run/model/model.json").read_bytes())["recipe"]
    parts = recipe["features"]["smooth"], recipe["streams"]["main"], recipe["fusion"]
    assert {part["use"] for part in parts} == {"my_idea"}
    assert top1("run") >= 0.5

    with Path("run/predictions.csv").open(encoding="utf-8") as file:
        scored = next(csv.DictReader(file))
    [answer] = json.loads(cli("predict", "run", data / scored["clip"], "--json").stdout)
    assert answer["predictions"][0]["gloss"] == scored["predicted"]
    assert answer["predictions"][0]["score"] == pytest.approx(float(scored["score"]), abs=1e-4)

    done = cli("export", "run", "--out", "onnx")
    assert done.exit_code == 0, done.stderr
    assert {file.name for file in Path("onnx").glob("*.onnx")} == {"main.onnx", "coarse.onnx"}


@pytest.mark.parametrize("kind", ["extractor", "fusion", "reader"])
def test_a_package_of_one_kind_has_a_sound_recipe(kind, tmp_path, cli, own_registry, monkeypatch):
    from slrkit.recipes.recipe import load_recipe

    assert cli("plugins", "new", f"only_{kind}", "--kind", kind, "--out", tmp_path).exit_code == 0
    monkeypatch.syspath_prepend(tmp_path)
    own_registry().add(__import__(f"slrkit_only_{kind}"), provider="new")
    used = {part.use for part in load_recipe(f"only_{kind}").parts()}
    assert (f"only_{kind}" in used) == (kind != "reader")


@pytest.mark.parametrize("name", ["../up", "Hand", "a__b", "stgcn", "ours6", "plugins", "kept"])
def test_a_bad_name_or_a_folder_in_use_is_refused(name, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slrkit-kept").mkdir()
    (mine := tmp_path / "slrkit-kept" / "README.md").write_text("mine")
    assert cli("plugins", "new", name).exit_code == 2
    assert (list(tmp_path.rglob("*.*")), mine.read_text()) == ([mine], "mine")
