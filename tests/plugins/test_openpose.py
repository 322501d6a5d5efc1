import json
import os
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import Clip, ClipError, SetupError
from slrkit.extraction.sources import with_keypoint_source
from slrkit.features.layouts import BODY_25, LEFT_HAND, OPENPOSE, OPENPOSE_FACE, RIGHT_HAND
from slrkit.features.people import follow_signer
from slrkit.recipes.parts import build_part
from slrkit.video import write_video
from slrkit_plugins.openpose.extractor import OpenPose
from stored_keypoints import SIZE, blank_video, extract, frames_of, signer


@pytest.fixture(autouse=True)
def _no_program(monkeypatch):
    monkeypatch.delenv("SLRKIT_OPENPOSE", raising=False)


def body(frame=0, *, size=SIZE, scale=1, shift=0):
    keypoints = signer(OPENPOSE, frame + 1, size=size)
    xy = keypoints.xy[frame] * scale + shift
    return np.nan_to_num(np.column_stack([xy, keypoints.confidence[frame]]))


def person(rows):
    return {
        "person_id": [-1],
        "pose_keypoints_2d": rows[:25].ravel().tolist(),
        "face_keypoints_2d": [],
        "hand_left_keypoints_2d": [],
        "hand_right_keypoints_2d": [],
    }


def write(folder, frames, name="clip_{:012d}", *, first=0, people=None, **shape):
    folder.mkdir(parents=True, exist_ok=True)
    for frame in range(frames) if isinstance(frames, int) else frames:
        found = people(frame) if people else [person(body(frame, **shape))]
        file = folder / f"{name.format(frame + first)}_keypoints.json"
        file.write_text(json.dumps({"version": 1.3, "people": found}))
    return folder


@pytest.fixture
def clip(tmp_path):
    return Clip("clip", video=blank_video(tmp_path / "clip.mp4", 10))


def test_the_real_sample_gives_the_numbers_in_its_files(shared_data):
    folder = shared_data / "formats/openpose"
    keypoints = extract(OpenPose(), Clip("video", video=folder / "video.mp4"))
    assert (len(keypoints), keypoints.size, keypoints.fps) == (9, (1280, 720), 24)
    parts = {
        "pose": BODY_25,
        "face": OPENPOSE_FACE,
        "hand_left": LEFT_HAND,
        "hand_right": RIGHT_HAND,
    }
    for frame, file in enumerate(sorted(folder.glob("*.json"))):
        [stored] = json.loads(file.read_bytes())["people"]
        for key, names in parts.items():
            triples = np.float32(stored[f"{key}_keypoints_2d"]).reshape(-1, 3)
            expected = np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)
            np.testing.assert_array_equal(keypoints.select(names).xy[frame], expected)
    assert keypoints["left_ear"][0] == pytest.approx([725.364, 221.882])


@pytest.mark.parametrize(
    ("video", "folder"),
    [
        ("clip.mp4", "."),
        ("clip.mp4", "clip"),
        ("clip.mp4", "clip_keypoints"),
        ("clip.mp4", "json"),
        ("videos/clip.mp4", "openpose/clip"),
        ("videos/book/clip.mp4", "keypoints/book/clip"),
        ("train/book/clip.mp4", "keypoints/train/book"),
        ("raw_videos/clip.mp4", "openpose_output/json/clip"),
    ],
)
def test_files_are_found_in_the_usual_places(tmp_path, video, folder):
    clip = Clip("clip", video=blank_video(tmp_path / video, 4))
    assert not OpenPose().covers(clip)
    write(tmp_path / folder, 4)
    assert OpenPose().covers(clip)
    assert frames_of(extract(OpenPose(), clip)) == [0, 1, 2, 3]


def test_a_namesake_under_another_gloss_is_not_taken(tmp_path):
    write(tmp_path / "keypoints/clip", 4)
    assert not OpenPose().covers(Clip("clip", video=tmp_path / "book/clip.mp4"))


def test_loose_files_of_a_longer_name_belong_to_another_video(tmp_path, clip):
    write(tmp_path, 10)
    write(tmp_path, 3, "clip_2_{:012d}")
    write(tmp_path, 3, "._clip_{:012d}")
    assert len(OpenPose().files(clip)) == 10
    one_file = Clip.at(tmp_path / "clip_2_000000000001_keypoints.json", id="clip_2")
    assert frames_of(extract(OpenPose(), one_file)) == [0, 1, 2]
    with pytest.raises(ClipError, match=r"files of 2 videos \(clip, clip_2\)"):
        extract(OpenPose(), Clip.at(tmp_path, id="all"))


def test_a_shared_folder_is_listed_once_until_it_changes(tmp_path, monkeypatch):
    for number in range(20):
        write(tmp_path, 1, f"v{number}_{{:012d}}")
    os.utime(tmp_path, (1e9, 1e9))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    clips = [Clip(str(n), video=tmp_path / f"v{n}.mp4") for n in range(21)]
    assert [OpenPose().covers(clip) for clip in clips] == [True] * 20 + [False]
    assert listed.count(str(tmp_path)) == 1
    write(tmp_path, 1, "v20_{:012d}")
    assert OpenPose().covers(clips[20])


