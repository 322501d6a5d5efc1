import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from slrkit import InputError
from slrkit_plugins.fusion.averages import Mean, Weighted

PROBS = {"a": np.array([[0.8, 0.2]]), "b": np.array([[0.4, 0.6]])}


def test_the_mean_gives_each_stream_one_vote():
    np.testing.assert_allclose(Mean().fuse(PROBS), [[0.6, 0.4]])


def test_given_weights_go_by_name_and_are_not_refitted():
    fusion = Weighted(weights={"b": 3, "a": 1}).fit(PROBS, np.array([0]))
    np.testing.assert_allclose(fusion.fuse(PROBS), [[0.5, 0.5]])


def test_fitted_weights_maximise_the_validation_likelihood():
    rng = np.random.default_rng(0)
    labels = np.zeros(200, int)
    probs = {"good": rng.dirichlet([0.6, 0.3, 0.3], 200), "poor": rng.dirichlet([1, 1, 1], 200)}
    best = minimize_scalar(
        lambda w: -np.log(w * probs["good"][:, 0] + (1 - w) * probs["poor"][:, 0]).sum(),
        bounds=(0, 1),
    ).x
    fitted = Weighted(prior_clips=0).fit(probs, labels).weights
    assert fitted == pytest.approx({"good": best, "poor": 1 - best}, abs=1e-3)
    assert 0.5 < Weighted(prior_clips=50).fit(probs, labels).weights["good"] < best


def test_fitting_without_validation_clips_is_refused():
    with pytest.raises(InputError, match="needs validation clips"):
        Weighted().fit({"a": np.empty((0, 2))}, np.empty(0, int))
