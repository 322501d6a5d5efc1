"""Whole runs on real signing."""

import csv
import json

import cv2
import numpy as np
import pytest

import slrkit
from slrkit.video import VideoOptions, open_video, write_video

# Both hands are in the picture for these.
GLOSSES = "book", "computer", "chair", "help", "year", "finish", "family", "walk", "table", "dance"


@pytest.fixture(scope="module")
def twenty(shared_data, tmp_path_factory):
    """A table of two clips a gloss, listed for training and again for validation."""
    folder = shared_data / "wlasl100"
    rows = []
    for entry in json.loads((folder / "WLASL_v0.3.json").read_bytes()):
        trained = [one["video_id"] for one in entry["instances"] if one["split"] == "train"]
        videos = [video for id in trained if (video := folder / "videos" / f"{id}.mp4").exists()]
        rows += [(video, entry["gloss"]) for video in videos[:2] if entry["gloss"] in GLOSSES]
    table = tmp_path_factory.mktemp("twenty") / "labels.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        listed = [(*row, split) for split in ("train", "val") for row in rows]
        csv.writer(file).writerows([("video", "gloss", "split"), *listed])
    return table, rows


def test_each_of_the_six_streams_can_fit_twenty_clips(twenty, tmp_path):
    settings = {"streams.*.epochs": 120, "streams.*.batch_size": 10}
    settings["streams.skeleton.epochs"] = 400  # It is cheap, and far more strongly augmented.
    run = slrkit.run("ours6", data=twenty[0], out=tmp_path, preset="quick", settings=settings)
    scores = run.metrics["splits"]["val"]
    assert (scores["clips"], len(scores["streams"])) == (20, 6)
    assert {name: s["top1"] for name, s in scores["streams"].items() if s["top1"] < 0.9} == {}


@pytest.fixture(scope="module")
def model(twenty, tmp_path_factory):
    out = tmp_path_factory.mktemp("lite")
    return slrkit.load(
        slrkit.run("lite", data=twenty[0], out=out, settings=["streams.*.epochs=150"])
    )


def padded(pixels, rows, columns):
    return cv2.copyMakeBorder(pixels, rows, rows, columns, columns, cv2.BORDER_CONSTANT)


@pytest.mark.parametrize(
    ("fps", "change"),
    [
        pytest.param(15, lambda pixels: pixels, id="15 fps"),
        pytest.param(60, lambda pixels: pixels, id="60 fps"),
        pytest.param(25, lambda pixels: padded(pixels, pixels.shape[1] // 2, 0), id="portrait"),
        pytest.param(25, lambda pixels: padded(pixels, 0, pixels.shape[1] // 2), id="wide"),
        pytest.param(25, lambda pixels: pixels[:, ::-1], id="left-handed"),
    ],
)
def test_another_camera_gives_the_same_gloss(model, twenty, fps, change, tmp_path):
    for video, gloss in twenty[1][::7]:
        frames = open_video(slrkit.Clip("clip", video), VideoOptions(fps=fps))
        write_video(copy := tmp_path / video.name, (change(f.pixels) for f in frames), fps=fps)
        assert model.predict(copy).gloss == gloss


def test_an_empty_room_gets_no_gloss(model, tmp_path):
    write_video(room := tmp_path / "room.mp4", np.full((25, 240, 320, 3), 90, np.uint8), fps=25)
    with pytest.raises(slrkit.ClipError, match="no signer found"):
        model.predict(room)
