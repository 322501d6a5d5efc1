import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from slrkit import SlrkitError
from slrkit.evaluation import metrics
from slrkit.evaluation.metrics import accuracy, best_classes, ranking
from slrkit.evaluation.scores import Scores


@given(st.integers(1, 60), st.integers(2, 15), st.integers(0, 99))
def test_accuracies_equal_plain_counts_and_intervals_equal_scipys(count, classes, seed):
    rng = np.random.default_rng(seed)
    probs, labels = rng.dirichlet(np.ones(classes), count), rng.integers(classes, size=count)
    measured = accuracy(probs, labels)
    for k in (1, 5, 10):
        hits = np.array(
            [(row > row[label]).sum() < k for row, label in zip(probs, labels, strict=True)]
        )
        per_class = np.mean([hits[labels == label].mean() for label in set(labels)])
        interval = binomtest(hits.sum(), count).proportion_ci(method="wilson")
        assert measured[f"top{k}"] == pytest.approx(hits.mean())
        assert measured["per_class"][f"top{k}"] == pytest.approx(per_class)
        assert measured["intervals"][f"top{k}"] == pytest.approx(interval, abs=1e-9)


def test_the_per_class_interval_covers_the_truth_with_uneven_classes():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(20), [1] * 15 + [30] * 5)
    covered = 0
    for _ in range(300):
        guesses = np.where(rng.random(len(labels)) < 0.6, labels, 20)
        low, high = accuracy(np.eye(21)[guesses], labels)["per_class"]["intervals"]["top1"]
        covered += low <= 0.6 <= high
    assert 0.92 <= covered / 300 <= 0.99


def test_ties_and_unknown_glosses_earn_nothing():
    assert accuracy(np.full((4, 4), 0.25), np.arange(4))["top1"] == 0.25
    assert accuracy(np.eye(2), np.array([0, -1]))["top10"] == 0.5


def test_scores_are_joined_by_clip_and_gloss_and_not_by_position():
    scores = Scores(("b", "a"), ("y", "x"), np.array([[0.1, 0.9], [0.7, 0.3]]))
    assert scores.aligned(["a", "b"], ["x", "y"]).tolist() == [[0.3, 0.7], [0.9, 0.1]]
    with pytest.raises(SlrkitError, match="no score for 'c'"):
        scores.aligned(["c"], ["x", "y"])


def test_logits_cannot_pass_for_probabilities():
    with pytest.raises(ValueError, match="must be probabilities"):
        Scores(("a",), ("x", "y"), np.array([[2.0, -1.0]]))


@given(st.integers(1, 200), st.sampled_from([1, 3, 12, 2000]), st.integers(0, 99))
def test_the_best_classes_are_the_start_of_the_full_ranking(count, classes, seed):
    scores = np.random.default_rng(seed).integers(classes, size=(count, classes)) / classes
    assert np.array_equal(best_classes(scores, 10), ranking(scores)[:, :10])
    labels = np.arange(count) % (classes + 1) - 1
    expected = np.cumsum(ranking(scores)[:, :10] == labels[:, None], axis=1)
    assert np.array_equal(metrics.hits(scores, labels), expected)
