import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import slrkit
from slrkit.clips import Clip
from slrkit.exporting import graphs
from slrkit.extraction.plan import Plan

onnxruntime = graphs.import_runtime()

STREAMS = {
    "lite": {"use": "lite", "epochs": 5},
    "graph": {"use": "stgcn", "width": 0.125, "frames": 12},
    "image": {"use": "tssi", "width": 0.125, "weights": "none", "rows": 32},
    "pixels": {"use": "i3d", "width": 0.125, "weights": "none", "size_px": 20, "frames": 6},
}


@pytest.fixture(scope="module")
def exported(toy_recipe, small_demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    settings = {f"streams.{n}": {"epochs": 12, "batch_size": 4} | s for n, s in STREAMS.items()}
    settings |= {"features.signer": {"use": "signer_crop", "size_px": 20}, "fusion.use": "weighted"}
    run = slrkit.run(toy_recipe, data=small_demo, out=folder / "run", settings=settings)
    slrkit.export(run, out=folder / "exported")
    return run, folder / "exported"


def fed(model, video):
    """What an app would give each graph: raw landmarks where it takes those."""
    plan = Plan(model.recipe.features, model.recipe.header.video)
    features = plan.compute(Clip("clip", video), plan.steps)
    xy = features["keypoints"].xy
    raw = {
        "landmarks": np.dstack([xy, xy[..., 0] * 0]),
        "frame_size": np.array(features["keypoints"].size, np.float32),
    }
    tips = model.recipe.streams["tips"].component.prepare(features)
    views = {"tips": {"view": tips}, "pixels": {"view": features["signer"].read()}}
    return {name: views.get(name, raw) for name in model.recipe.streams}


def test_the_graphs_and_the_documented_fusion_give_the_models_scores(exported, small_demo):
    run, folder = exported
    model, described = slrkit.load(run), json.loads((folder / "export.json").read_bytes())
    video = small_demo / "videos" / "move-tap-03.mp4"
    fused = 0
    for name, inputs in fed(model, video).items():
        session = onnxruntime.InferenceSession(folder / described["streams"][name]["file"])
        probs = session.run(None, inputs)[0].astype(float)
        probs **= 1 / described["fusion"]["temperatures"][name]
        fused += described["fusion"]["weights"][name] * probs / probs.sum()
    fused **= 1 / described["temperature"]
    scores = dict(zip(described["glosses"], fused / fused.sum(), strict=True))
    assert dict(model.predict(video, top=6).predictions) == pytest.approx(scores, abs=1e-4)


def test_a_graph_holds_no_path_of_this_machine(exported):
    assert not any(b"slrkit_plugins/" in file.read_bytes() for file in exported[1].iterdir())


def test_the_documented_example_runs_without_slrkit(exported):
    page = (Path(__file__).parents[1] / "docs" / "export.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    code += "\nimport sys; assert not {'slrkit', 'torch'} & set(sys.modules)"
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=exported[1].parent, text=True)
    assert shown.split()[0] in slrkit.load(exported[0]).glosses


def test_an_earlier_export_is_not_replaced(exported, cli):
    done = cli("export", exported[0].folder, "--out", exported[1])
    assert done.exit_code == 2 and "--overwrite" in done.stderr


def test_a_graph_that_differs_from_torch_is_not_written(
    toy_recipe, small_demo, tmp_path, monkeypatch, cli
):
    run = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "run")
    monkeypatch.setattr(graphs, "score_views", lambda network, views: np.zeros((1, 6)))
    done = cli("export", run.folder, "--out", tmp_path / "out")
    assert done.exit_code == 1 and "tips: ONNX differs from torch" in done.stderr
    assert not list((tmp_path / "out").iterdir())


def test_telemetry_is_off_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "")
    graphs.import_runtime()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
