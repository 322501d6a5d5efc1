from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from slrkit import Keypoints, SetupError
from slrkit.features.layouts import HOLISTIC, OPENPOSE
from slrkit_plugins.tssi import image
from slrkit_plugins.tssi.stream import TSSIStream
from slrkit_plugins.tssi.tree import columns

# The authors' walk, as indices into Holistic's 543 landmarks; 543 is the root.
LISTED = """
543 0 98 85 86 79 86 85 98 0 328 315 316 309 316 315 328 0 188 192 40 178 40 192 188 0 415 419 282
407 282 419 415 0 46 357 47 111 47 357 46 0 543 12 14 522 523 524 525 526 525 524 523 522 527 528
529 530 529 528 527 531 532 533 534 533 532 531 535 536 537 538 537 536 535 539 540 541 542 541
540 539 535 531 527 522 14 12 543 11 13 501 502 503 504 505 504 503 502 501 506 507 508 509 508
507 506 510 511 512 513 512 511 510 514 515 516 517 516 515 514 518 519 520 521 520 519 518 514
510 506 501 13 11 543
"""
PUBLISHED = np.array(LISTED.split(), int)
NAMES = np.array([*HOLISTIC.points, "neck"])


def random_keypoints(seed=0, frames=5, layout=HOLISTIC):
    rows = np.random.default_rng(seed).uniform(1, 200, (frames, len(layout), 4))
    return Keypoints.from_rows(rows, layout, fps=25, size=(320, 240))


def prepared(keypoints, **options):
    return TSSIStream(**options).prepare({"keypoints": keypoints})


def test_the_columns_are_the_published_135():
    assert len(PUBLISHED) == 135
    assert list(columns()) == NAMES[PUBLISHED].tolist()


def test_without_a_nose_the_face_hangs_on_the_root():
    walk = np.delete(PUBLISHED, [1, 42])
    assert list(columns(with_nose=False)) == NAMES[np.where(walk == 0, 543, walk)].tolist()
    noseless = random_keypoints().select(TSSIStream().points())
    assert prepared(noseless).shape == (5, 133, 3)


def test_values_are_fractions_of_the_frame_with_the_papers_stand_ins():
    keypoints = random_keypoints()
    expected = keypoints.xy.copy()
    expected[1, 501:522], expected[2, 33:501] = expected[1, 15], expected[2, 0]
    keypoints.xy[1, 501:522] = keypoints.xy[2, 33:501] = keypoints.xy[3] = np.nan
    expected = np.concatenate([expected, expected[:, 11:13].mean(1, keepdims=True)], 1)
    made = prepared(keypoints)
    np.testing.assert_allclose(
        made[..., :2], expected[[0, 1, 2, 4]][:, PUBLISHED] / [320, 240], 1e-5
    )
    assert not made[..., 2].any()


def test_openpose_faces_use_their_nearest_points():
    keypoints = random_keypoints(layout=OPENPOSE)
    brow = prepared(keypoints)[:, 2:6, :2] * [320, 240]
    np.testing.assert_allclose(brow, keypoints.xy[:, [25 + 20, 25 + 19, 25 + 18, 25 + 17]], 1e-5)


def test_points_with_no_frame_are_only_shifted_out_of_the_negative():
    keypoints = replace(random_keypoints(), size=None)
    made = prepared(replace(keypoints, xy=keypoints.xy - np.float32([500, 0])), depth=True)
    assert made[..., 0].min() == 0
    np.testing.assert_allclose(made[:, 1, 1:], np.c_[keypoints.xy[:, 0, 1], keypoints.z[:, 0]])


@pytest.mark.parametrize("frames", [1, 5, 62, 131])
def test_long_clips_are_resized_and_short_ones_get_zero_rows_below(frames):
    made = prepared(random_keypoints(frames=frames))
    expected = np.pad(made, [(0, max(0, 62 - frames)), (0, 0), (0, 0)])
    planes = torch.tensor(expected).permute(2, 0, 1)[None]
    expected = torch.nn.functional.interpolate(planes, (62, 135), mode="bilinear")[0]
    np.testing.assert_allclose(TSSIStream().test_view(made), expected.permute(1, 2, 0), atol=1e-5)


@given(st.sampled_from(["image", "body"]), st.integers(0, 99))
def test_mirroring_twice_restores_the_image(coordinates, seed):
    made = prepared(random_keypoints(seed), coordinates=coordinates)
    flipped = image.mirror(made, coordinates)
    assert not np.allclose(flipped, made)
    np.testing.assert_allclose(image.mirror(flipped, coordinates), made, atol=1e-5)


def test_a_body_centred_mirror_swaps_the_arms_and_ignores_the_framing():
    keypoints = random_keypoints()
    reframed = replace(keypoints, xy=keypoints.xy * 2 + 50, size=(700, 1200)).mirrored()
    flipped = image.mirror(prepared(keypoints, coordinates="body"), "body")
    np.testing.assert_allclose(
        flipped[:, 42:], prepared(reframed, coordinates="body")[:, 42:], atol=1e-4
    )


@given(st.integers(0, 99))
def test_scaling_keeps_the_centre_and_stays_in_the_frame(seed):
    made = prepared(random_keypoints(seed), depth=True)
    scaled = image.randomly_scaled(made, np.random.default_rng(seed))
    factors = np.ptp(scaled, (0, 1)) / np.ptp(made, (0, 1))
    assert factors[0] == pytest.approx(factors[1], rel=1e-4) and factors[0] >= 0.5
    assert 0 <= scaled[..., :2].min() <= scaled[..., :2].max() <= 1
    centres = [a.min((0, 1)) + a.max((0, 1)) for a in (made, scaled)]
    np.testing.assert_allclose(*centres, atol=1e-5)
    np.testing.assert_allclose(scaled[..., 2], made[..., 2])


def test_the_rate_makes_one_triangle_and_the_decay_follows_it():
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(layer.weight)
    optimisation = TSSIStream(weight_decay=0.01, peak_learning_rate=0.005).optimisation(layer, 4)
    rates = []
    for _ in range(4):
        layer.weight.grad = torch.zeros(1, 1)
        rates.append(optimisation.optimizer.param_groups[0]["lr"])
        optimisation.optimizer.step()
        optimisation.schedule.step()
    assert rates == pytest.approx([0.001, 0.003, 0.005, 0.003])
    assert layer.weight.item() == pytest.approx(0.99 * 0.97 * 0.95 * 0.97)


def test_the_backbone_is_timms_densenet121_with_its_weights(tmp_path, monkeypatch):
    import timm

    reference = timm.create_model("densenet121").eval()
    (folder := tmp_path / "timm" / "densenet121.tv_in1k").mkdir(parents=True)
    save_file(reference.state_dict(), folder / "model.safetensors")
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    stream = TSSIStream()
    stream.initialise(network := stream.build(5, None))
    x = torch.rand(1, 3, 62, 135)
    with torch.no_grad():
        expected = reference.forward_features(x).mean((2, 3))
        torch.testing.assert_close(network.eval().backbone(x), expected)


def test_weights_that_cannot_be_had_stop_with_the_ways_on(tmp_path, monkeypatch):
    def unreachable(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(SetupError, match=r"(?s)put model\.safetensors.*weights=none"):
        TSSIStream().setup()
