import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

import slrkit
from slrkit import Frames
from slrkit_plugins.frames.stream import FramesStream


def crops(levels):
    """Frames whose left half has the given grey levels. 0 is a hand out of sight."""
    pictures = np.zeros((len(levels), 32, 32, 3), np.uint8)
    pictures[:, :, :16] = np.array(levels)[:, None, None, None]
    return Frames.collect(pictures, fps=25, lossless=True)


def test_frames_are_spread_over_those_that_show_the_hand():
    stream = FramesStream(frames=4, size_px=32)
    view = stream.test_view(stream.prepare({"signer": crops([0, 0, 10, 20, 0, 30, 40, 0])}))
    assert view[:, 0, 0, 0].tolist() == [10, 20, 30, 40]


def test_the_other_hand_is_mirrored_in_when_it_is_seen_longer():
    stream = FramesStream(feature="right", other_hand="left", frames=2, size_px=32)
    pool = stream.prepare({"right": crops([50, 0, 0]), "left": crops([90, 90, 90])})
    assert (pool[:, :, 16:] == 90).all() and not pool[:, :, :16].any()


@pytest.mark.parametrize("name", ["resnet10t.c3_in1k", "test_vit.r160_in1k"])
def test_the_backbone_starts_from_the_hubs_file(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    (tmp_path / "timm" / name).mkdir(parents=True)
    published = timm.create_model(name).state_dict()
    save_file(published, tmp_path / "timm" / name / "model.safetensors")
    stream = FramesStream(backbone=name, size_px=64)
    stream.initialise(network := stream.build(3, None))
    for key, tensor in network.backbone.state_dict().items():
        assert key == "pos_embed" or torch.equal(tensor, published[key])
    assert network(torch.zeros(2, 4, 64, 64, 3, dtype=torch.uint8)).shape == (2, 3)


@pytest.mark.parametrize("name", ["resnet18.a1_in1", "hf-hub:someone/model", "local-dir:/tmp"])
def test_a_backbone_is_a_name_that_timm_knows(name):
    with pytest.raises(slrkit.RecipeError, match="timm has no model"):
        slrkit.run("lite", settings={"streams.lite": {"use": "frames", "backbone": name}})


def test_it_learns_hand_shapes_from_crops_around_the_landmarks(small_demo, tmp_path):
    stream = {"backbone": "test_resnet", "weights": "none", "frames": 2, "size_px": 32}
    settings = {
        "video.fps": 4,
        "features.hand": {"use": "hand_crop", "box": "landmarks", "size_px": 32},
        "streams.lite": {"use": "frames", "feature": "hand", "epochs": 80} | stream,
    }
    model = slrkit.load(slrkit.run("lite", data=small_demo, out=tmp_path, settings=settings))
    for gloss in "hand-fist", "hand-point":
        assert model.predict(small_demo / "videos" / f"{gloss}-01.mp4").gloss == gloss
