from dataclasses import replace

import numpy as np
import pytest

from slrkit import Clip, ClipError
from slrkit.features.layouts import HOLISTIC, OPENPOSE
from slrkit.features.pose_file import pose_bytes
from slrkit_plugins.pose_files.extractor import PoseFiles
from stored_keypoints import blank_video, extract, frames_of, signer


@pytest.fixture
def beside(tmp_path):
    """Make a clip of 10 frames, 160x120, with these keypoints beside its video."""

    def make(keypoints):
        (tmp_path / "clip.pose").write_bytes(pose_bytes(keypoints))
        return Clip("clip", video=blank_video(tmp_path / "clip.mp4", 10))

    return make


def test_a_file_beside_the_video_is_read(tmp_path, beside):
    clip = beside(signer(OPENPOSE, 10))
    assert PoseFiles().files(clip) == [tmp_path / "clip.pose"]
    assert PoseFiles().layout(clip) == OPENPOSE
    assert frames_of(extract(PoseFiles(), clip)) == list(range(10))


def test_videos_that_share_a_stem_each_get_the_file_of_their_whole_name(tmp_path, beside):
    clip = beside(signer(OPENPOSE, 10))
    (tmp_path / "clip.mp4.pose").touch()
    assert PoseFiles().files(clip) == [tmp_path / "clip.mp4.pose"]


def test_a_video_without_a_file_is_not_covered(tmp_path):
    clip = Clip("clip", video=tmp_path / "clip.mp4")
    assert not PoseFiles().covers(clip)
    with pytest.raises(ClipError, match=r"Put clip\.pose beside the video"):
        extract(PoseFiles(), clip)


@pytest.mark.parametrize(
    "keypoints",
    [
        signer(HOLISTIC, 10, size=(640, 480)),
        signer(HOLISTIC, 10, size=(1000, 1000)),
        signer(HOLISTIC, 10, size=(1, 1)),
        replace(signer(OPENPOSE, 10), size=(1000, 1000)),
    ],
    ids=["larger copy", "holistic placeholder", "fractions", "openpose placeholder"],
)
def test_points_land_in_the_pixels_of_the_video(beside, keypoints):
    assert extract(PoseFiles(), beside(keypoints))["left_elbow"][0] == pytest.approx([104, 84])


def test_a_file_at_another_rate_is_matched_by_time(beside):
    keypoints = extract(PoseFiles(), beside(signer(HOLISTIC, 20, fps=50)))
    assert frames_of(keypoints) == list(range(0, 20, 2))


@pytest.mark.parametrize(
    ("keypoints", "cause"),
    [
        (signer(HOLISTIC, 30), "30 frames, but its video has 10"),
        (signer(HOLISTIC, 10, size=(120, 160)), "made on a 120x160 frame"),
        (signer(HOLISTIC, 10).body_centred(), "don't fit its 160x120 video"),
    ],
)
def test_keypoints_of_another_video_are_refused(beside, keypoints, cause):
    with pytest.raises(ClipError, match=cause):
        extract(PoseFiles(), beside(keypoints))


def test_spans_of_one_file_and_a_rewritten_file_give_their_own_frames(tmp_path):
    path = tmp_path / "talk.POSE"
    path.write_bytes(pose_bytes(signer(HOLISTIC, 20, fps=10)))
    for start_s, frames in ((0.5, [5, 6, 7]), (1.2, [12, 13, 14])):
        clip = Clip.at(path, id="a", start_s=start_s, end_s=start_s + 0.3)
        assert frames_of(extract(PoseFiles(), clip)) == frames
    path.write_bytes(pose_bytes(signer(HOLISTIC, 2)))
    assert len(extract(PoseFiles(), Clip.at(path, id="a"))) == 2


@pytest.mark.parametrize("size", [(160, 120), None])
def test_an_exported_npz_reads_back_exactly(tmp_path, size):
    keypoints = signer(HOLISTIC, 3, fps=29.97)
    keypoints = replace(keypoints, size=size, z=keypoints.xy[..., 0] / 2 if size else None)
    np.savez_compressed(tmp_path / "a.npz", **keypoints.to_arrays())
    assert (
        extract(PoseFiles(), Clip.at(tmp_path / "a.npz", id="a")).to_bytes() == keypoints.to_bytes()
    )


@pytest.mark.parametrize(
    "change",
    [
        {"points": np.array([{}], object)},
        {"points": np.array(["nose"])},
        {"fps": np.array(0)},
        {"size": np.array([0, 0])},
        {"confidence": np.ones((3, 543, 2))},
        {"xy": None},
    ],
)
def test_another_npz_is_refused(tmp_path, change):
    arrays = signer(HOLISTIC, 3).to_arrays() | change
    np.savez(tmp_path / "a.npz", **{name: a for name, a in arrays.items() if a is not None})
    with pytest.raises(ClipError, match=r"a\.npz doesn't hold keypoints"):
        extract(PoseFiles(), Clip.at(tmp_path / "a.npz", id="a"))
