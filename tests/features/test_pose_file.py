import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pose_format import Pose
from pose_format.pose_visualizer import PoseVisualizer
from pose_format.utils.generic import detect_known_pose_format
from pose_format.utils.openpose import OpenPose_Components

from slrkit import ClipError, Keypoints
from slrkit.features.layouts import HOLISTIC, OPENPOSE, RIGHT_HAND, layout_of
from slrkit.features.pose_file import pose_bytes, read_pose
from stored_keypoints import frames_of, signer

SAMPLES = {
    # name: frames, fps, size, points in the file, points kept
    "v00_openpose": (93, 24, None, 137, 137),
    "v01_openpose": (66, 24, None, 137, 137),
    "v01_holistic_reduced": (170, 24, (1250, 1250), 178, 178),
    "v01_hand_with_nan": (170, 24, (223, 229), 21, 21),
    "v02_holistic_576": (97, 25, (320, 240), 576, 543),
    "v02_holistic_586": (18, 25, (640, 360), 586, 543),
}


def raw_body(content, name):
    """Read x, y and confidence back from the end of the file, without the library."""
    frames, _, _, points, _ = SAMPLES[name]
    if name.startswith("v00"):
        frame = np.dtype([("people", "<u2"), ("id", "<i2"), ("rows", "<f4", (points, 3))])
        body = np.frombuffer(content[-frames * frame.itemsize :], frame)
        assert (body["people"] == 1).all()
        return body["rows"][..., :2], body["rows"][..., 2]
    axes = 2 if "openpose" in name else 3
    values = np.frombuffer(content[-frames * points * (axes + 1) * 4 :], "<f4")
    coordinates, confidence = np.split(values, [frames * points * axes])
    return coordinates.reshape(frames, points, axes)[..., :2], confidence.reshape(frames, points)


@pytest.mark.parametrize("name", SAMPLES)
def test_real_samples_give_the_values_in_their_bytes(shared_data, name):
    path = shared_data / f"formats/pose/{name}.pose"
    frames, fps, size, _, kept = SAMPLES[name]
    keypoints = read_pose(path)
    assert (keypoints.xy.shape, keypoints.fps, keypoints.size) == ((frames, kept, 2), fps, size)
    xy, confidence = raw_body(path.read_bytes(), name)
    places = np.r_[:501, 511:553] if name.endswith("586") else np.arange(kept)
    expected = np.where(confidence[..., None] > 0, xy, np.nan)[:, places]
    np.testing.assert_array_equal(keypoints.xy, expected)
    stored = np.where(keypoints.found, np.minimum(confidence[:, places], 1), 0)
    np.testing.assert_array_equal(keypoints.confidence, stored)
    assert keypoints.layout.points[-21:] == RIGHT_HAND
    if kept > 21:
        assert np.nanmin(keypoints["left_shoulder"][:, 0] - keypoints["right_shoulder"][:, 0]) > 0


def test_holistic_depth_comes_in_pixels(shared_data):
    path = shared_data / "formats/pose/v02_holistic_586.pose"
    stored = Pose.read(path.read_bytes()).body.data[0, 0, 0, 2]
    assert read_pose(path).z[0, 0] == pytest.approx(stored * 640)


def test_holistic_files_have_the_standard_names_and_limbs(shared_data):
    def components(name):
        return Pose.read((shared_data / f"formats/pose/{name}.pose").read_bytes()).header.components

    def limbs(component):
        return {frozenset(component.points[end] for end in limb) for limb in component.limbs}

    written = Pose.read(pose_bytes(signer(HOLISTIC, 1))).header.components
    for ours, theirs in zip(written, components("v02_holistic_576")[:4], strict=True):
        assert (ours.name, ours.points) == (theirs.name, theirs.points)
        if ours.name == "FACE_LANDMARKS":
            contours = set(components("v01_holistic_reduced")[1].points)
            assert set().union(*limbs(ours)) == contours
            assert len(limbs(ours)) == 124
            assert limbs(ours) <= limbs(theirs)
        else:
            assert set(ours.limbs) == set(theirs.limbs)


def test_openpose_files_have_the_standard_names_and_limbs():
    pose = Pose.read(pose_bytes(signer(OPENPOSE, 1)))
    assert detect_known_pose_format(pose) == "openpose"
    for ours, theirs in zip(pose.header.components, OpenPose_Components, strict=True):
        assert (ours.name, ours.points, ours.limbs) == (theirs.name, theirs.points, theirs.limbs)


@pytest.mark.parametrize("layout", [HOLISTIC, OPENPOSE], ids=lambda layout: layout.name)
@pytest.mark.parametrize("size", [(160, 120), None, (1, 1)])
def test_pose_format_draws_the_limbs(layout, size):
    keypoints = replace(signer(layout, 2, size=size or (1000, 1000)), size=size)
    image, _ = PoseVisualizer(Pose.read(pose_bytes(keypoints))).draw()
    height, width = image.shape[:2]
    upper_arm = image[round(0.575 * height), round(0.375 * width)]
    assert upper_arm.min() < 200
    assert image[-1, 0].min() == 255


