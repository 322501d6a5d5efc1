import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax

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
    fitted = Weighted(prior_clips=0).fit(probs, labels)
    good, poor = (softmax(np.log(p) / fitted.temperatures[n], 1)[:, 0] for n, p in probs.items())
    best = minimize_scalar(lambda w: -np.log(w * good + (1 - w) * poor).sum(), bounds=(0, 1)).x
    assert fitted.weights == pytest.approx({"good": best, "poor": 1 - best}, abs=1e-3)
    assert 0.5 < Weighted(prior_clips=50).fit(probs, labels).weights["good"] < best


@pytest.mark.parametrize("seed", range(5))
def test_confident_useless_streams_do_not_drag_the_best_one_down(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(100, size=2100)
    noise = rng.normal(size=(6, len(labels), 100))
    probs = {f"useless{n}": softmax(8 * noise[n], 1) for n in range(1, 6)}
    probs["good"] = softmax(0.3 * (noise[0] + 3.5 * np.eye(100)[labels]), 1)
    val, test = ({name: p[rows] for name, p in probs.items()} for rows in np.s_[:100, 100:])

    def top1(scores):
        return (scores.argmax(1) == labels[100:]).mean()

    assert top1(Weighted().fit(val, labels[:100]).fuse(test)) > top1(test["good"]) - 0.01
    assert top1(Mean().fuse(test)) < 0.1


def test_fitting_without_validation_clips_is_refused():
    with pytest.raises(InputError, match="needs validation clips"):
        Weighted().fit({"a": np.empty((0, 2))}, np.empty(0, int))
