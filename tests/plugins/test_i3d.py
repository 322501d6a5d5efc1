import functools
import http.server
import pickle
import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from plain_networks import MIXED_WIDTHS, PlainI3D
from slrkit import Flow, Frames, SetupError
from slrkit.networks.precision import mixed_precision
from slrkit.windows import random_window
from slrkit_plugins.i3d import checkpoints, classifier
from slrkit_plugins.i3d.network import InceptionI3D, MaxPool, Unit
from slrkit_plugins.i3d.stream import I3DStream, mirror

SMALL = {"weights": "none", "width": 0.125, "size_px": 16, "frames": 9}


def with_live_statistics(network, x):
    """Give batch norm real statistics and uneven parameters, so that no layer fades out."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm3d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.bias, 0.5, 1.5)
    with torch.no_grad():
        network.train()(x)
    return network.eval()


@pytest.fixture(scope="module")
def plain():
    torch.manual_seed(0)
    return with_live_statistics(PlainI3D(400), torch.randn(4, 3, 16, 48, 48))


@pytest.fixture(scope="module")
def checkpoint(plain, tmp_path_factory):
    """As the public ones are saved: the old file format, and no batch counters."""
    tensors = {n: t for n, t in plain.state_dict().items() if "num_batches" not in n}
    path = tmp_path_factory.mktemp("served") / "rgb_imagenet.pt"
    torch.save(tensors, path, _use_new_zipfile_serialization=False)
    return path


@pytest.mark.parametrize(("channels", "count"), [(3, 12_697_264), (2, 12_675_312)])
def test_it_has_the_published_parameters_and_287_tensors(channels, count):
    network = InceptionI3D(400, channels=channels)
    units = ["Conv3d_1a_7x7", "Conv3d_2b_1x1", "Conv3d_2c_3x3"]
    units += [f"{m}.{b}" for m in MIXED_WIDTHS for b in ("b0", "b1a", "b1b", "b2a", "b2b", "b3b")]
    parts = "conv3d.weight", "bn.weight", "bn.bias", "bn.running_mean", "bn.running_var"
    names = {f"{unit}.{part}" for unit in units for part in parts}
    names |= {"logits.conv3d.weight", "logits.conv3d.bias"}
    assert len(names) == 287
    assert {name for name in network.state_dict() if "num_batches" not in name} == names
    assert sum(parameter.numel() for parameter in network.parameters()) == count


@pytest.mark.parametrize("shape", [(16, 64, 64), (9, 47, 33), (21, 50, 38), (12, 16, 16)])
def test_it_gives_the_plain_networks_logits_for_even_and_odd_sizes(plain, checkpoint, shape):
    network = InceptionI3D(400)
    checkpoints.load_checkpoint(network, checkpoint)
    x = torch.randn(1, 3, *shape, generator=torch.Generator().manual_seed(1))
    with torch.no_grad():
        expected = plain(x)
        torch.testing.assert_close(network.eval()(x), expected, atol=1e-3, rtol=1e-3)
    assert expected.std() > 0.1


def test_a_wlasl_checkpoint_gets_bgr_and_scores_by_the_maximum(plain, checkpoint):
    stream = I3DStream(weights=str(checkpoint), channel_order="bgr", objective="wlasl")
    stream.initialise(network := stream.build(400, None))
    view = np.random.default_rng(0).integers(0, 256, (1, 24, 32, 32, 3), np.uint8)
    bgr = torch.tensor(view[..., ::-1] / 255 * 2 - 1).float().permute(0, 4, 1, 2, 3)
    with torch.no_grad():
        logits = network.eval()(torch.from_numpy(view))
        torch.testing.assert_close(logits, plain(bgr).amax(2), atol=1e-3, rtol=1e-3)


def test_the_wlasl_loss_averages_the_per_frame_and_the_maximum_loss():
    steps = torch.tensor([[[0.0, 4.0], [-1.0, -1.0]]])
    # Stretched to four frames, the first class's logits are 0, 1, 3, 4.
    frames = (np.log1p(np.exp(-np.array([0, 1, 3, 4]))).mean() + np.log1p(np.exp(-1))) / 2
    maximum = (np.log1p(np.exp(-4)) + np.log1p(np.exp(-1))) / 2
    loss = I3DStream(objective="wlasl", frames=4).loss(steps, torch.tensor([0]))
    assert loss.item() == pytest.approx((frames + maximum) / 2)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda t: t.pop("Mixed_4c.b1b.bn.bias"), "it lacks Mixed_4c.b1b.bn.bias"),
        (lambda t: t.update(extra=torch.zeros(1)), "it has the unknown extra"),
        (lambda t: t.update({"Conv3d_2b_1x1.bn.bias": torch.zeros(3)}), r"is \(3,\), not \(64,\)"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(plain, change, expected, tmp_path):
    change(tensors := dict(plain.state_dict()))
    torch.save(tensors, tmp_path / "odd.pt")
    with pytest.raises(SetupError, match=expected):
        I3DStream(weights=str(tmp_path / "odd.pt"), channel_order="rgb").setup()


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "bad.pt").write_bytes(pickle.dumps(Payload(), protocol=2))
    with pytest.raises(SetupError, match="not a PyTorch checkpoint of plain tensors"):
        checkpoints.read_checkpoint(tmp_path / "bad.pt")
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def server(checkpoint, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=checkpoint.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.05]).start()
        monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path))
        monkeypatch.setattr(checkpoints, "KINETICS_URL", f"http://127.0.0.1:{running.server_port}/")
        yield
        running.shutdown()


def test_the_blob_id_is_gits():
    assert checkpoints.git_blob_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_kinetics_weights_are_fetched_once_and_get_a_new_head(
    server, checkpoint, plain, monkeypatch
):
    blob = checkpoints.git_blob_id(checkpoint.read_bytes())
    monkeypatch.setitem(checkpoints.KINETICS_BLOBS, "rgb_imagenet.pt", blob)
    (stream := I3DStream()).setup()
    monkeypatch.setattr(checkpoints, "KINETICS_URL", checkpoints.KINETICS_URL + "gone/")
    stream.initialise(network := stream.build(7, None))
    assert torch.equal(network.i3d.Mixed_5c.b0.conv3d.weight, plain.Mixed_5c.b0.conv3d.weight)
    assert len(network.i3d.logits.conv3d.bias) == 7


@pytest.mark.parametrize(("kind", "cause"), [("rgb", "wrong checksum"), ("flow", "404")])
def test_weights_that_cannot_be_had_stop_with_the_ways_on(server, tmp_path, kind, cause):
    with pytest.raises(SetupError, match=f"(?s){cause}.*weights=none.*--preset quick"):
        I3DStream(input=kind).setup()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("length", [417, 512, 515])
def test_a_long_clip_in_pieces_scores_as_it_does_whole(length, monkeypatch):
    torch.manual_seed(0)
    views = torch.randint(0, 256, (1, length, 16, 16, 3), dtype=torch.uint8)
    network = with_live_statistics(I3DStream(**SMALL).build(5, None), views)
    with torch.no_grad():
        in_pieces = network(views)
        monkeypatch.setattr(classifier, "_PIECE_FRAMES", 1024)
        torch.testing.assert_close(in_pieces, network(views))


@given(st.sampled_from([2, 3]), st.integers(0, 99))
def test_mirroring_twice_restores_pixels_and_flow(channels, seed):
    view = np.random.default_rng(seed).integers(1, 256, (3, 5, 6, channels), np.uint8)
    assert not np.array_equal(mirror(view), view)
    assert np.array_equal(mirror(mirror(view)), view)


def test_mirrored_flow_is_the_flow_of_the_mirrored_video():
    field = np.random.default_rng(0).normal(0, 3, (2, 4, 6, 2)).astype(np.float32)
    codes = Flow.collect(field, fps=25, lossless=True).codes()
    expected = Flow.LEVELS_PX[codes][:, :, ::-1] * [-1, 1]
    assert np.array_equal(Flow.LEVELS_PX[mirror(codes)], expected)


def test_flow_reaches_the_network_clipped_at_20_px_and_scaled_to_one():
    network = I3DStream(**SMALL, input="flow").build(2, None)
    seen = []
    network.i3d.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    field = np.broadcast_to(np.float32([-50, 5]), (9, 16, 16, 2))
    network.eval()(torch.from_numpy(Flow.collect(field, fps=25).codes()[None]))
    assert seen[0][0, :, 0, 0, 0].tolist() == pytest.approx([-1, 0.25], abs=0.01)


def test_a_mirrored_hand_is_the_other_hand_reflected():
    ramp = np.broadcast_to(np.arange(16, dtype=np.uint8)[:, None], (4, 16, 16, 3))
    crops = {"left": ramp, "right": ramp + 100}
    stream = I3DStream(**SMALL, feature="left", mirror_feature="right")
    prepared = stream.prepare(
        {n: Frames.collect(c, fps=8, lossless=True) for n, c in crops.items()}
    )
    rows = {
        tuple(stream.train_view(prepared, np.random.default_rng(s))[0, 0, :, 0]) for s in range(9)
    }
    assert rows == {tuple(range(16)), tuple(range(115, 99, -1))}


@pytest.mark.parametrize("length", [1, 5, 30])
def test_testing_takes_the_centre_of_every_frame_and_fills_a_short_clip(length):
    clip = np.random.default_rng(0).integers(0, 256, (length, 20, 20, 3), np.uint8)
    stream = I3DStream(**SMALL)
    view = stream.test_view(stream.prepare({"signer": Frames.collect(clip, fps=8, lossless=True)}))
    fill = max(0, 9 - length) // 2
    assert np.array_equal(view, np.pad(clip[:, 2:18, 2:18], [(fill, fill), *[(0, 0)] * 3], "edge"))
    assert stream.build(3, view).eval()(torch.from_numpy(view[None])).isfinite().all()


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_a_window_never_jumps_in_time_and_keeps_all_of_a_short_clip(length, size, seed):
    rows = random_window(length, size, np.random.default_rng(seed))
    assert len(rows) == size
    assert set(np.diff(rows)) <= {0, 1}
    assert len(set(rows)) == min(length, size)
    assert 0 <= rows[0] <= rows[-1] < length


@pytest.mark.parametrize("frames", range(1, 6))
def test_bfloat16_gradients_are_near_float32s_for_few_frames(frames):
    torch.manual_seed(0)
    unit = Unit(8, 16, 3).to(memory_format=torch.channels_last_3d)
    x, target = torch.randn(4, 8, frames, 3, 3), torch.randn(4, 16, frames, 3, 3)
    gradients = []
    for precision in ("float32", "auto"):
        with mixed_precision(x.device, precision):
            gradients += torch.autograd.grad((unit(x) * target).sum(), unit.conv3d.weight)
    assert (gradients[0] - gradients[1]).norm() < 0.15 * gradients[0].norm()


@pytest.mark.parametrize("shape", [(1, 64, 9, 30, 23), (2, 64, 8, 21, 22), (1, 64, 1, 70, 71)])
def test_pooling_without_indices_equals_torchs(shape):
    x = torch.rand(shape)
    for pool in (m for m in InceptionI3D(2, width=0.1).modules() if isinstance(m, MaxPool)):
        assert torch.equal(pool(x), pool(x.clone().requires_grad_()))
