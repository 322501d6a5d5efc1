import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pose_format import Pose

from slrkit import ClipError
from slrkit.features.layouts import (
    FACE_MESH,
    HOLISTIC,
    OPENPOSE,
    OPENPOSE_FACE,
    layout_of,
    opposite,
)
from slrkit.features.pose_file import read_pose

BROWS, MOUTH = (46, 52, 53, 65, 276, 282, 283, 295), (324, 13, 78, 14)
EYES = (7, 159, 155, 145, 382, 386, 249, 374)
TSSI_FACE = tuple(f"face_{index}" for index in BROWS + EYES + MOUTH)


@pytest.mark.parametrize(
    ("layout", "points", "midline"), [(HOLISTIC, 543, 29), (OPENPOSE, 137, 13)]
)
def test_every_point_has_its_opposite_in_the_layout(layout, points, midline):
    assert len(set(layout.points)) == len(layout) == points
    assert [layout.points[index] for index in layout.mirror_order] == [
        *map(opposite, layout.points)
    ]
    assert (layout.mirror_order == np.arange(points)).sum() == midline


NAMES = st.sampled_from(["face_78", "face_324", "face_95", "face_308"]) | st.sampled_from(
    HOLISTIC.points[:33] + OPENPOSE.points + TSSI_FACE
)


@given(st.lists(NAMES, min_size=1, unique=True))
def test_the_mirror_order_of_any_selection_is_an_involution(names):
    order = layout_of("some", tuple(names)).mirror_order
    assert order[order].tolist() == list(range(len(names)))


def test_the_mirror_of_the_mesh_keeps_its_edges(shared_data):
    pose = Pose.read((shared_data / "formats/pose/v02_holistic_576.pose").read_bytes())
    edges = {frozenset(limb) for limb in pose.header.components[1].limbs}
    order = layout_of("face", FACE_MESH).mirror_order
    mirrored = {frozenset(order[list(edge)].tolist()) for edge in edges}
    # A few quadrilaterals are cut along the other diagonal on the other side.
    assert len(edges & mirrored) > 0.98 * len(edges)


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        ("v02_holistic_576", FACE_MESH),
        ("v02_holistic_576", TSSI_FACE),
        ("v00_openpose", OPENPOSE_FACE),
        ("v00_openpose", TSSI_FACE),
    ],
    ids=["mesh", "mesh's 20", "openpose", "openpose's 20"],
)
def test_a_real_face_matches_its_mirror_image(shared_data, sample, names):
    keypoints = read_pose(shared_data / f"formats/pose/{sample}.pose").select(names)
    face, mirrored = (np.nanmean(k.xy, axis=0) for k in (keypoints, keypoints.mirrored()))
    face, mirrored = ((xy - xy.mean(axis=0)) @ [1, 1j] for xy in (face, mirrored))
    turned = mirrored * np.vdot(mirrored, face) / np.vdot(mirrored, mirrored)
    assert np.abs(turned - face).max() < 0.09 * np.ptp(face.real)


def test_stand_ins_lie_where_the_mesh_points_do(shared_data):
    faces = []
    for sample in ("v02_holistic_576", "v00_openpose"):
        keypoints = read_pose(shared_data / f"formats/pose/{sample}.pose").select(TSSI_FACE)
        xy = np.nanmean(keypoints.xy, axis=0)
        faces.append((xy - xy.mean(axis=0)) / xy.std(axis=0))
    assert np.abs(faces[0] - faces[1]).max() < 0.45


@pytest.mark.extras
def test_mesh_opposites_are_those_of_pose_format():
    pytest.importorskip("mediapipe")
    from pose_format.utils.holistic import FLIPPED_FACE_POINTS

    assert layout_of("face", FACE_MESH).mirror_order.tolist() == FLIPPED_FACE_POINTS[:468]


def test_a_point_that_has_no_stand_in_is_named():
    assert OPENPOSE.lacks([*TSSI_FACE, "face_1"]) == ["face_1"]
    assert HOLISTIC.lacks(["neck", "mid_hip"]) == []
    with pytest.raises(
        ClipError, match="openpose keypoints lack face_0, face_1, face_2, face_3 and"
    ):
        OPENPOSE.sources(FACE_MESH)


def test_a_name_with_a_space_is_refused_since_the_cache_could_not_restore_it():
    with pytest.raises(ValueError, match="no spaces: 'left eye'"):
        layout_of("mine", ("nose", "left eye"))
