import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import slrkit
from slrkit import Clip, ClipError, Keypoints, Source
from slrkit.features.layouts import BODY_25, RIGHT_HAND, layout_of
from slrkit.video import VideoOptions
from slrkit_plugins.crops import boxes
from slrkit_plugins.crops.cutting import cut
from slrkit_plugins.crops.extractors import HandCrop, SignerCrop
from slrkit_plugins.openpose.extractor import OpenPose


@pytest.fixture
def source(small_demo):
    return Source(Clip("wave", small_demo / "videos" / "move-wave-00.mp4"), VideoOptions(fps=8))


@pytest.fixture
def keypoints(source):
    return OpenPose().extract(source, {})


def without(keypoints, names, frames=slice(None)):
    xy = keypoints.xy.copy()
    xy[frames, [keypoints.layout.points.index(name) for name in names]] = np.nan
    return replace(keypoints, xy=xy)


def test_boxes_match_the_check_values(shared_data):
    file = shared_data / "formats" / "openpose" / "video_000000000000_keypoints.json"
    body = np.reshape(json.loads(file.read_bytes())["people"][0]["pose_keypoints_2d"], (1, 25, 3))
    sample = Keypoints.from_rows(body, layout_of("body", BODY_25), fps=24)
    assert boxes.hand_boxes(sample, "right")[0] == pytest.approx([561.0, 414.4, 305.9], abs=0.06)
    assert boxes.hand_boxes(sample, "left")[0] == pytest.approx([712.0, 498.3, 268.7], abs=0.06)
    assert boxes.face_boxes(sample)[0] == pytest.approx([648.0, 205.2, 237.3], abs=0.06)


def test_a_foreshortened_forearm_is_sized_by_the_upper_arm():
    layout = layout_of("arm", ("left_shoulder", "left_elbow", "left_wrist"))
    arm = Keypoints.from_rows([[[0, 0, 1], [0, 100, 1], [30, 60, 1]]], layout, fps=25)
    assert boxes.hand_boxes(arm, "left")[0] == pytest.approx([39.9, 46.8, 108])


def test_without_an_elbow_the_box_goes_around_the_hand(keypoints):
    box = boxes.hand_boxes(without(keypoints, ["right_elbow"]), "right")
    hand = keypoints.select(boxes.HAND_POINTS["right"]).xy
    assert (np.abs(hand - box[:, None, :2]) < box[:, None, 2:] / 2).all()
    assert box[:, 2] == pytest.approx(boxes.hand_boxes(keypoints, "right")[:, 2], rel=0.4)


def test_gaps_are_interpolated_and_the_ends_held():
    gap = [np.nan] * 3
    filled = boxes.without_gaps(np.array([gap, [10, 20, 4], gap, [30, 20, 8], gap]))
    assert filled.tolist() == [[10, 20, 4], [10, 20, 4], [20, 20, 6], [30, 20, 8], [30, 20, 8]]


def test_a_hand_that_is_never_seen_gives_black_crops(source, keypoints):
    lost = without(keypoints, ["left_wrist", *boxes.HAND_POINTS["left"]])
    crops = HandCrop(side="left", size_px=16).extract(source, {"keypoints": lost}).read()
    assert crops.shape == (len(keypoints), 16, 16, 3)
    assert not crops.any()


@given(st.integers(-30, 90), st.integers(-30, 70), st.sampled_from([1, 2]))
def test_a_box_past_the_edge_is_padded_with_black(x, y, shrink):
    pixels = np.random.default_rng(0).integers(1, 256, (40, 60, 3), np.uint8)
    x, y, side = x // shrink * shrink, y // shrink * shrink, 16 * shrink
    padded = np.pad(pixels, [(100, 100), (100, 100), (0, 0)])[100 + y :, 100 + x :][:side, :side]
    expected = padded.reshape(16, shrink, 16, shrink, 3).mean((1, 3))
    crop = cut(pixels, np.array([x + side / 2, y + side / 2, side]), 16)
    np.testing.assert_allclose(crop, expected, atol=0.51)


def test_an_absurd_box_costs_nothing():
    assert not cut(np.ones((8, 8, 3), np.uint8), np.array([0, 0, 1e12]), 16).any()


def test_the_signer_box_follows_the_body_and_not_the_picture(keypoints):
    moved = replace(keypoints, xy=keypoints.xy * 2 + np.float32([0, 164]), size=(448, 900))
    extent = np.array(boxes.signer_extent(keypoints))
    assert boxes.signer_extent(moved) == pytest.approx(extent * 2 + [0, 164, 0, 164])
    inside = keypoints.select(["nose", "left_shoulder", *boxes.HAND_POINTS["right"]]).xy
    assert ((extent[:2] < inside) & (inside < extent[2:])).all()


def test_an_annotated_box_is_cut_as_the_square_on_its_diagonal(source, keypoints):
    crop = SignerCrop(box="annotation", size_px=100)
    boxed = Source(replace(source.clip, box=(70, 40, 130, 120)), source.options, lossless=True)
    first = crop.extract(boxed, {"keypoints": keypoints}).read()[0]
    assert np.array_equal(first, next(iter(source.video)).pixels[30:130, 50:150])
    resized = Source(replace(source.clip, box=(70, 40, 600, 480)), source.options)
    with pytest.raises(ClipError, match="doesn't fit its 224×192 frame"):
        crop.extract(resized, {"keypoints": keypoints})


def test_the_margin_surrounds_the_papers_box(source, tmp_path):
    def crops(margin):
        settings = {"size_px": 48, "margin_px": margin}
        [made] = slrkit.extract(
            [source.clip.video], extractor="face_crop", out=tmp_path, settings=settings
        )
        return np.load(made.file)["frames"].astype(float)

    assert np.abs(crops(8)[:, 8:-8, 8:-8] - crops(0)).mean() < 4


def test_a_box_from_landmarks_needs_no_elbow_and_is_absent_with_the_hand():
    rows = np.zeros((2, len(RIGHT_HAND), 3))
    rows[0] = np.column_stack([np.linspace(10, 30, 21), np.linspace(100, 140, 21), np.ones(21)])
    hand = Keypoints.from_rows(rows, layout_of("hand", RIGHT_HAND), fps=25)
    found, lost = HandCrop(box="landmarks").boxes(None, hand)
    assert found == pytest.approx([20, 120, 44]) and np.isnan(lost[:2]).all()
