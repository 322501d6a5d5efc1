"""The holistic extractor with the real models."""

import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from slrkit import Clip, Keypoints, SetupError, Source
from slrkit.features.layouts import FACE_MESH, HOLISTIC, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND
from slrkit.registry import installed
from slrkit.storage import models_folder
from slrkit.video import Video, VideoOptions
from slrkit_plugins.holistic import runtime
from slrkit_plugins.holistic.compiled import kept
from slrkit_plugins.holistic.extractor import Holistic
from slrkit_plugins.holistic.weights import model_files

CLIP = "wlasl100/videos/01384.mp4"
BLACK = np.zeros((90, 160, 3), np.uint8)


@pytest.fixture(scope="module")
def extractor():
    try:
        Holistic().setup()
    except SetupError as error:
        pytest.skip(f"needs the landmark models: {error}")
    return Holistic()


@pytest.fixture(scope="module")
def signing(shared_data):
    """Half a second of a right-handed signer, whose left hand is out of view."""
    clip = Clip("signing", shared_data / CLIP, start_s=1.0, end_s=1.5)
    return [frame.pixels for frame in Source(clip, VideoOptions()).video]


@pytest.fixture(scope="module")
def found(extractor, signing):
    return extract(extractor, signing)


def extract(extractor, frames, *, fps=30, resample=None):
    source = Source(Clip("frames"), VideoOptions())
    vars(source)["video"] = Video.from_frames(frames, fps, VideoOptions(fps=resample))
    return extractor.extract(source, {})


def error(one, other, points):
    """The median distance between two results' points, in shoulder widths."""
    width = np.linalg.norm(one["left_shoulder"] - one["right_shoulder"], axis=1)
    distances = np.linalg.norm(one.select(points).xy - other.select(points).xy, axis=2)
    return np.nanmedian(distances.mean(1) / width)


def test_it_is_the_automatic_choice_for_video():
    assert installed().ranked("extractor")[-1].load() is Holistic
    assert Holistic().layout(Clip("a")) is HOLISTIC


@pytest.mark.parametrize(
    ("parts", "points"),
    [
        ([], MEDIAPIPE_POSE),
        (["hands"], MEDIAPIPE_POSE + LEFT_HAND + RIGHT_HAND),
        (["face"], MEDIAPIPE_POSE + FACE_MESH),
        (["hands", "face"], HOLISTIC.points),
    ],
)
def test_a_black_clip_has_every_landmark_of_its_parts_missing(extractor, parts, points):
    result = extract(Holistic(parts=parts), [BLACK] * 2)
    assert result.layout.points == points
    assert (len(result), result.people, result.found.any()) == (2, 0, False)


def test_it_finds_the_body_the_face_and_only_the_hand_in_view(found):
    assert found.select(MEDIAPIPE_POSE + FACE_MESH + RIGHT_HAND).found.all()
    assert not found.select(LEFT_HAND).found.any()
    assert found.people == 1
    # Separate networks place these pairs, so they agree only if each one's geometry is right.
    body = found.body_centred()
    assert np.abs(body["right_hand_wrist"] - body["right_wrist"]).max() < 0.2
    assert np.abs(body["face_1"] - body["nose"]).max() < 0.1
    assert (found["left_ankle"][:, 1] > found.size[1]).all()


def test_a_mirror_image_gives_the_mirrored_landmarks(extractor, signing, found):
    mirrored = extract(extractor, [pixels[:, ::-1] for pixels in signing]).mirrored()
    assert error(found, mirrored, RIGHT_HAND) < 0.03
    assert not mirrored.select(LEFT_HAND).found.any()


def test_the_mirror_option_gives_a_second_opinion_on_the_same_hand(signing, found):
    extractor = Holistic(mirror=True, parts=["hands"])
    expected = extract(Holistic(parts=["hands"]), [p[:, ::-1] for p in signing]).mirrored()
    second = extract(extractor, signing)
    np.testing.assert_array_equal(second.xy, expected.xy)
    assert 0 < error(found, second, RIGHT_HAND) < 0.03
    tracker = extractor.tracker()
    rows = np.stack([tracker.push(frame) for frame in Video.from_frames(signing, 30)])
    assert error(second, Keypoints.from_rows(rows, second.layout, fps=30), RIGHT_HAND) < 0.015
    with pytest.raises(ValueError, match="no face mesh"):
        Holistic(mirror=True)


def test_leaving_out_the_face_or_extracting_other_clips_first_changes_nothing(signing, found):
    extract(Holistic(), signing[:-4:-1])
    again = extract(Holistic(parts=["hands"]), signing)
    np.testing.assert_array_equal(again.xy, found.select(again.layout.points).xy)


def test_repeated_frames_repeat_their_landmarks(extractor, signing):
    slow = extract(extractor, signing[::5], fps=6)
    tripled = extract(extractor, signing[::5], fps=6, resample=18)
    assert len(tripled) == 3 * len(slow)
    np.testing.assert_array_equal(tripled.xy[::3], slow.xy)
    assert slow.select(RIGHT_HAND).found.all()


