"""Outside packages and the two tutorials, with a real pip."""

import csv
import json
import re
import runpy
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def pip(tmp_path, monkeypatch, own_registry):
    """Run pip into a folder that only this test sees."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))

    def run(*words):
        apart = "--target", tmp_path / "site", "--no-index", "--no-deps", "--no-build-isolation"
        done = subprocess.run([sys.executable, "-m", "pip", *words, *apart], capture_output=True)
        assert done.returncode == 0, done.stderr
        site.addsitedir(str(tmp_path / "site"))
        own_registry.cache_clear()

    return run


def follow(page, cli, pip):
    """Save a page's files, run its commands and its Python in order, and return Python's names."""
    names = {"__name__": "notebook"}
    text = (DOCS / page).read_text(encoding="utf-8")
    blocks = re.findall(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", text, re.DOTALL)
    for file, language, code in blocks:
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                command, _, target = line.partition(" > ")
                program, *words = shlex.split(command)
                if done := {"slrkit": cli, "pip": pip}[program](*words):
                    assert done.exit_code == 0, (line, done.stderr)
                    Path(target or "shown.txt").write_text(done.stdout, encoding="utf-8")
    return names


def top1(folder):
    return json.loads(Path(folder, "metrics.json").read_bytes())["splits"]["test"]["fused"]["top1"]


def test_an_outside_package_goes_through_run_predict_and_export(small_demo, tmp_path, cli, pip):
    kinds = [word for k in ("extractor", "stream", "fusion", "reader") for word in ("--kind", k)]
    assert cli("plugins", "new", "my_idea", *kinds, "--out", "source").exit_code == 0
    for kind, most in (("stream", 30), ("fusion", 15)):
        assert len(Path(f"source/slrkit_my_idea/{kind}.py").read_text().splitlines()) <= most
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


def test_the_plugin_tutorial_works_to_the_letter(cli, pip):
    names = follow("plugins.md", cli, pip)
    assert min(top1("runs/tips"), top1("runs/hand_path-demo")) >= 0.6
    assert names["run"].metrics["fusion"] == "surest"
    assert "The width of the hidden layer." in Path("recipe.schema.json").read_text()


def test_the_library_page_works_to_the_letter(cli, pip, capsys):
    names = follow("library.md", cli, pip)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert names["pixels"].shape[1:] == (64, 64, 3) and names["probs"].shape == (24, 6)
    assert losses[-1] < losses[0]