def test_auto_prefers_the_data_sets_own_keypoints(tmp_path, clip):
    write(tmp_path, 10)
    auto = {"keypoints": build_part("extractor", {"use": "auto"}, "")}
    assert with_keypoint_source(auto, [clip])["keypoints"].use == "openpose"


def test_coco_points_get_their_own_names(tmp_path):
    numbers = [value for point in range(18) for value in (10 + point, 50, 0.5)]
    write(tmp_path, 1, people=lambda _: [{"pose_keypoints": numbers}])
    keypoints = extract(OpenPose(), Clip.at(tmp_path, id="clip"))
    places = {"left_wrist": 7, "right_hip": 8, "left_hip": 11, "right_eye": 14, "left_ear": 17}
    assert {name: keypoints[name][0, 0] - 10 for name in places} == places
    assert keypoints["mid_hip"][0, 0] == 19.5
    assert keypoints.found.sum() == 19


def test_gaps_and_empty_frames_stay_in_place_as_missing(tmp_path, clip):
    write(tmp_path, [1, 2, 3, 5, 6, 7, 8], people=lambda n: [person(body(n))] * (n != 2))
    keypoints = extract(OpenPose(), clip)
    assert frames_of(keypoints) == [-1, 1, -1, 3, -1, 5, 6, 7, 8, -1]
    assert not keypoints.select(LEFT_HAND).found.any()


@pytest.mark.parametrize("name", ["image_{:05d}", "frame{}", "clip_{:012d}"])
def test_files_numbered_from_one_start_at_the_first_frame(tmp_path, clip, name):
    write(tmp_path / "clip", 10, name, first=1)
    assert frames_of(extract(OpenPose(), clip)) == list(range(10))


def test_wlasl_export_is_scaled_from_256_pixels_to_a_square_video_only(tmp_path):
    folder = tmp_path / "pose_per_individual_videos/clip"
    write(folder, 3, "image_{:05d}", first=1, size=(256, 256))
    clip = Clip("clip", video=blank_video(tmp_path / "videos/clip.mp4", 3, size=(128, 128)))
    assert extract(OpenPose(), clip)["left_shoulder"][0] == pytest.approx([76.8, 57.6])
    assert extract(OpenPose(), Clip.at(folder, id="clip")).size == (256, 256)
    assert OpenPose().covers(clip)
    blank_video(clip.video, 3, size=(320, 180))
    assert not OpenPose().covers(clip)
    with pytest.raises(ClipError, match=r"320x180 video: they were made on a 256x256 frame"):
        extract(OpenPose(), clip)


@pytest.mark.parametrize(
    ("size", "cause"), [((320, 240), "outside the picture"), ((80, 60), "top left corner")]
)
def test_keypoints_of_another_scale_are_refused_until_their_size_is_stated(
    tmp_path, clip, size, cause
):
    write(tmp_path, 10, size=size)
    with pytest.raises(ClipError, match=cause):
        extract(OpenPose(), clip)
    assert extract(OpenPose(size=size), clip)["left_shoulder"][0] == pytest.approx([96, 54])


@pytest.mark.parametrize(("span", "low"), [(1, 0), (2, -1)])
def test_normalised_coordinates_become_pixels(tmp_path, clip, span, low):
    write(tmp_path, 10, scale=np.divide(span, SIZE), shift=low)
    assert extract(OpenPose(), clip)["right_elbow"][0] == pytest.approx([56, 84])
    for stated in (clip, Clip.at(min(tmp_path.glob("*.json")), id="no video")):
        assert extract(OpenPose(size=SIZE), stated)["right_elbow"][0] == pytest.approx([56, 84])


@pytest.mark.parametrize("frames", [5, 20])
def test_another_frame_count_is_refused(tmp_path, clip, frames):
    write(tmp_path, frames)
    with pytest.raises(ClipError, match=f"have {frames} frames, but its video has 10"):
        extract(OpenPose(), clip)


@pytest.mark.parametrize("with_video", [True, False])
def test_a_span_is_cut_resampled_and_unmirrored(tmp_path, with_video):
    video = blank_video(tmp_path / "clip.mp4", 30, fps=20) if with_video else None
    clip = Clip("clip", video, write(tmp_path / "out", 30), start_s=0.5, end_s=1, mirrored=True)
    keypoints = extract(OpenPose(fps=20, size=SIZE), clip, fps=10)
    assert frames_of(keypoints.mirrored()) == [10, 12, 14, 16, 18]
    assert keypoints["right_wrist"][0] == pytest.approx([0.38 * 160, 108])


