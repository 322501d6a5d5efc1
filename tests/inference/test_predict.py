import csv
import gc
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import puppet
import slrkit
from slrkit.data.paths import clips_at
from slrkit.features.layouts import OPENPOSE
from slrkit.features.pose_file import pose_bytes
from slrkit.video import VideoOptions, open_video


def scores(prediction):
    return pytest.approx(dict(prediction.predictions), abs=1e-5)


@pytest.fixture
def wave(puppet_data):
    return puppet_data / "wave" / "0.mp4"


@pytest.mark.parametrize("name", ["model", "pixel_model"])
def test_a_file_its_frames_and_their_mirror_image_get_one_answer(name, wave, request):
    model = request.getfixturevalue(name)
    frames = [frame.pixels for frame in open_video(slrkit.Clip("a", wave), VideoOptions())]
    mirror = [pixels[:, ::-1] for pixels in frames]
    expected = model.predict(wave)
    assert expected.gloss == "wave"
    for given, mirrored in ((frames, False), (iter(frames), False), (mirror, True)):
        answer = model.predict(given, fps=puppet.FPS, mirrored=mirrored)
        assert dict(answer.predictions) == scores(expected)
    assert model.predict(mirror, fps=puppet.FPS).gloss == "cross"


@pytest.mark.parametrize("format", ["pose", "npz"])
def test_keypoints_get_the_answer_of_their_video(format, model, pixel_model, wave, tmp_path):
    [written] = slrkit.extract([wave], extractor="dots", out=tmp_path, format=format)
    for given in (written.file, model.features(wave)["keypoints"]):
        assert dict(model.predict(given).predictions) == scores(model.predict(wave))
        with pytest.raises(slrkit.ClipError, match="needs pixels"):
            pixel_model.predict(given)


def test_another_trackers_keypoints_are_refused(model, tmp_path):
    other = slrkit.Keypoints.from_rows(np.ones((9, len(OPENPOSE), 3)), OPENPOSE, fps=9, size=(9, 9))
    (file := tmp_path / "a.pose").write_bytes(pose_bytes(other))
    for given in (file, other):
        with pytest.raises(slrkit.ClipError, match=r"holds openpose keypoints.*'dots'"):
            model.predict(given)


def test_frames_need_a_rate_and_a_source_that_tracks(model, openpose_model):
    frames = puppet.film(puppet.clip("tap"))
    with pytest.raises(slrkit.InputError, match="fps=30"):
        model.predict(frames)
    with pytest.raises(slrkit.ClipError, match="'openpose', which works on files"):
        openpose_model.predict(frames, fps=20)


@pytest.mark.parametrize("glimpse", [0, 2])
def test_an_empty_room_gets_no_gloss(glimpse, model):
    frames = puppet.film([None] * 30 + puppet.sign("wave")[:glimpse])
    with pytest.raises(slrkit.ClipError, match="no signer found"):
        model.predict(frames, fps=puppet.FPS)
    keypoints = model.features(puppet.film(puppet.clip("tap")), fps=20)["keypoints"]
    with pytest.raises(slrkit.ClipError, match="no signer found"):
        model.predict(replace(keypoints, xy=keypoints.xy * np.nan))


@pytest.mark.parametrize("margin", [-0.01, 0.01])
def test_the_models_own_threshold_flags_an_answer(margin, model, edited, wave, cli):
    best = model.predict(wave).predictions[0].score
    folder = edited({"unsure_below": best + margin})
    [answer] = json.loads(cli("predict", folder, wave, "--json").stdout)
    assert (answer["unsure"], answer["predictions"][0]["gloss"]) == (margin > 0, "wave")
    assert ("wave (unsure)" in cli("predict", folder, wave).stdout) == (margin > 0)


def test_a_folder_stands_for_its_clips_each_once(small_demo, tmp_path):
    for name in ("10.mp4", "2.MOV", "2.pose", "labels.csv", ".hidden.mp4", "deep/er/a.npz"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for name in ("10", "only-json"):
        shutil.copytree(small_demo / "videos" / "move-tap-00", tmp_path / name)
    found = [clip.path.relative_to(tmp_path).as_posix() for clip in clips_at([tmp_path])]
    assert found == ["2.MOV", "10.mp4", "deep/er/a.npz", "only-json"]
    assert [clip.keypoints for clip in clips_at(tmp_path / "10")] == [tmp_path / "10"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(slrkit.InputError, match="holds no videos"):
        clips_at([tmp_path / "empty"])


def test_csv_has_a_row_for_each_clip_and_no_formula(edited, wave, tmp_path, cli, monkeypatch):
    folder = edited(glosses=["cross", "tap", "=1+1"], caveat="Made up.")
    (clips := tmp_path / "@clips").mkdir()
    shutil.copy(wave, clips / "手话.mp4")
    (clips / "bad.mp4").touch()
    monkeypatch.chdir(tmp_path)
    done = cli("predict", folder, "@clips", "--csv", "--top", 2, "--workers", 1)
    bad, good = csv.DictReader(io.StringIO(done.stdout))
    assert done.exit_code == 2 and "empty" in bad["error"] and not bad["gloss"]
    assert (good["video"], good["gloss"], good["caveat"]) == (
        "'@clips/手话.mp4",
        "'=1+1",
        "Made up.",
    )
    assert float(good["score"]) > float(good["score_2"])


def test_predicting_leaves_the_interpreters_settings_alone(run, tmp_path, cli):
    before = gc.isenabled(), sys.getswitchinterval()
    assert cli("predict", run.folder, tmp_path / "absent.pose").exit_code == 2
    assert (gc.isenabled(), sys.getswitchinterval()) == before


def test_extraction_can_start_without_torch():
    code = "import sys, slrkit.cli, slrkit.inference.files; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("batch_clips", [2, 64])
def test_a_clip_in_a_batch_gets_the_answer_that_it_gets_alone(
    batch_clips, model, puppet_data, tmp_path, monkeypatch
):
    monkeypatch.setattr("slrkit.model._BATCH_CLIPS", batch_clips)
    first, *others = [puppet_data / gloss / "0.mp4" for gloss in puppet.SIGNS]
    answers = model.predict_many([first, tmp_path / "absent.mp4", *others], workers=1)
    assert answers.pop(1).error == "there is no such file"
    for video, answer in zip([first, *others], answers, strict=True):
        assert answer.video == str(video)
        assert dict(answer.predictions) == scores(model.predict(video))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"glosses": ["one"]}, "the weights of 'path' don't fit"),
        ({"views": {}}, "the weights of 'path' don't fit"),
        ({"recipe": {"fusion": {"use": "absent"}}}, "the model's recipe can't be used"),
    ],
)
def test_an_edited_model_gets_one_message(changes, expected, edited, wave, tmp_path, cli):
    folder = edited(**changes)
    for words in (["predict", folder, wave], ["export", folder, "--out", tmp_path / "out"]):
        done = cli(*words)
        assert done.exit_code == 2 and expected in done.stderr


def test_a_long_video_is_answered_with_a_pointer_to_annotate(model, wave, caplog, monkeypatch):
    model.predict(wave)
    assert "annotate" not in caplog.text
    monkeypatch.setattr("slrkit.inference.inputs.LONGEST_SIGN_S", 0.5)
    assert model.predict(wave).gloss == "wave"
    assert "is taken for one sign. `slrkit annotate`" in caplog.text
