"""The algorithm, on every kind of device."""

import importlib.util
import os
import subprocess
import sys
from itertools import count, islice, pairwise

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import InputError
from slrkit_plugins.tvl1 import flow, networks
from slrkit_plugins.tvl1.flow import optical_flow
from slrkit_plugins.tvl1.parameters import Parameters

BRIEF = {"scales": 2, "warps": 1, "outer_iterations": 2, "inner_iterations": 2}


def scene(size, shifts, seed=0):
    """A smooth texture, moved by each (x, y) in turn."""
    height, width = size
    noise = np.random.default_rng(seed).random((height + 40, width + 40), np.float32)
    texture = cv2.normalize(cv2.GaussianBlur(noise, None, 2), None, 0, 255, cv2.NORM_MINMAX)
    moves = [np.array([[1.0, 0, x - 20], [0, 1, y - 20]]) for x, y in shifts]
    return np.array([cv2.warpAffine(texture, move, (width, height)) for move in moves], np.uint8)


def opencv_contrib():
    return getattr(cv2, "optflow", None) or pytest.skip("needs OpenCV's contrib modules")


def opencv(frames, p):
    solver = opencv_contrib().DualTVL1OpticalFlow_create(
        p.tau, p.data_weight, p.theta, p.scales, p.warps, p.epsilon,
        p.inner_iterations, p.outer_iterations, p.scale_step, 0, p.median_size_px,
    )  # fmt: skip
    return np.array([solver.calc(earlier, later, None) for earlier, later in pairwise(frames)])


def distance(first, second):
    return np.linalg.norm(first - second, axis=-1)


def on_cpu(frames, parameters):
    return np.array(list(optical_flow(frames, parameters)))


@pytest.fixture
def cuda():
    pytest.importorskip("triton")
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    from slrkit_plugins.tvl1 import gpu

    return lambda frames, parameters: np.array(list(gpu.flows(iter(frames), parameters, "cuda")))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def solve(request):
    return on_cpu if request.param == "cpu" else request.getfixturevalue("cuda")


def test_a_shift_is_found_as_right_and_down(solve):
    fields = solve(scene((48, 70), [(0, 0), (2, -1), (1.5, 0.5)]), Parameters())
    assert (fields.shape, fields.dtype) == ((2, 48, 70, 2), np.float32)
    assert distance(fields[0, 8:-8, 8:-8], [2, -1]).mean() < 0.05
    assert distance(fields[1, 8:-8, 8:-8], [-0.5, 1.5]).mean() < 0.1


def test_equal_frames_have_no_flow(solve):
    assert not solve(scene((30, 41), [(0, 0)] * 2), Parameters()).any()


def test_a_pair_does_not_depend_on_the_rest_of_its_clip(solve):
    frames = scene((33, 45), np.random.default_rng(1).uniform(-2, 2, (70, 2)))
    whole = solve(frames, Parameters())
    for start in 0, 40, 63, 64, 68:
        np.testing.assert_array_equal(
            solve(frames[start : start + 2], Parameters())[0], whole[start]
        )


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (2, 17), (24, 24)])
def test_noise_of_any_size_gives_finite_flow(solve, size):
    fields = solve(
        np.random.default_rng(0).integers(256, size=(2, *size), dtype=np.uint8), Parameters()
    )
    assert fields.shape == (1, *size, 2)
    assert np.isfinite(fields).all()


@pytest.fixture
def two_motions():
    frames = scene((51, 67), [(0, 0), (0.5, 0)])
    frames[:, 15:35, 20:45] = scene((20, 25), [(0, 0), (-2.5, 1.5)], seed=1)
    return frames


def test_the_defaults_agree_with_opencvs(solve, two_motions):
    expected = opencv_contrib().DualTVL1OpticalFlow_create().calc(*two_motions, None)
    assert distance(solve(two_motions, Parameters()), expected).mean() < 0.05


@pytest.mark.parametrize(
    "changed",
    [
        {"tau": 0.1},
        {"data_weight": 0.01},
        {"theta": 0.05},
        {"scales": 1},
        {"scale_step": 0.5},
        {"warps": 3},
        {"epsilon": 0.5},
        {"outer_iterations": 1},
        {"inner_iterations": 20},
        {"median_size_px": 3},
        {"median_size_px": 1},
    ],
    ids=str,
)
def test_each_parameter_has_the_effect_that_it_has_in_opencv(solve, two_motions, changed):
    # Few iterations, because over many the algorithm amplifies rounding errors.
    parameters = Parameters(**BRIEF | changed)
    expected = opencv(two_motions, parameters)
    effect = distance(opencv(two_motions, Parameters(**BRIEF)), expected).mean()
    assert distance(solve(two_motions, parameters), expected).mean() < effect / 4


