import subprocess
import sys

import cv2
import numpy as np
import pydantic
import pytest

from slrkit import Clip, Frames, Source
from slrkit.registry import installed
from slrkit.video import VideoOptions, write_video
from slrkit_plugins.tvl1.extractor import TVL1
from slrkit_plugins.tvl1.flow import optical_flow


def panning(height, width, num_frames):
    """RGB frames whose content moves 2 px to the left in each."""
    noise = np.random.default_rng(0).random((height, width + 2 * num_frames, 3), np.float32)
    texture = cv2.normalize(cv2.GaussianBlur(noise, None, 3), None, 0, 255, cv2.NORM_MINMAX)
    return [texture[:, 2 * n : 2 * n + width].astype(np.uint8) for n in range(num_frames)]


def of_crops(frames, lossless=True):
    source = Source(Clip("clip"), VideoOptions(), lossless=lossless)
    crops = Frames.collect(frames, fps=12, lossless=True)
    return TVL1(frames="signer", short_side_px=16).extract(source, {"signer": crops})


def test_it_is_registered_and_names_its_input():
    extractor = installed().component("extractor", "tvl1")
    assert extractor().inputs() == {}
    assert extractor(frames="signer").inputs() == {"signer": Frames}


def test_crops_keep_their_size_and_rate():
    flow = of_crops(panning(56, 56, 11))
    assert (flow.shape, flow.fps) == ((10, 56, 56, 2), 12)
    np.testing.assert_allclose(np.median(flow.read(), axis=(1, 2)), [[-2, 0]] * 10, atol=0.05)


def test_flow_is_compressed_unless_it_is_for_export():
    frames = panning(56, 56, 3)
    exact = list(optical_flow(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames))
    np.testing.assert_array_equal(of_crops(frames).read(), exact)
    assert 0 < np.abs(of_crops(frames, lossless=False).read() - exact).mean() < 0.1


def test_one_frame_gives_one_zero_field():
    np.testing.assert_array_equal(of_crops(panning(40, 30, 1)).read(), np.zeros((1, 40, 30, 2)))


@pytest.mark.parametrize(
    ("short_side_px", "size", "shift_px"), [(48, (64, 48), -1), (256, (128, 96), -2)]
)
def test_whole_frames_are_scaled_down_but_never_up(tmp_path, short_side_px, size, shift_px):
    write_video(tmp_path / "clip.mp4", panning(128, 96, 3), fps=25)
    source = Source(Clip("clip", tmp_path / "clip.mp4"), VideoOptions(), lossless=True)
    flow = TVL1(short_side_px=short_side_px).extract(source, {})
    assert (flow.shape, flow.fps) == ((2, *size, 2), pytest.approx(25))
    np.testing.assert_allclose(np.median(flow.read(), axis=(0, 1, 2)), [shift_px, 0], atol=0.1)


@pytest.mark.parametrize("options", [{"tau": 0.3}, {"scale_step": 1}, {"median_size_px": 7}])
def test_settings_that_cannot_work_are_refused(options):
    with pytest.raises(pydantic.ValidationError, match=next(iter(options))):
        TVL1(**options)


def test_the_cpu_path_does_not_import_torch():
    script = (
        "import sys; from slrkit_plugins.tvl1.extractor import TVL1; TVL1().setup(); "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize(("name", "start"), [("63668", 8), ("65445", 30), ("03002", 13)])
def test_real_signing_agrees_with_opencv(shared_data, name, start):
    video = Source(Clip(name, shared_data / f"wlasl100/videos/{name}.mp4"), VideoOptions()).video
    frames = [cv2.resize(frame.pixels, (256, 256)) for frame in list(video)[start : start + 2]]
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    expected = cv2.optflow.DualTVL1OpticalFlow_create().calc(*greys, None)
    errors = np.linalg.norm(of_crops(frames).read()[0] - expected, axis=-1)
    assert errors.mean() < 0.05
    assert errors[np.linalg.norm(expected, axis=-1) > 1].mean() < 0.25
