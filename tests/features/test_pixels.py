import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import Flow, Frames


def smooth(shape, seed):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    blurred = np.stack([cv2.GaussianBlur(image, (0, 0), 5) for image in noise])
    return blurred / np.abs(blurred).max()


@given(st.integers(1, 20), st.sampled_from([32, 48]), st.data())
def test_any_frames_and_area_come_back_from_the_cache_in_the_order_asked(count, size, data):
    clip = (smooth((count, size, size, 3), count) * 100 + 128).astype(np.uint8)
    frames = Frames.from_bytes(Frames.collect(iter(clip), fps=8).to_bytes())
    rows = np.array(data.draw(st.lists(st.integers(0, count - 1), min_size=1, max_size=30)))
    read = frames.read(rows, np.s_[4:20, 8:30])
    assert np.abs(read - clip[rows, 4:20, 8:30].astype(int)).mean() < 2.5
    assert np.array_equal(np.stack(list(frames)), frames.read())
    assert (len(frames), frames.fps) == (count, 8)


def test_red_stays_red():
    red = np.broadcast_to(np.uint8([255, 0, 0]), (2, 16, 16, 3))
    assert Frames.collect(red, fps=8).read()[1, 8, 8] == pytest.approx([255, 0, 0], abs=2)


@pytest.mark.parametrize(("largest_px", "error_px"), [(0.0, 0.0), (1.0, 0.04), (20.0, 0.2)])
def test_compressed_flow_is_finest_for_small_movements(largest_px, error_px):
    field = smooth((9, 64, 64, 2), 0) * largest_px
    stored = Flow.from_bytes(Flow.collect(field, fps=25).to_bytes())
    assert np.abs(stored.read() - field).mean() <= error_px


def test_lossless_flow_is_neither_clipped_nor_quantised():
    field = smooth((3, 16, 16, 2), 0) * 300
    assert np.array_equal(Flow.collect(field, fps=25, lossless=True).to_arrays()["flow"], field)