@given(st.integers(3, 40), st.integers(3, 40), st.sampled_from([1, 3, 5]))
def test_one_warp_agrees_with_opencv_at_every_pixel(height, width, median_size_px):
    frames = scene((height, width), [(0, 0), (1, -0.5)])
    parameters = Parameters(**BRIEF | {"scales": 1}, median_size_px=median_size_px)
    assert distance(on_cpu(frames, parameters), opencv(frames, parameters)).max() < 0.002


@pytest.mark.gpu
@pytest.mark.parametrize("median_size_px", [1, 3, 5])
def test_the_gpu_agrees_with_the_cpu(cuda, median_size_px):
    frames = scene((51, 67), [(0, 0), (2, -1), (2, -1), (0.5, 0.5)])
    brief = Parameters(**BRIEF, median_size_px=median_size_px)
    assert distance(cuda(frames, brief), on_cpu(frames, brief)).max() < 0.005
    full = Parameters(median_size_px=median_size_px)
    assert distance(cuda(frames, full), on_cpu(frames, full)).mean() < 0.05


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")
def test_the_gpu_kernels_agree_with_the_cpu_when_interpreted(tmp_path):
    # Triton reads its switch when it is imported, hence the new process.
    script = """
import sys
import numpy as np
from slrkit_plugins.tvl1 import gpu
from slrkit_plugins.tvl1.parameters import Parameters
gpu._BATCH_PAIRS, gpu._TILE = 2, {"ROWS": 16, "COLUMNS": 32}
path, parameters = sys.argv[1], Parameters.model_validate_json(sys.argv[2])
np.save(path, list(gpu.flows(iter(np.load(path)), parameters, "cpu")))
"""
    # The first batch has a pair that settles at once beside one that never does.
    frames = scene((20, 23), [(0, 0), (0, 0), (1, -1), (0.5, 0)])
    parameters, path = Parameters(**BRIEF), tmp_path / "arrays.npy"
    np.save(path, frames)
    command = [sys.executable, "-c", script, path, parameters.model_dump_json()]
    subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, check=True)
    assert distance(np.load(path), on_cpu(frames, parameters)).max() < 0.005


def test_a_gpu_without_triton_gets_the_cpu_kernels_and_a_warning(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "slrkit_plugins.tvl1.gpu", None)
    monkeypatch.delattr("slrkit_plugins.tvl1.gpu", raising=False)
    monkeypatch.setattr(flow, "_gpu_works", flow._gpu_works.__wrapped__)
    frames = scene((20, 20), [(0, 0), (1, 1)])
    np.testing.assert_array_equal(list(optical_flow(frames, device="cuda:0")), on_cpu(frames, None))
    assert "TV-L1 runs on the CPU" in caplog.text


def test_the_number_of_threads_changes_nothing(monkeypatch):
    frames = scene((40, 40), np.random.default_rng(2).uniform(-2, 2, (12, 2)))
    results = []
    for threads in 1, 3:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(on_cpu(frames, None))
    np.testing.assert_array_equal(*results)


def test_an_endless_stream_through_one_buffer_is_read_as_needed(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    frames, read = scene((20, 20), [(0, 0), (1, 0)]), count()

    def camera():
        buffer = np.empty_like(frames[0])
        for number in read:
            buffer[:] = frames[number % 2]
            yield buffer

    fields = list(islice(optical_flow(camera()), 3))
    assert next(read) < 10
    np.testing.assert_array_equal(fields[2], on_cpu(frames, None)[0])


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.zeros((2, 8, 8, 3), np.uint8), r"frame 0: .* grey .* \(8, 8, 3\) uint8"),
        (np.zeros((2, 8, 8), np.float32), r"frame 0: .* uint8, but .* float32"),
        (np.zeros((2, 0, 8), np.uint8), r"frame 0: .* \(0, 8\)"),
        ([np.zeros((8, 8), np.uint8), np.zeros((8, 9), np.uint8)], r"frame 1: .* one size"),
    ],
)
def test_unfit_frames_are_refused(frames, message):
    with pytest.raises(InputError, match=message):
        list(optical_flow(frames))


def test_frames_may_be_in_any_memory_order():
    frames = scene((24, 30), [(0, 0), (1, 0)]).transpose(0, 2, 1)[:, ::-1]
    np.testing.assert_array_equal(on_cpu(frames, None), on_cpu(frames.copy(), None))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=25))
def test_the_sorting_network_sorts(values):
    assert networks.sort(values, lambda a, b: (min(a, b), max(a, b))) == sorted(values)
