import csv
import json
import shutil
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest

import puppet
import slrkit
from puppet import FPS, film, rest, sign
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.inference import shots
from slrkit.inference.annotation import annotate
from slrkit.inference.annotation_files import clock
from slrkit.inference.cuts import find_cuts
from slrkit.inference.live import Live
from slrkit.video import VideoOptions, open_video, write_video
from videos import encode

SCRIPT = rest(1) + sign("wave") + [None] * FPS + sign("tap", 2) + rest(1) + sign("cross") + rest(1)
TIMES = np.array([(1, 1.95), (3, 4.95), (6, 6.95)])
GLOSSES = ["wave", "tap", "cross"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return puppet.write(tmp_path_factory.mktemp("talk") / "a talk é.mp4", SCRIPT)


def glosses(found):
    return [sign.prediction.gloss for sign in found.signs]


def times(found):
    return np.array([(sign.start_s, sign.end_s) for sign in found.signs])


@pytest.mark.parametrize("name", ["model", "pixel_model"])
def test_signs_are_found_across_the_pieces_of_a_video(name, talk, request, monkeypatch):
    model = request.getfixturevalue(name)
    whole = annotate(model, talk)
    assert glosses(whole) == GLOSSES and times(whole) == pytest.approx(TIMES, abs=0.06)
    monkeypatch.setattr(shots, "PIECE_S", 1.3)
    assert annotate(model, talk, workers=2) == whole


@pytest.mark.parametrize("name", ["model", "pixel_model"])
def test_a_file_and_a_camera_get_the_same_scores(name, request, tmp_path):
    model = request.getfixturevalue(name)
    video = puppet.write(tmp_path / "a.mp4", rest(1) + sign("tap") + rest(1))
    live, frames = Live(model), open_video(slrkit.Clip("a", video), VideoOptions())
    _, seen = [event for frame in frames for event in live.push(frame.pixels, frame.time_s)]
    [found] = annotate(model, video).signs
    assert dict(found.prediction.predictions) == pytest.approx(dict(seen.prediction.predictions))


def test_cuts_separate_signs_that_have_no_pause(model, tmp_path):
    walls = zip(GLOSSES, (10, 45, 80), strict=True)
    write_video(tmp_path / "a.mp4", np.concatenate([film(sign(g), w) for g, w in walls]), fps=FPS)
    assert glosses(annotate(model, tmp_path / "a.mp4")) == GLOSSES


@pytest.mark.parametrize("repeats", [1, 5])
def test_a_pan_is_no_cut_even_with_repeated_frames(repeats):
    one, other = np.random.default_rng(0).integers(0, 255, (2, 48, 90, 3), np.uint8)
    pan = [one[:, x : x + 64] // 8 for x in range(12)] + [other[:, :64]] * 4
    assert find_cuts(np.repeat(pan, repeats, axis=0)) == [12 * repeats]
    assert find_cuts(pan[:1]) == []


def test_stored_keypoints_are_annotated(model, openpose_model, talk, small_demo, tmp_path):
    [written] = slrkit.extract([talk], extractor="dots", out=tmp_path)
    assert glosses(annotate(model, written.file)) == GLOSSES
    waving = small_demo / "videos" / "move-wave-03.mp4"
    assert glosses(annotate(openpose_model, waving)) == ["move-wave"]
    with pytest.raises(slrkit.ClipError, match="it has no OpenPose JSON"):
        annotate(openpose_model, talk)


def test_a_folder_is_extracted_as_its_videos_are(talk, tmp_path):
    (folder := tmp_path / "talks").mkdir()
    shutil.copy(talk, folder / "first.mp4")
    [written] = slrkit.extract([folder], extractor="dots", out=tmp_path)
    assert written.file == tmp_path / "first.pose"


def test_a_model_without_keypoints_borrows_the_default_tracker(train, shared_data):
    light = {"light": {"use": "brightness"}}
    model = slrkit.load(train({"length": {"use": "duration", "feature": "light"}}, light, fps=10))
    [found] = annotate(model, shared_data / "wlasl100/videos/01384.mp4").signs
    assert found.start_s < 1.2 < found.end_s and found.prediction.predictions


def test_every_format_is_read_back_by_another_reader(edited, talk, tmp_path, cli, monkeypatch):
    names = ["<b>a</b> --> & b", "=手话", "wave"]
    folder = edited(glosses=names, caveat="Made up.")
    monkeypatch.chdir(tmp_path)
    shutil.copy(talk, "talk 1.mp4")
    outs = [f"--out={name}" for name in ("elan/a.eaf", "a.vtt", "a.csv")]
    done = cli("annotate", folder, "talk 1.mp4", *outs, "--json")
    assert [sign["predictions"][0]["gloss"] for sign in json.loads(done.stdout)] == names[::-1]

    date = ElementTree.parse("elan/a.eaf").getroot().attrib["DATE"]
    assert datetime.fromisoformat(date).utcoffset() == datetime.now().astimezone().utcoffset()
    elan = load_dataset(Path("elan/a.eaf"), DataOptions(options={"tier": "gloss"})).clips
    assert [clip.gloss for clip in elan] == names[::-1]
    assert elan[0].video.samefile("talk 1.mp4")
    with av.open("a.vtt") as captions:
        cues = [(p.pts, p.duration, bytes(p).decode()) for p in captions.demux() if p.size]
    assert cues[2][2].startswith("&lt;b&gt;a&lt;/b&gt; --&gt; &amp; b (")
    rows = list(csv.DictReader(Path("a.csv").read_text(encoding="utf-8").splitlines()))
    assert rows[1]["gloss"] == "'=手话"
    assert len(load_dataset(Path("a.csv"), DataOptions()).clips) == 3
    for spans in (
        [(clip.start_s, clip.end_s) for clip in elan],
        [(start / 1000, (start + length) / 1000) for start, length, _ in cues],
        [(float(row["start"]), float(row["end"])) for row in rows],
    ):
        assert np.array(spans) == pytest.approx(TIMES, abs=0.06)
    assert all("Made up." in Path(out[6:]).read_text(encoding="utf-8") for out in outs)


def test_the_clock_carries_into_hours():
    assert (clock(3599.9996), clock(36061.5)) == ("01:00:00.000", "10:01:01.500")


def test_an_empty_room_has_no_signs(run, tmp_path, cli):
    done = cli("annotate", run.folder, puppet.write(tmp_path / "a.mp4", [None] * 40), "--json")
    assert (done.exit_code, json.loads(done.stdout)) == (0, [])


def test_damage_is_reported_and_the_rest_is_kept(run, tmp_path, cli, monkeypatch):
    video = encode(tmp_path / "a.mp4", film(SCRIPT), fps=FPS, options={"g": "10", "bf": "0"})
    with av.open(video) as container:
        broken = [(packet.pos, packet.size) for packet in container.demux()][80]
    with video.open("r+b") as file:
        file.seek(broken[0])
        file.write(b"\xff" * broken[1])
    monkeypatch.setattr(shots, "PIECE_S", 2.7)
    done = cli("annotate", run.folder, video, "--workers", 1)
    assert done.exit_code == 2 and "from 2.7 s to 5.4 s: damaged" in done.stderr
    assert [gloss for gloss in GLOSSES if gloss in done.stdout] == ["wave", "cross"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["absent.mp4"], "absent.mp4: there is no such file"),
        (["mine.eaf"], "mine.eaf: "),
        (["a.mp4", "--out", "mine.eaf"], "--overwrite replaces it"),
        (["a.mp4", "--out", "a.srt"], "must end in .eaf"),
        (["a.mp4", "--set", "rest=1"], "Did you mean 'rest_s'?"),
    ],
)
def test_a_faulty_call_gets_one_message(words, expected, run, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.eaf").write_text("corrections")
    done = cli("annotate", run.folder, *words)
    assert (done.exit_code, done.stdout, Path("mine.eaf").read_text()) == (2, "", "corrections")
    assert expected in done.stderr
