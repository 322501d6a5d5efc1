"""The main job, as the README gives it: no data, no extras, no network."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import slrkit
from slrkit import demo
from slrkit.runs.summary import score_row
from slrkit.training import loop

RECIPES = Path(__file__).parents[2] / "recipes"
# Loaded by every Python process of the run, workers included.
NO_NETWORK = """
import os, sys
def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        open(os.environ["NETWORK_LOG"], "a").write(f"{event} {args}\\n")
        raise OSError("no network")
sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "sitecustomize.py").write_text(NO_NETWORK)
    variables = {
        "PYTHONPATH": home,
        "NETWORK_LOG": home / "network",
        "SLRKIT_MODELS": home / "none",
    }
    done = subprocess.run(
        [sys.executable, "-m", "slrkit", "run", RECIPES / "ours6.yaml"],
        env=os.environ | {name: str(path) for name, path in variables.items()},
        cwd=home,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert not (home / "network").exists()
    return home / "runs" / "ours6-demo", done.stdout


def test_fusion_solves_what_no_stream_does(finished):
    test = json.loads((finished[0] / "metrics.json").read_bytes())["splits"]["test"]
    assert len(test["streams"]) == 6
    assert test["fused"]["top1"] >= 0.9
    assert test["fused"]["top1"] > max(stream["top1"] for stream in test["streams"].values())


def test_every_output_says_synthetic_and_reduced(finished):
    folder, shown = finished
    names = "metrics.json", "predictions.csv", "report.html", "recipe.yaml", "model/model.json"
    for text in [shown, *((folder / name).read_text(encoding="utf-8") for name in names)]:
        assert "Synthetic demo" in text and "Reduced preset" in text


@pytest.mark.skipif(os.name == "nt", reason="splits a POSIX command line")
def test_the_suggested_next_command_works(finished, cli, monkeypatch):
    [line] = [line for line in finished[1].splitlines() if "slrkit predict" in line]
    monkeypatch.chdir(finished[0].parents[1])
    done = cli(*shlex.split(line)[1:])
    assert done.exit_code == 0
    assert "face-eyes" in done.stdout.splitlines()[2].split()
    assert "Synthetic demo" in done.stdout


def test_a_moved_model_predicts_the_runs_test_scores(finished, tmp_path, monkeypatch):
    videos = demo.folder() / "videos"
    monkeypatch.setenv("SLRKIT_CACHE", str(tmp_path / "unused"))
    model = slrkit.load(shutil.copytree(finished[0] / "model", tmp_path / "moved"))
    with (finished[0] / "predictions.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    paths = [videos / f"{Path(row['clip']).stem}.mp4" for row in rows]
    answers = [model.predict(paths[0]), *model.predict_many(paths[1:])]
    assert len(answers) == 24
    for row, answer in zip(rows, answers, strict=True):
        expected = [float(row[f"score{rank}"]) for rank in ("", "_2", "_3", "_4", "_5")]
        assert answer.gloss == row["predicted"]
        np.testing.assert_allclose(
            [guess.score for guess in answer.predictions], expected, atol=1e-5
        )
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize("name", ["baseline1", "baseline2", *(f"ours{n}" for n in range(1, 6))])
def test_the_other_paper_recipes_train_nothing(finished, name, tmp_path, monkeypatch):
    monkeypatch.delattr(loop.Trainer, "fit")
    test = slrkit.run(name, out=tmp_path).metrics["splits"]["test"]
    streams = test["streams"]
    whole = json.loads((finished[0] / "metrics.json").read_bytes())["splits"]["test"]["streams"]
    assert streams == {stream: whole[stream] for stream in streams}
    [ablated] = [row for row in slrkit.ablate(finished[0]).rows if row["recipe"] == name]
    assert ablated["streams"] == " + ".join(streams)
    assert score_row(test["fused"]).items() <= ablated.items()
