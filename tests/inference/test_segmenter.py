import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puppet
from puppet import FPS, rest, sign
from slrkit import ClipError
from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND, layout_of
from slrkit.inference.segmenter import Pauses, Segmenter

STILL = [(-1.0, 0.3)]


def spans(wrists, scale=1, **pauses):
    segmenter = Segmenter(puppet.LAYOUT, Pauses(**pauses))
    frames = enumerate(map(puppet.points, wrists))
    found = [span for n, xy in frames for span in segmenter.push(n / FPS, xy * scale)]
    found += segmenter.finish()
    starts, ends = found[::2], found[1::2]
    assert [(s.start_s, s.end_s) for s in starts] == [(s.start_s, None) for s in ends]
    return np.array([(span.start_s, span.end_s) for span in ends]).reshape(-1, 2)


@given(
    st.lists(
        st.tuples(st.sampled_from(list(puppet.SIGNS)), st.integers(8, 80), st.integers(7, 60)),
        max_size=5,
    ),
    st.sampled_from([puppet.DOWN, None]),
    st.floats(0.1, 10),
)
def test_each_sign_between_pauses_is_found_at_any_size(script, pause, scale):
    wrists, expected = rest(0.2), []
    for gloss, length, gap in script:
        expected.append((len(wrists) / FPS, (len(wrists) + length - 1) / FPS))
        wrists += sign(gloss, length / FPS) + [pause] * gap
    assert spans(wrists, scale) == pytest.approx(np.reshape(expected, (-1, 2)), abs=0.051)


@given(st.lists(st.tuples(st.sampled_from([None, puppet.DOWN, *STILL, "go"]), st.integers(1, 150))))
def test_signs_never_overlap_or_outgrow_the_limit(script):
    wrists = [
        w for what, n in script for w in (sign("tap", n / FPS) if what == "go" else [what] * n)
    ]
    found = spans(wrists)
    assert (np.diff(found.ravel()) >= 0).all()
    assert ((np.diff(found) > 0) & (np.diff(found) <= 6.06)).all()


@pytest.mark.parametrize(
    "wrists", [rest(5), [None] * 99, STILL * 200, rest(1) + sign("tap", 0.2) + rest(1)]
)
def test_rest_an_empty_room_still_hands_and_a_twitch_are_no_signs(wrists):
    assert len(spans(wrists)) == 0


def test_a_dip_does_not_split_a_sign_unless_the_setting_says_so():
    wrists = sign("tap") + rest(0.15) + sign("tap")
    assert (len(spans(wrists)), len(spans(wrists, rest_s=0.1))) == (1, 2)


def test_hands_that_stop_in_the_air_end_a_sign():
    first, second = spans(rest(1) + sign("wave") + STILL * 60 + sign("tap") + rest(1))
    assert first == pytest.approx([1, 2.6], abs=0.1) and second == pytest.approx([5, 6], abs=0.2)


def test_a_gap_in_the_frames_ends_a_sign():
    segmenter = Segmenter(puppet.LAYOUT, Pauses())
    for n, wrist in enumerate(sign("tap")):
        segmenter.push(n / FPS, puppet.points(wrist))
    [ended] = segmenter.push(60, puppet.points(STILL[0]))
    assert ended.end_s == pytest.approx(0.95)


@pytest.mark.parametrize(("wrist", "expected"), [(STILL[0], True), (puppet.DOWN, False)])
def test_fingers_alone_make_a_sign_if_their_hand_is_raised(wrist, expected):
    layout = layout_of("hands", puppet.LAYOUT.points + LEFT_HAND + RIGHT_HAND)
    segmenter = Segmenter(layout, Pauses())
    for n in range(12):
        body = puppet.points(wrist)
        hand = body[-1] + np.arange(21)[:, None] * [0.5 * (n % 2), 0]
        segmenter.push(n / FPS, np.concatenate([body, hand * np.nan, hand]))
    assert segmenter.signing == expected


def test_keypoints_without_shoulders_are_refused():
    with pytest.raises(ClipError, match="lack left_shoulder"):
        Segmenter(layout_of("hands", LEFT_HAND + RIGHT_HAND), Pauses())
