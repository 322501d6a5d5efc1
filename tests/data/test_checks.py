import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from data_samples import kinds, put, put_video, signing
from slrkit import Clip, InputError, Keypoints, check
from slrkit.checking.framing import framing_problems
from slrkit.cli.check import command
from slrkit.features.layouts import BODY_25, OPENPOSE
from slrkit.video import write_video


def test_re_encoded_copies_are_found_and_other_takes_are_not(tmp_path):
    for seed in range(12):
        put_video(tmp_path / "train" / "a" / f"{seed}.mp4", seed)
    put_video(tmp_path / "test" / "a" / "larger.mp4", 3, size=96)
    put_video(tmp_path / "test" / "a" / "faster.mp4", 5, fps=30)
    shutil.copy(tmp_path / "train/a/7.mp4", tmp_path / "test/a/same.mp4")
    assert kinds(check(tmp_path)) == {
        "duplicate": [("test/a/same.mp4", "train/a/7.mp4")],
        "near_duplicate": [
            ("test/a/faster.mp4", "train/a/5.mp4"),
            ("test/a/larger.mp4", "train/a/3.mp4"),
        ],
    }


def test_clips_that_move_alike_but_look_different_are_not_copies(tmp_path):
    for name, seed, face in [("a", 0, 0), ("b", 1, 0), ("c", 0, 255), ("d", 2, 255)]:
        frames = np.array(list(signing(seed)))
        frames[:, :8, 28:36] = face
        write_video(tmp_path / "gloss" / f"{name}.mp4", frames, fps=25)
    assert check(tmp_path).problems == ()


def test_json_is_one_value_with_the_counts(tmp_path):
    put(tmp_path, *(f"{gloss}/{n}.pose" for gloss in ("手话", "a", "b") for n in range(4)))
    (tmp_path / "a" / "empty.mp4").touch()
    result = CliRunner().invoke(command, [str(tmp_path), "--json", "--set", "data.glosses=2"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["clips"], report["classes"]) == (0, 8, 2)
    assert report["splits"] == {"train": 4, "val": 2, "test": 2}
    message = "a/empty.mp4 is left out: empty file."
    assert report["problems"] == [
        {"kind": "unreadable", "clips": ["a/empty.mp4"], "message": message}
    ]


def test_names_are_printed_as_they_are(tmp_path):
    put(tmp_path / "[red]set", "[bold]a/1.pose").joinpath("[bold]a", "[b].mp4").touch()
    printed = CliRunner().invoke(command, [str(tmp_path / "[red]set")]).stdout
    assert "[red]set: 1 clip, 1 gloss" in printed
    assert "[bold]a/[b].mp4 is left out" in printed


@pytest.mark.parametrize(
    ("setting", "cause"), [("data.gloses=2", "Did you mean 'glosses'"), ("glosses=2", "only data")]
)
def test_a_faulty_setting_is_refused(tmp_path, setting, cause):
    with pytest.raises(InputError, match=cause):
        check(tmp_path, settings=[setting])


def keypoints(body=10, hand=10, people=1, confidence=0.9):
    rows = np.ones((10, len(OPENPOSE), 3))
    rows[..., 2] = 0
    rows[:body, : len(BODY_25), 2] = 1
    rows[:hand, -21:, 2] = confidence
    return Keypoints.from_rows(rows, OPENPOSE, fps=25, people=people)


def test_clips_to_record_again_come_worst_first():
    surveyed = {
        "fine": keypoints(hand=4),
        "crowd": keypoints(people=2),
        "glimpse": keypoints(hand=1),
        "guessed": keypoints(confidence=0.05),
        "late": keypoints(body=3, hand=3),
        "nobody": keypoints(body=0, hand=0),
        "broken": "not JSON",
    }
    problems = framing_problems((Clip(id), found) for id, found in surveyed.items())
    assert [(problem.clips[0], problem.kind) for problem in problems] == [
        ("broken", "no_keypoints"),
        ("nobody", "no_signer"),
        ("late", "no_signer"),
        ("guessed", "few_hands"),
        ("glimpse", "few_hands"),
        ("crowd", "second_person"),
    ]


def test_stored_keypoints_are_checked(tmp_path):
    def person(x, hand):
        body = [value for n in range(25) for value in (x + 9 * n, 50 + 7 * n, 0.9)]
        return {"pose_keypoints_2d": body, "hand_left_keypoints_2d": [x, 90, hand] * 21}

    scenes = {
        "fine": [person(10, 0.9)],
        "empty": [],
        "handless": [person(10, 0)],
        "two": [person(10, 0.9), person(400, 0.9)],
    }
    for name, people in scenes.items():
        (folder := tmp_path / "a" / name).mkdir(parents=True)
        for frame in range(10):
            (folder / f"v_{frame:012}_keypoints.json").write_text(json.dumps({"people": people}))
    assert kinds(check(tmp_path, keypoints=True, workers=1)) == {
        "no_signer": [("a/empty",)],
        "few_hands": [("a/handless",)],
        "second_person": [("a/two",)],
    }


def test_what_there_is_too_little_of_is_noted(tmp_path):
    put(tmp_path / "one", "videos/1.pose", "videos/2.pose")
    assert "has only 'videos'" in check(tmp_path / "one").dataset.notes[-1]
    names = [f"signer{s}/{gloss}/{n}.pose" for s in (1, 2, 3) for gloss in "ab" for n in (1, 2)]
    put(tmp_path / "few", *names, "signer1/rare/1.pose")
    untested, alone = check(tmp_path / "few").dataset.notes[-2:]
    assert untested == "No test clip measures 1 gloss: 'rare'."
    assert alone.startswith("One signer is left to train on")