def test_live_tracking_agrees_with_a_recording_after_an_empty_start(extractor, signing, found):
    tracker, video = extractor.tracker(), Video.from_frames([0 * signing[0], *signing], 30)
    rows = np.stack([tracker.push(frame) for frame in video])
    assert rows.dtype == np.float32
    assert np.isnan(rows[0, :, :2]).all()
    live = Keypoints.from_rows(rows[1:], HOLISTIC, fps=30)
    assert error(found, live, RIGHT_HAND) < 0.015


def test_of_two_people_it_follows_the_nearer_and_counts_both(extractor, signing):
    near = signing[0][:, 227:627]
    far = np.zeros_like(near)
    far[120:, :300] = cv2.resize(near, (300, 360))
    result = extract(Holistic(parts=[]), [np.hstack([far, near])] * 2)
    assert result.people == 2
    assert (result["nose"][:, 0] > 400).all()


@pytest.mark.extras
def test_it_agrees_with_mediapipe_over_a_whole_clip(extractor, shared_data):
    pytest.importorskip("mediapipe")
    source = Source(Clip("signing", shared_data / CLIP), VideoOptions())
    found = extractor.extract(source, {})
    peer = installed().component("extractor", "mediapipe")().extract(source, {})
    ours, theirs = (one.select(LEFT_HAND + RIGHT_HAND).found for one in (found, peer))
    assert ours[theirs].mean() >= 0.94
    assert error(peer, found, RIGHT_HAND) < 0.015
    assert error(peer, found, FACE_MESH) < 0.005
    assert error(peer, found, MEDIAPIPE_POSE[:13]) < 0.015
    for points in (RIGHT_HAND, FACE_MESH, MEDIAPIPE_POSE):
        ours, theirs = found.select(points).z, peer.select(points).z
        assert np.nanmedian(np.abs(ours - theirs)) < 0.1 * np.nanmedian(np.ptp(theirs, axis=1))


WATCHED_RUN = """
import json, sys

attempts = []

def block(event, args):
    if event.startswith(("socket.", "urllib.", "subprocess.", "os.fork", "os.posix_spawn")):
        attempts.append(event)
        raise OSError(f"{event} is blocked")

sys.addaudithook(block)

import numpy as np
from slrkit.video import Frame
from slrkit_plugins.holistic.extractor import Holistic

Holistic().setup()
Holistic().tracker().push(Frame(np.zeros((64, 64, 3), np.uint8), 0, 0))
packages = sorted({"openvino", "openvino_telemetry", "torch"} & set(sys.modules))
print(json.dumps([attempts, packages]))
"""


@pytest.mark.parametrize("opted_in", [False, True])
def test_it_attempts_no_connection_and_leaves_no_identifier(extractor, tmp_path, opted_in):
    consent = tmp_path / "intel" / "openvino_telemetry"
    if opted_in:
        consent.parent.mkdir()
        consent.write_text("1")
    before = set(tmp_path.rglob("*"))
    # OpenVINO's telemetry keeps quiet where these say that it runs in CI.
    env = {k: v for k, v in os.environ.items() if k not in ("CI", "TF_BUILD", "JENKINS_URL")}
    env |= {"HOME": str(tmp_path), "LOCALAPPDATA": str(tmp_path)}
    env |= {"SLRKIT_MODELS": str(models_folder())}
    result = subprocess.run(
        [sys.executable, "-c", WATCHED_RUN], env=env, capture_output=True, text=True, check=True
    )
    assert json.loads(result.stdout) == [[], ["openvino"]]
    assert set(tmp_path.rglob("*")) == before


def test_the_threads_that_a_worker_gets_change_no_landmark(extractor, shared_data):
    source = Source(Clip("clip", shared_data / "wlasl100/videos/43170.mp4"), VideoOptions())
    found = []
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        found.append(extractor.extract(source, {}).xy)
    np.testing.assert_array_equal(*found)


def test_networks_are_compiled_once_and_give_the_same_landmarks(
    extractor, signing, tmp_path, monkeypatch
):
    for file in model_files().values():
        shutil.copy(file, tmp_path)
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    fresh = extract(Holistic(parts=[]), signing)
    assert len(list((tmp_path / "compiled").iterdir())) == 2
    runtime._compiled.cache_clear()
    monkeypatch.delattr(runtime, "_for_pixels")
    assert extract(Holistic(parts=[]), signing).to_bytes() == fresh.to_bytes()


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_compiled_network_is_made_again(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    assert kept("key", lambda: b"first") == kept("key", lambda: b"unused") == b"first"
    [file] = (tmp_path / "compiled").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert kept("key", lambda: b"second") == kept("key", lambda: b"unused") == b"second"


def test_a_compiled_network_that_cannot_be_kept_is_still_used(tmp_path, monkeypatch):
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    (tmp_path / "compiled").touch()
    assert kept("key", lambda: b"network") == b"network"
