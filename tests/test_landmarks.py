import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from slrkit import Keypoints
from slrkit.features.layouts import OPENPOSE
from slrkit.networks.landmarks import Landmarks, at_times, filled

seeds, lengths = st.integers(0, 10_000), st.integers(1, 12)


@given(seeds, lengths)
def test_gaps_are_filled_as_numpy_interpolates(seed, length):
    rng = np.random.default_rng(seed)
    values, frames = rng.normal(size=(length, 4, 1)), np.arange(length)
    values[rng.random((length, 4)) < 0.6] = np.nan
    whole, distance = filled(torch.tensor(values))
    for group, track in enumerate(values[..., 0].T):
        known = frames[~np.isnan(track)]
        expected = np.interp(frames, known, track[known]) if len(known) else 0
        np.testing.assert_allclose(whole[:, group, 0], expected, atol=1e-6)
        nearest = np.abs(frames[:, None] - known).astype(float).min(1, initial=np.inf)
        np.testing.assert_array_equal(distance[:, group], nearest)


@given(seeds, lengths)
def test_sampling_in_time_is_numpys_interpolation(seed, length):
    rng = np.random.default_rng(seed)
    values, times = rng.normal(size=length), rng.uniform(-2, length + 1, 9)
    sampled = at_times(torch.tensor(values)[None, :, None], torch.tensor(times)[None])
    np.testing.assert_allclose(sampled.flatten(), np.interp(times, range(length), values))


@given(seeds, lengths)
def test_centring_tensors_equals_centring_keypoints(seed, length):
    rng = np.random.default_rng(seed)
    rows = rng.uniform(1, 300, (length, len(OPENPOSE), 4))
    rows[1:, :, 3] = rng.random((length - 1, len(OPENPOSE))) < 0.7
    keypoints = Keypoints.from_rows(rows, OPENPOSE, fps=25)
    expected = Landmarks.of(keypoints.body_centred()).xyz
    np.testing.assert_allclose(Landmarks.of(keypoints).body_centred().xyz, expected, atol=1e-4)