@st.composite
def any_keypoints(draw):
    family = draw(st.sampled_from([HOLISTIC, OPENPOSE]))
    names = st.sampled_from([*family.points[::7], "neck", "tongue_tip"])
    points = draw(st.just(family.points) | st.lists(names, min_size=1, unique=True).map(tuple))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    size = draw(st.sampled_from([None, (1, 1), (640, 360), (321, 241)]))
    rows = random.uniform(-0.3, 1, (draw(st.integers(1, 4)), len(points), draw(st.integers(3, 4))))
    rows[..., :-1] *= size[0] if size else 50
    fps = draw(st.sampled_from([25, 29.97, 12.5]))
    return Keypoints.from_rows(rows, layout_of(family.name, points), fps=fps, size=size)


@given(any_keypoints())
def test_any_layout_survives_a_round_trip(tmp_path_factory, keypoints):
    path = tmp_path_factory.getbasetemp() / "round.pose"
    path.write_bytes(pose_bytes(keypoints))
    read = read_pose(path)
    assert sorted(read.layout.points) == sorted(keypoints.layout.points)
    assert read.layout == keypoints.layout or keypoints.layout not in (HOLISTIC, OPENPOSE)
    assert (read.fps, read.size) == (keypoints.fps, keypoints.size)
    read = read.select(keypoints.layout.points)
    np.testing.assert_array_equal(read.xy, keypoints.xy)
    np.testing.assert_array_equal(read.confidence, keypoints.confidence)
    if keypoints.z is None:
        assert read.z is None
    else:
        np.testing.assert_allclose(read.z, keypoints.z, rtol=2e-7)


def test_landmark_names_outside_ascii_survive_a_round_trip(tmp_path):
    layout = layout_of("mine", ("muñeca", "指先", "100%41"))
    written = Keypoints.from_rows(np.ones((2, 3, 3)), layout, fps=25)
    (tmp_path / "a.pose").write_bytes(pose_bytes(written))
    assert read_pose(tmp_path / "a.pose").layout.points == layout.points


def test_writing_imports_no_mediapipe():
    code = "import sys, slrkit.features.pose_file; assert 'mediapipe' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def header_and_body(frames=3):
    content = pose_bytes(signer(layout_of("holistic", HOLISTIC.points[:17]), frames))
    body = frames * 17 * 3 * 4
    return content[: -body - 10], content[-body:]


def test_the_signer_is_followed_among_the_people_of_a_file(tmp_path):
    header, _ = header_and_body()
    one = signer(layout_of("holistic", HOLISTIC.points[:17]), 3)
    xy = np.stack([one.xy / 3, one.xy], axis=1)
    xy[1] = xy[1, ::-1].copy()
    confidence = np.stack([one.confidence] * 2, axis=1)
    counts = struct.pack("<fIH", 25, 3, 2)
    (tmp_path / "a.pose").write_bytes(header + counts + xy.tobytes() + confidence.tobytes())
    keypoints = read_pose(tmp_path / "a.pose")
    assert (frames_of(keypoints), keypoints.people) == ([0, 1, 2], 2)


@pytest.mark.parametrize(
    ("version", "counts", "cause"),
    [
        (0.2, struct.pack("<fIH", 25, 2**32 - 1, 1), "should hold 4294967295 frames"),
        (0.2, struct.pack("<fIH", 25, 2**32 - 1, 0), "no frames"),
        (0.2, struct.pack("<fIH", 25, 3, 60_000), "60000 people"),
        (0.2, struct.pack("<fIH", 0, 3, 1), "frame rate is 0"),
        (0.2, struct.pack("<fIH", np.nan, 3, 1), "frame rate is nan"),
        (0.1, struct.pack("<HHH", 25, 4, 1), "should hold 4 frames"),
        (0.0, struct.pack("<HH", 25, 60_000), "cut short"),
        (7.0, b"", "version"),
    ],
)
def test_absurd_counts_are_refused(tmp_path, version, counts, cause):
    header, body = header_and_body()
    (tmp_path / "a.pose").write_bytes(struct.pack("<f", version) + header[4:] + counts + body)
    with pytest.raises(ClipError, match=f"a.pose .*{cause}"):
        read_pose(tmp_path / "a.pose")


WHOLE = pose_bytes(signer(layout_of("holistic", HOLISTIC.points[:17]), 3))


@given(st.integers(0, len(WHOLE) - 1))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.pose"
    path.write_bytes(WHOLE[:length])
    with pytest.raises(ClipError, match=r"cut\.pose"):
        read_pose(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_changed_byte_gives_all_frames_or_a_clip_error(tmp_path):
    outcomes = set()
    for place in range(len(header_and_body()[0]) + 10):
        content = bytearray(WHOLE)
        content[place] ^= (0xFF, 0x01, 0x40)[place % 3]
        (tmp_path / "a.pose").write_bytes(content)
        try:
            outcomes.add(len(read_pose(tmp_path / "a.pose")))
        except ClipError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}
