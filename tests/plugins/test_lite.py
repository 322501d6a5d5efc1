from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import slrkit
from slrkit import ClipError, Keypoints
from slrkit.demo import signing as cartoons
from slrkit.features.layouts import LEFT_HAND, OPENPOSE, RIGHT_HAND
from slrkit.training.scoring import score_views
from slrkit_plugins.lite import augmentation
from slrkit_plugins.lite.features import Features
from slrkit_plugins.lite.signing import Signing
from slrkit_plugins.lite.stream import LiteStream


def waving():
    poses = cartoons.perform(
        cartoons.Signer.random(np.random.default_rng(0)), cartoons.SIGNS["move-wave"]
    )
    rows = [
        [(*pose.points[n], 1) if n in pose.points else (0, 0, 0) for n in OPENPOSE.points]
        for pose in poses
    ]
    return Keypoints.from_rows(np.array(rows), OPENPOSE, fps=16, size=(224, 192))


def prepared(keypoints, **options):
    return LiteStream(**options).prepare({"keypoints": keypoints})


def unpacked(keypoints):
    return Signing.unpacked(torch.from_numpy(prepared(keypoints))[None])


def changed(keypoints, frames, points, change):
    xy = keypoints.xy.copy()
    place = np.ix_(frames, np.isin(keypoints.layout.points, points))
    xy[place] = change(xy[place])
    return replace(keypoints, xy=xy)


def test_a_left_handed_clip_is_prepared_as_its_right_handed_twin():
    np.testing.assert_allclose(prepared(waving().mirrored()), prepared(waving()), atol=1e-5)


def test_mirroring_is_what_a_mirrored_video_gives_and_twice_restores():
    signing = unpacked(waving())
    expected = prepared(waving().mirrored(), mirror_left=False)
    np.testing.assert_allclose(signing.mirrored().packed()[0], expected, atol=1e-5)
    assert torch.equal(signing.mirrored().mirrored().packed(), signing.packed())


@given(st.floats(0.3, 8), st.floats(-300, 300), st.floats(-300, 300))
def test_framing_and_resolution_change_nothing(zoom, right, down):
    moved = replace(waving(), xy=(waving().xy * zoom + [right, down]).astype(np.float32))
    np.testing.assert_allclose(prepared(moved), prepared(waving()), atol=1e-4)


def test_the_length_of_the_rest_around_a_sign_changes_nothing():
    def with_rest(count):
        last = len(waving()) - 1
        padded = waving().take(np.arange(-count, last + count + 1).clip(0, last))
        resting = [*range(count), *range(-count, 0)]
        return changed(
            padded, resting, [*RIGHT_HAND, "right_wrist"], lambda xy: np.add(xy, [0, 100])
        )

    np.testing.assert_allclose(prepared(with_rest(200)), prepared(with_rest(10)), atol=1e-4)


def test_a_briefly_lost_hand_keeps_its_shape_and_follows_its_arm():
    gappy = changed(waving(), [8, 9, 10], RIGHT_HAND, lambda xy: np.nan)
    whole, bridged = unpacked(waving()), unpacked(gappy)
    assert bridged.seen.min() == 1
    np.testing.assert_allclose(bridged.hands, whole.hands, atol=0.07)  # The hand also turns.


def test_a_hand_that_is_never_seen_gives_no_features():
    one_handed = changed(waving(), range(len(waving())), LEFT_HAND, lambda xy: np.nan)
    left, right = (
        Features(palm_frame=False)(unpacked(one_handed))["shape"].unflatten(0, (-1, 2)).unbind(1)
    )
    assert not left.any() and right.any()


def test_a_clip_with_no_hand_gets_no_gloss():
    idle = changed(waving(), range(len(waving())), LEFT_HAND + RIGHT_HAND, lambda xy: np.nan)
    with pytest.raises(ClipError, match="no hand is seen"):
        prepared(idle)


@given(st.integers(1, 40), st.integers(0, 1000), st.booleans())
def test_any_length_gaps_and_source_give_finite_scores(frames, seed, bare):
    keypoints = waving().take(np.arange(frames) % len(waving()))
    lost = np.random.default_rng(seed).random(keypoints.found.shape) < 0.05
    lost[0] = False
    keypoints = replace(keypoints, xy=np.where(lost[..., None], np.float32("nan"), keypoints.xy))
    view = prepared(keypoints.select(LiteStream().points()) if bare else keypoints)
    assert np.isfinite(score_views(LiteStream(width=8).build(3, view), [view])).all()


def test_the_augmenting_rotation_is_scipys():
    vectors = torch.randn(3, 5, generator=torch.Generator().manual_seed(0))
    expected = Rotation.from_quat(np.c_[vectors.T, np.ones(5)]).as_matrix()
    np.testing.assert_allclose(augmentation.rotations(vectors).movedim(2, 0), expected, atol=1e-6)


def test_the_schedule_follows_the_data_unless_epochs_are_given():
    assert [LiteStream().epochs_for(n) for n in (15, 600, 100_000)] == [400, 120, 20]
    assert LiteStream(epoch_factor=2).epochs_for(600) == 240
    assert LiteStream(epochs=3, epoch_factor=2).epochs_for(600) == 3


def test_two_clips_a_gloss_teach_it_movements_and_hand_shapes(small_demo, tmp_path):
    model = slrkit.load(
        slrkit.run("lite", data=small_demo, out=tmp_path, settings=["streams.lite.epochs=80"])
    )
    for gloss in "move-wave", "move-tap", "hand-fist", "hand-point":
        assert model.predict(small_demo / "videos" / f"{gloss}-03.mp4").gloss == gloss


def test_shape_in_the_palms_frame_ignores_how_the_hand_is_turned():
    signing = unpacked(waving())
    turn = torch.tensor(Rotation.from_rotvec([0.4, -0.7, 1]).as_matrix(), dtype=torch.float32)
    turned = signing._replace(hands=torch.tensordot(turn, signing.hands, 1))
    plain = len(Features(palm_frame=False)(signing)["shape"])
    before, after = (Features(palm_frame=True)(one)["shape"][plain:] for one in (signing, turned))
    assert before.abs().max() > 1
    torch.testing.assert_close(before, after, atol=1e-3, rtol=0)


def test_it_trains_on_one_thread_and_gives_the_others_back(small_demo, tmp_path, monkeypatch):
    seen, loss, before = set(), LiteStream.loss, torch.get_num_threads()

    def noting(self, output, labels):
        seen.add(torch.get_num_threads())
        return loss(self, output, labels)

    monkeypatch.setattr(LiteStream, "loss", noting)
    torch.set_num_threads(2)
    try:
        settings = {"streams.lite.epochs": 1, "streams.lite.width": 11}
        slrkit.run("lite", data=small_demo, out=tmp_path, settings=settings)
        assert (seen, torch.get_num_threads()) == ({1}, 2)
    finally:
        torch.set_num_threads(before)
