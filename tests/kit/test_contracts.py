"""The bundled plug-ins keep the contracts, and the checks catch plug-ins that don't."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pympi
import pytest
import torch

import slrkit
from data_samples import put, put_video
from slrkit import Clip, testing
from slrkit.registry import installed
from toy_plugin import FingerTips, MeanBrightness

SMALL = {
    "frames": {"frames": 2, "size_px": 64},
    "i3d": {"width": 0.125, "frames": 8, "size_px": 32, "weights": "none"},
    "stgcn": {"width": 0.125, "frames": 8},
    "tssi": {"width": 0.125, "weights": "none"},
}
LISTED = {
    "label": 0,
    "text": "a",
    "signer_id": 1,
    "start": 0,
    "end": 9,
    "url": "youtu.be/abcdefghijk",
}
LAYOUTS = {
    "asl_citizen": {
        "splits/train.csv": "Participant ID,Video file,Gloss,ASL-LEX Code\nP1,1-A.mp4,A,A",
        "videos/1-A.mp4": "",
    },
    "autsl": {"train_labels.csv": "signer0_sample1,1", "train/signer0_sample1_color.mp4": ""},
    "elan": {"a.mp4": ""},
    "folders": {"a/1.mp4": "", "b/1.mp4": ""},
    "kaggle_islr": {
        "train.csv": "path,participant_id,sequence_id,sign\ntrain_landmark_files/1/2.parquet,1,2,a",
        "train_landmark_files/1/2.parquet": "",
    },
    "lsa64": {f"00{n}_001_001.mp4": "" for n in (1, 2)},
    "lsm": {f"Testing/{gloss}_1_Datos.csv": "" for gloss in "AB"},
    "msasl": {"MSASL_train.json": json.dumps([LISTED]), "abcdefghijk_0_9.mp4": ""},
    "table": {"labels.csv": "video,gloss\n1.mp4,a", "1.mp4": ""},
    "wlasl": {
        "WLASL_v0.3.json": '[{"gloss": "a", "instances": [{"video_id": "1", "split": "train"}]}]',
        "videos/00001.mp4": "",
    },
}


def bundled(kind):
    return [o.name for o in installed().offers(kind) if o.provider.startswith("slrkit_plugins")]


@pytest.mark.parametrize("name", bundled("stream"))
def test_bundled_streams(name):
    testing.check_stream(slrkit.create("stream", name, **SMALL.get(name, {})))


@pytest.mark.parametrize("name", bundled("fusion"))
def test_bundled_fusions(name):
    testing.check_fusion(slrkit.create("fusion", name))


@pytest.fixture(scope="module")
def candidates(small_demo, tmp_path_factory):
    """Clips of every sort that a bundled extractor reads."""
    folder = tmp_path_factory.mktemp("stored")
    videos = sorted(small_demo.glob("videos/move-*-00.mp4"))
    [pose] = slrkit.extract(videos[:1], extractor="openpose", out=folder)
    row = {"frame": 0, "type": "pose", "landmark_index": 0, "x": 0.5, "y": 0.5, "z": 0.0}
    pq.write_table(pa.Table.from_pylist([row]), folder / "1.parquet")
    table = [["", *range(201)], *([t, *range(1, 202)] for t in range(20))]
    (folder / "A_1_Datos.csv").write_text("\n".join(",".join(map(str, r)) for r in table))
    files = pose.file, folder / "1.parquet", folder / "A_1_Datos.csv"
    return [Clip(v.stem, v, end_s=0.5) for v in videos] + [Clip.at(f, id=f.name) for f in files]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=[pytest.mark.extras] * (n == "mediapipe"))
        for n in bundled("extractor")
    ],
)
def test_bundled_extractors(name, candidates):
    extractor = slrkit.create("extractor", name)
    try:
        extractor.setup()
    except slrkit.SetupError as error:
        pytest.skip(str(error))
    covers = getattr(extractor, "covers", lambda clip: clip.video)
    clips = list(filter(covers, candidates))
    assert len(testing.check_extractor(extractor, clips)) == len(clips) > 0


@pytest.mark.parametrize("name", bundled("reader"))
def test_bundled_readers(name, tmp_path):
    for file, text in LAYOUTS[name].items():
        put(tmp_path, file)
        put_video(tmp_path / file) if file.endswith("mp4") else (tmp_path / file).write_text(text)
    if name == "elan":
        (eaf := pympi.Eaf()).add_linked_file("a.mp4", mimetype="video/mp4")
        eaf.add_annotation("default", 0, 500, "a")
        eaf.to_file(tmp_path / "a.eaf")
    assert testing.check_reader(slrkit.create("reader", name), tmp_path).clips


def broken(base, **methods):
    return type("Broken", (base,), methods | {"__module__": __name__})()


def shift_in_place(self, prepared, rng):
    prepared += 1
    return prepared


class Forgetful(torch.nn.Linear):
    def forward(self, batch):
        self.seen = getattr(self, "seen", 0) + self.training
        return super().forward(batch) * (1 + self.seen)


def batch_statistics(self, num_glosses, example):
    network = torch.nn.Linear(len(example), num_glosses)
    network.register_forward_pre_hook(lambda _, given: given[0] - given[0].mean(0))
    return network


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ({"prepare": lambda self, f: f["keypoints"]["right_hand_wrist"][4:5]}, "must be finite"),
        ({"prepare": lambda self, f: np.ones(len(f["keypoints"]), np.float32)}, "one shape"),
        ({"prepare": lambda self, f: np.ones(3)}, "not float64"),
        ({"train_view": lambda self, p, rng: p + torch.rand(()).item()}, "only from its `rng`"),
        ({"train_view": shift_in_place}, "what `prepare` gave unchanged"),
        ({"build": batch_statistics}, "the rest of its batch"),
        ({"build": lambda self, k, example: Forgetful(len(example), k)}, "in its `state_dict`"),
        ({"build": lambda self, k, example: torch.nn.Linear(len(example), 9)}, r"\(B, K\)"),
    ],
)
def test_a_broken_stream_is_caught(methods, expected):
    with pytest.raises(AssertionError, match=expected):
        testing.check_stream(broken(FingerTips, **methods))


@pytest.mark.parametrize(
    ("fuse", "expected"),
    [
        (lambda self, probs: sum(probs.values()), "summing to 1"),
        (lambda self, probs: probs["a"][:, :3], "must give"),
        (lambda self, probs: np.roll(probs["a"], 1, 0), "other clips"),
    ],
)
def test_a_broken_fusion_is_caught(fuse, expected):
    with pytest.raises(AssertionError, match=expected):
        testing.check_fusion(broken(slrkit.Fusion, fuse=fuse))


def test_an_extractor_that_remembers_earlier_clips_is_caught(candidates):
    seen = []

    def extract(self, source, features):
        seen.append(MeanBrightness.extract(self, source, features))
        return replace(seen[-1], values=seen[-1].values + len(seen))

    with pytest.raises(AssertionError, match="earlier clips"):
        testing.check_extractor(broken(MeanBrightness, extract=extract), candidates[:2])


def test_a_reader_that_claims_every_path_is_caught(tmp_path):
    greedy = broken(slrkit.Reader, recognises=classmethod(lambda cls, path: True), read=lambda: 0)
    with pytest.raises(AssertionError, match="empty folder"):
        testing.check_reader(greedy, tmp_path)
