from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import ClipError, Keypoints
from slrkit.features.layouts import HOLISTIC, OPENPOSE
from stored_keypoints import frames_of, signer

RATES = st.sampled_from([10, 12.5, 15, 24, 25, 29.97, 30, 50, 60])


@st.composite
def any_keypoints(draw):
    """Random landmarks, a share of them missing; the first frame has both shoulders."""
    layout = draw(st.sampled_from([HOLISTIC, OPENPOSE]))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    shape = (draw(st.integers(1, 12)), len(layout), draw(st.integers(3, 4)))
    rows = random.uniform(-50, 700, shape)
    rows[..., -1] = random.uniform(draw(st.sampled_from([0.1, -0.5, -5])), 1, shape[:2])
    rows[0, layout.sources(("left_shoulder", "right_shoulder"))[0], -1] = 1
    size = draw(st.sampled_from([None, (640, 360), (321, 568)]))
    people = draw(st.integers(1, 3))
    return Keypoints.from_rows(rows, layout, fps=draw(RATES), size=size, people=people)


TRANSFORMS = {
    "record": lambda k: Keypoints.from_bytes(k.to_bytes()),
    "select": lambda k: k.select(k.layout.points),
    "span": lambda k: k.span(0, None),
    "take": lambda k: k.take(np.arange(len(k) + 2)).take(np.arange(len(k))),
    "resampled": lambda k: k.resampled(3 * k.fps).resampled(k.fps),
    "fitted": lambda k: k.fitted((100, 300)),
    "mirrored": lambda k: k.mirrored().mirrored(),
    "body_centred": lambda k: k.body_centred(),
}


@given(any_keypoints(), st.lists(st.sampled_from(list(TRANSFORMS)), min_size=1, max_size=5))
def test_missing_stays_missing_and_the_input_is_left_alone(keypoints, names):
    before, result = keypoints.to_bytes(), keypoints
    for name in names:
        result = TRANSFORMS[name](result)
    np.testing.assert_array_equal(np.isfinite(result.xy), np.isfinite(keypoints.xy))
    np.testing.assert_array_equal(result.confidence > 0, keypoints.found)
    if keypoints.z is not None:
        np.testing.assert_array_equal(np.isfinite(result.z), keypoints.found)
    assert result.people == keypoints.people
    assert keypoints.to_bytes() == before


@given(any_keypoints())
def test_the_cache_record_is_exact(keypoints):
    np.testing.assert_equal(vars(Keypoints.from_bytes(keypoints.to_bytes())), vars(keypoints))


@given(any_keypoints())
def test_mirroring_twice_restores_the_clip(keypoints):
    restored = keypoints.mirrored().mirrored()
    np.testing.assert_allclose(restored.xy, keypoints.xy, atol=1e-4)
    np.testing.assert_array_equal(restored.confidence, keypoints.confidence)
    np.testing.assert_array_equal(restored.z, keypoints.z)


@given(any_keypoints())
def test_a_mirror_swaps_the_hands_and_reflects_them(keypoints):
    x, y = keypoints["right_hand_thumb_tip"].T
    width = keypoints.size[0] if keypoints.size else 0
    np.testing.assert_array_equal(keypoints.mirrored()["left_hand_thumb_tip"].T, [width - x, y])


@given(any_keypoints(), st.integers(0, 500), st.integers(0, 500), st.sampled_from([0.5, 1, 3]))
def test_padding_or_zooming_the_frame_leaves_body_centred_unchanged(keypoints, left, top, zoom):
    z = None if keypoints.z is None else keypoints.z * zoom
    moved = replace(keypoints, xy=keypoints.xy * zoom + np.float32([left, top]), z=z, size=(9, 16))
    expected, centred = keypoints.body_centred(), moved.body_centred()
    np.testing.assert_allclose(centred.xy, expected.xy, atol=1e-4)
    if z is not None:
        np.testing.assert_allclose(centred.z, expected.z, atol=1e-4)


@given(any_keypoints())
def test_mirroring_and_centring_commute(keypoints):
    np.testing.assert_allclose(
        keypoints.mirrored().body_centred().xy, keypoints.body_centred().mirrored().xy, atol=1e-4
    )


def test_body_centred_measures_in_shoulder_widths():
    centred = signer(HOLISTIC, 1).body_centred()
    assert centred["left_shoulder"][0] == pytest.approx([0.5, 0])
    assert centred["nose"][0] == pytest.approx([0, -24 / 32])


def test_body_centred_needs_shoulders():
    with pytest.raises(ClipError, match="both of the signer's shoulders"):
        signer(HOLISTIC, 1).take(np.array([5])).body_centred()


@given(st.integers(1, 90), RATES, RATES)
def test_resampling_takes_the_frame_nearest_in_time(frames, recorded, wanted):
    resampled = signer(OPENPOSE, frames, fps=recorded).resampled(wanted)
    distances = np.abs(np.arange(len(resampled))[:, None] / wanted - np.arange(frames) / recorded)
    taken = distances[np.arange(len(resampled)), frames_of(resampled)]
    np.testing.assert_allclose(taken, distances.min(axis=1), atol=1e-6)
    assert abs(len(resampled) - frames / recorded * wanted) <= 0.5 + 1e-9 or len(resampled) == 1


def test_doubling_the_rate_repeats_every_frame_once():
    assert frames_of(signer(OPENPOSE, 4, fps=12.5).resampled(25)) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("start_s", "end_s", "frames"),
    [(0.2, 0.5, [2, 3, 4]), (0.8, None, [8, 9]), (0.8, 7, [8, 9]), (0.3, 0.31, [3])],
)
def test_a_span_is_cut_by_time(start_s, end_s, frames):
    assert frames_of(signer(OPENPOSE, 10, fps=10).span(start_s, end_s)) == frames


def test_a_span_past_the_end_is_refused():
    with pytest.raises(ClipError, match=r"starts at 2 s, but the keypoints end at 1\.00 s"):
        signer(OPENPOSE, 10, fps=10).span(2, None)


@given(any_keypoints())
def test_a_midpoint_is_missing_when_either_end_is(keypoints):
    shoulders = keypoints.select(["left_shoulder", "right_shoulder"])
    np.testing.assert_allclose(shoulders["neck"], shoulders.xy.mean(axis=1), rtol=1e-6)
    neck = shoulders.select(["neck"])
    np.testing.assert_array_equal(neck.confidence[:, 0] > 0, shoulders.found.all(axis=1))


def test_zero_is_a_position_and_only_confidence_or_nan_marks_a_miss():
    rows = np.zeros((1, len(OPENPOSE), 3))
    rows[0, :5] = [(0, 0, 0.1), (5, 5, 0), (np.nan, 5, 1), (5, np.inf, 1), (5, 5, 1.2)]
    keypoints = Keypoints.from_rows(rows, OPENPOSE, fps=25)
    assert np.flatnonzero(keypoints.found).tolist() == [0, 4]
    assert keypoints.confidence.max() == 1


def test_a_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"xy must be \(2, 137, 2\) float32, not \(2, 25, 2\)"):
        Keypoints.from_rows(np.ones((2, 25, 3)), OPENPOSE, fps=25)
