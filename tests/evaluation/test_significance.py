from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from slrkit.evaluation.significance import difference_interval, holm, sign_flip_p, welch_p


@given(st.integers(1, 3000), st.integers(0, 3000), st.integers(0, 9))
def test_on_hits_it_is_mcnemars_exact_test(won, lost, tied):
    differences = np.repeat([1, -1, 0], [won, lost, tied])
    expected = stats.binomtest(won, won + lost).pvalue
    assert sign_flip_p(differences) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9))
def test_it_equals_trying_every_choice_of_signs(differences):
    sums = np.array(list(product([1, -1], repeat=len(differences)))) @ differences
    expected = np.mean(np.abs(sums) >= abs(sum(differences)))
    assert sign_flip_p(np.array(differences)) == pytest.approx(expected)


def test_the_interval_covers_the_true_difference_with_few_clips():
    samples = np.random.default_rng(0).choice([1, -1, 0], (600, 30), p=[0.15, 0.05, 0.8])
    covered = [low <= 0.1 <= high for low, high in map(difference_interval, samples)]
    assert 0.93 <= np.mean(covered) <= 0.99


def test_the_interval_is_bonett_and_prices():
    won, lost, total = 7 / 163, 17 / 163, 163  # 6 and 16 of 161, with one more each.
    margin = 1.959964 * np.sqrt((won + lost - (won - lost) ** 2) / total)
    interval = difference_interval(np.repeat([1, -1, 0], [6, 16, 139]))
    assert interval == pytest.approx((won - lost - margin, won - lost + margin), abs=1e-6)


def test_welchs_test_copes_with_seeds_that_agree():
    first, second = [0.5, 0.6, 0.58], [0.7, 0.64]
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert welch_p(first, second) == pytest.approx(expected)
    assert (welch_p([0.5, 0.5], [0.5, 0.5]), welch_p([0.5, 0.5], [0.6, 0.6])) == (1, 0)


def test_holm_scales_by_rank_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
