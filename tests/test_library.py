import pickle
import subprocess
import sys

import pytest
import torch

import slrkit
from slrkit.extraction.workers import Workers

STATE = """
import logging, os, pkgutil, random, signal, multiprocessing
from importlib import import_module
import cv2, numpy, torch

def state():
    root = logging.getLogger()
    return {
        "threads": (torch.get_num_threads(), torch.get_num_interop_threads(), cv2.getNumThreads()),
        "seeds": (random.getstate(), numpy.random.get_state()[1].tolist(),
                  torch.get_rng_state().tolist()),
        "logging": (root.level, root.handlers[:], logging.getLogger("slrkit").level,
                    logging.getLogger("slrkit").handlers[:]),
        "torch": (torch.is_grad_enabled(), torch.get_default_dtype(),
                  torch.backends.cudnn.benchmark, torch.get_float32_matmul_precision()),
        "process": (signal.getsignal(signal.SIGINT), multiprocessing.get_start_method(True)),
        "environment": {k: v for k, v in os.environ.items() if "THREAD" in k or "SEED" in k},
    }

before = state()
import slrkit, slrkit.testing
from slrkit.registry import installed
[getattr(slrkit, name) for name in slrkit.__all__]
[o.load() for kind in ("extractor", "stream", "fusion", "reader") for o in installed().offers(kind)]
print([key for key, value in state().items() if value != before[key]])
"""


def test_importing_everything_changes_no_global_state():
    done = subprocess.run([sys.executable, "-c", STATE], capture_output=True, encoding="utf-8")
    assert done.stdout.strip() == "[]", done.stderr


@pytest.fixture(scope="module")
def parts(toy_recipe, small_demo):
    data = slrkit.read_dataset(small_demo)
    return slrkit.create("stream", "finger_tips"), slrkit.extract_features(data.clips, fps=8), data


def test_a_run_finds_the_features_in_the_cache_and_scores_the_same_views(
    parts, toy_recipe, small_demo, tmp_path, monkeypatch
):
    stream, features, data = parts
    monkeypatch.delattr(Workers, "map")
    run = slrkit.run(toy_recipe, data=small_demo, out=tmp_path)
    test = slrkit.StreamDataset(stream, features, data.split("test"), data.glosses)
    views, labels = next(iter(torch.utils.data.DataLoader(test, batch_size=6)))
    right = slrkit.load(run, device="cpu").networks["tips"](views).argmax(1) == labels
    assert right.sum().item() / 6 == pytest.approx(run.metrics["splits"]["test"]["fused"]["top1"])


def test_augmentation_follows_torchs_seed_and_survives_pickling(parts):
    stream, features, data = parts
    train = slrkit.StreamDataset(stream, features, data.clips, data.glosses, augment=True)
    draws = []
    for dataset in (train, pickle.loads(pickle.dumps(train))):
        torch.manual_seed(0)
        draws.append(torch.stack([dataset[0][0], dataset[0][0]]))
    assert torch.equal(*draws) and not torch.equal(*draws[0])


def test_a_clip_that_fails_is_listed_and_left_out(parts, tmp_path, caplog):
    stream, _, data = parts
    clips = [data.clips[0], slrkit.Clip("gone", tmp_path / "gone.mp4")]
    features = slrkit.extract_features(clips, {"keypoints": {"use": "openpose"}}, fps=8)
    dataset = slrkit.StreamDataset(stream, features, clips, data.glosses)
    assert (list(features), len(dataset)) == ([clips[0].id], 1)
    assert list(dataset.failures) == ["gone"] and "1 clip left out" in caplog.text


def test_faulty_options_are_named(small_demo):
    with pytest.raises(slrkit.RecipeError, match="Did you mean 'width'"):
        slrkit.create("stream", "stgcn", widht=1)
    with pytest.raises(slrkit.RecipeError, match="Did you mean 'split'"):
        slrkit.read_dataset(small_demo, splt="signer")
