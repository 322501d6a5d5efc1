from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from plain_networks import PlainSTGCN
from slrkit import Keypoints
from slrkit.features.layouts import HOLISTIC
from slrkit.networks.precision import mixed_precision
from slrkit_plugins.stgcn.graph import EDGES, adjacency
from slrkit_plugins.stgcn.network import STGCN, GraphConvolution
from slrkit_plugins.stgcn.stream import STGCNStream, mirror

LISTED = """0-1 1-2 2-16 0-3 3-4 4-5 5-6 6-7 5-8 8-9 5-10 10-11 5-12 12-13 5-14 14-15
16-17 17-18 16-19 19-20 16-21 21-22 16-23 23-24 16-25 25-26"""
PUBLISHED_EDGES = [tuple(map(int, edge.split("-"))) for edge in LISTED.split()]


def random_keypoints(seed, frames=5):
    rows = np.random.default_rng(seed).uniform(1, 200, (frames, 543, 3))
    return Keypoints.from_rows(rows, HOLISTIC, fps=25, size=(320, 240))


def prepared(keypoints):
    return STGCNStream().prepare({"keypoints": keypoints})


def test_the_graph_has_the_published_edges():
    assert sorted(EDGES) == sorted(PUBLISHED_EDGES)


def test_nodes_are_the_published_landmarks_in_shoulder_widths_from_the_neck():
    keypoints = random_keypoints(0, frames=1)
    keypoints.xy[0, 503] = np.nan
    xy = keypoints.xy[0]
    neck, width = (xy[11] + xy[12]) / 2, np.linalg.norm(xy[11] - xy[12])
    nodes = np.vstack([neck, xy[[12, 14, 11, 13]], xy[501:522:2], xy[522:543:2]])
    expected = np.nan_to_num((nodes - neck) / width)
    np.testing.assert_allclose(prepared(keypoints)[0], expected, atol=1e-5)
    assert prepared(keypoints)[0, 6].tolist() == [0, 0]


@pytest.mark.parametrize("partition", ["spatial", "distance", "uniform"])
def test_the_graph_convolution_equals_plain_message_passing(partition):
    torch.manual_seed(0)
    layer = GraphConvolution(3, 4, adjacency(partition=partition)).requires_grad_(False)
    layer.importance.uniform_(0.5, 2)
    x = torch.randn(2, 3, 5, 27)
    # Each edge is listed from the parent to the child, so the parent is the nearer to the neck.
    senders = {node: [(node, 0)] for node in range(27)}
    for parent, child in PUBLISHED_EDGES:
        senders[parent].append((child, {"spatial": 1, "distance": 1, "uniform": 0}[partition]))
        senders[child].append((parent, {"spatial": 2, "distance": 1, "uniform": 0}[partition]))
    weights, biases = layer.messages.weight.flatten(1).split(4), layer.messages.bias.split(4)
    expected = torch.zeros(2, 5, 27, 4)
    for node, incoming in senders.items():
        for sender, group in incoming:
            message = x[..., sender].transpose(1, 2) @ weights[group].T + biases[group]
            expected[:, :, node] += message * layer.importance[group, sender, node] / len(incoming)
    torch.testing.assert_close(layer(x), expected.permute(0, 3, 1, 2))


def test_the_network_equals_the_plain_one_given_the_same_weights():
    torch.manual_seed(0)
    ours, plain = STGCN(9, adjacency()), PlainSTGCN(9, adjacency())
    with torch.no_grad():
        for mine, theirs in zip(ours.parameters(), plain.parameters(), strict=True):
            mine.copy_(theirs.view_as(mine))
        points = torch.randn(3, 13, 27, 2)
        torch.testing.assert_close(
            ours(points), plain(points.permute(0, 3, 1, 2)), atol=1e-4, rtol=1e-4
        )


@given(st.integers(0, 99))
def test_mirroring_gives_what_a_mirrored_video_would_and_twice_restores(seed):
    keypoints = random_keypoints(seed)
    points = prepared(keypoints)
    np.testing.assert_allclose(mirror(points), prepared(keypoints.mirrored()), atol=1e-4)
    assert np.array_equal(mirror(mirror(points)), points)


def test_framing_and_resolution_do_not_change_the_input():
    keypoints = random_keypoints(0)
    reframed = replace(keypoints, xy=keypoints.xy * 2 + np.float32([0, 300]), size=(640, 1136))
    np.testing.assert_allclose(prepared(reframed), prepared(keypoints), atol=1e-4)


@pytest.mark.parametrize("frames", [1, 5])
def test_a_very_short_clip_is_filled_and_scored(frames):
    stream = STGCNStream(width=0.125)
    view = stream.test_view(prepared(random_keypoints(0, frames)))
    assert view.shape == (64, 27, 2)
    assert stream.build(3, view).eval()(torch.from_numpy(view[None])).isfinite().all()


def test_jitter_moves_found_points_and_leaves_missing_ones_at_zero():
    points = np.random.default_rng(0).uniform(-1, 1, (4, 27, 2)).astype(np.float32)
    points[1, 5:16] = 0
    view = STGCNStream(frames=4, flip=False, jitter=0.2).train_view(
        points, np.random.default_rng(0)
    )
    np.testing.assert_array_equal((view != points).all(2), points.any(2))


def test_training_a_narrow_network_in_bfloat16_does_not_crash():
    network = STGCNStream(width=0.125).build(4, None)
    for clips in (30, 31) * 4:
        with mixed_precision(torch.device("cpu")):
            loss = network(torch.randn(clips, 16, 27, 2)).square().mean()
        loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
