import numpy as np
import pytest
from scipy.special import softmax

from slrkit.evaluation.calibration import calibration_error, fit_temperature, tempered


@pytest.mark.parametrize("distortion", [0.4, 1, 3])
def test_the_temperature_undoes_a_known_distortion(distortion):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (3000, 8))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    probs = softmax(logits * distortion, axis=1)
    temperature = fit_temperature(probs, labels)
    assert temperature == pytest.approx(distortion, rel=0.1)
    assert calibration_error(tempered(probs, temperature), labels) < 0.03
    assert (tempered(probs, temperature).argmax(1) == probs.argmax(1)).all()


def test_five_right_answers_earn_six_sevenths_and_not_certainty():
    probs = np.eye(5) * 0.3 + 0.14
    best = tempered(probs, fit_temperature(probs, np.arange(5))).max(1)
    assert best == pytest.approx(6 / 7, abs=0.02)


def test_the_error_weighs_each_range_of_scores_by_its_clips():
    probs = np.array([[0.95, 0.05]] * 3 + [[0.45, 0.55]])
    expected = 0.75 * (0.95 - 2 / 3) + 0.25 * (1 - 0.55)
    assert calibration_error(probs, np.array([0, 0, 1, 1])) == pytest.approx(expected)


def test_a_low_temperature_keeps_the_order_of_unlikely_glosses():
    probs = np.array([[1e-9, 1e-6, 1e-7, 1.0]], np.float32)
    assert np.argsort(tempered(probs, 1 / 16), kind="stable").tolist() == [[0, 2, 1, 3]]