def test_the_larger_person_is_followed_and_never_replaced_by_a_bystander(tmp_path, clip):
    def people(frame):
        found = [person(body(scale=0.4))]
        found += [person(body(frame))] * (frame not in (0, 1, 6))
        return found[:: 1 if frame % 2 else -1]

    write(tmp_path, 10, people=people)
    keypoints = extract(OpenPose(), clip)
    assert frames_of(keypoints) == [-1, -1, 2, 3, 4, 5, -1, 7, 8, 9]
    assert keypoints.people == 2


@given(st.lists(st.permutations([0, 1, 2]), min_size=1, max_size=8))
def test_the_order_of_equal_people_has_no_effect(orders):
    frames = [
        np.stack([body(size=(640, 320), shift=(256 * place + 8 * time, 0)) for place in order])
        for time, order in enumerate(orders)
    ]
    rows, people = follow_signer(frames, OPENPOSE)
    assert rows[:, 0, 0].tolist() == [320 + 8 * time for time in range(len(orders))]
    assert people == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "Expecting value"),
        ("[" * 100_000, "recursion"),
        ("[]", "no list of 'people'"),
        ('{"people": [1]}', "no list of 'people'"),
        ('{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}', "3 numbers, not 75 or 54"),
        (json.dumps({"people": [{"pose_keypoints_2d": ["a"] * 75}]}), "convert"),
        (json.dumps({"people": [{}] * 500}), "500 people"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_named(tmp_path, content, cause):
    (tmp_path / "clip_000000000000_keypoints.json").write_text(content)
    with pytest.raises(ClipError, match=f"clip_000000000000_keypoints.json .*{cause}"):
        extract(OpenPose(), Clip.at(tmp_path, id="clip"))


def test_numbers_that_cannot_be_frames_are_refused(tmp_path):
    write(tmp_path, [0, 10**11], people=lambda _: [])
    with pytest.raises(ClipError, match="can't be frame numbers"):
        extract(OpenPose(), Clip.at(tmp_path, id="clip"))


def test_a_clip_without_json_says_how_to_get_keypoints(clip):
    with pytest.raises(ClipError, match=r"no OpenPose JSON.*SLRKIT_OPENPOSE"):
        extract(OpenPose(), clip)


FINDS_RED = """
import json, pathlib, sys
import cv2

options = dict(zip(sys.argv, sys.argv[1:]))
assert {"--hand", "--face"} <= set(sys.argv) and options["--display"] == "0"
assert pathlib.Path(options["--model_folder"], "pose").is_dir()
for image in pathlib.Path(options["--image_dir"]).iterdir():
    ys, xs = (cv2.imread(str(image))[..., 2] > 128).nonzero()
    people = [{"pose_keypoints_2d": [xs.mean(), ys.mean(), 1] + [0] * 72}]
    file = pathlib.Path(options["--write_json"], image.stem + "_keypoints.json")
    file.write_text(json.dumps({"people": people}))
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    if os.name == "nt":
        pytest.skip("the stand-in program is a script with a #! line")

    def install(code):
        program = tmp_path / "open pose; $x" / "bin" / "openpose.bin"
        program.parent.mkdir(parents=True)
        (program.parents[1] / "models/pose").mkdir(parents=True)
        program.write_text(f"#!{sys.executable}\n{code}")
        program.chmod(0o755)
        monkeypatch.setenv("SLRKIT_OPENPOSE", str(program))
        return program

    return install


def test_the_program_sees_the_frames_that_other_extractors_see(tmp_path, stand_in):
    program = stand_in(FINDS_RED)
    frames = np.zeros((4, 48, 64, 3), np.uint8)
    for number, frame in enumerate(frames):
        frame[16:24, 8 * number : 8 * number + 8, 0] = 255
    write_video(tmp_path / "clip.mp4", frames, fps=10)
    clip = Clip("clip", video=tmp_path / "clip.mp4", start_s=0.2, mirrored=True)
    assert OpenPose().covers(clip)
    assert OpenPose().files(clip) == [program]
    keypoints = extract(OpenPose(), clip, fps=20)
    np.testing.assert_allclose(keypoints["nose"], [[43.5, 19.5]] * 2 + [[35.5, 19.5]] * 2, atol=0.6)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise SystemExit('out of GPU memory')", "exit status 1: out of GPU memory"),
        ("", "wrote nothing for 10 of its 10 frames"),
    ],
)
def test_a_failure_of_the_program_is_reported(clip, stand_in, code, cause):
    stand_in(code)
    with pytest.raises(ClipError, match=cause):
        extract(OpenPose(), clip)


def test_json_is_preferred_to_the_program(tmp_path, clip, stand_in):
    stand_in("raise SystemExit(1)")
    write(tmp_path, 10)
    assert frames_of(extract(OpenPose(), clip)) == list(range(10))


def test_only_the_environment_names_the_program(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="Extra inputs"):
        OpenPose(program=sys.executable)
    monkeypatch.setenv("SLRKIT_OPENPOSE", str(tmp_path / "absent"))
    with pytest.raises(SetupError, match="absent is not a program"):
        OpenPose().setup()
