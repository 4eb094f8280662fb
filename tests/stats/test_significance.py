from itertools import product

import numpy as np
import pytest
from scipy import stats

from gia_dist.stats import significance
from tests.studies import SUMS, null_sums


def one(baseline, baseline_exposure, candidate, candidate_exposure, alike=False):
    rows = (baseline, baseline_exposure, candidate, candidate_exposure)
    return significance.unpaired_test(*(np.array([row], dtype=float) for row in rows), alike=alike)[
        0
    ]


@pytest.mark.parametrize(("up", "down"), [(12, 0), (30, 8), (60, 20), (200, 100)])
def test_twins_get_the_sign_test(up, down):
    p_value = significance.paired_test(np.array([[1.0] * up + [-1.0] * down]))[0]
    exact = stats.binomtest(up, up + down).pvalue
    # At the very end of the range, the approximation errs on the safe side.
    assert 0.9 * exact < p_value < (1.1 if down else 1.5) * exact


def test_uneven_differences_get_the_tail_over_all_sign_flips():
    differences = np.random.default_rng(0).exponential(size=16) * np.r_[-1, -1, np.ones(14)]
    sums = np.array(list(product([-1, 1], repeat=16))) @ differences
    exact = np.mean(np.abs(sums) >= differences.sum() - 1e-9)
    assert exact <= significance.paired_test(differences[None])[0] <= 10 * exact


@pytest.mark.parametrize(("before", "after", "times"), [(0, 15, 1), (5, 40, 1), (20, 15, 9)])
def test_a_rare_prize_gets_the_binomial_test(before, after, times):
    groups = np.arange(1000)
    p_value = one(
        groups < before, np.full(1000, 100 * times), groups < after, np.full(1000, 100), alike=True
    )
    exact = 2 * stats.binom.sf(after - 1, before + after, 1 / (1 + times))
    assert exact / 1.2 < p_value < exact * 3


def test_many_light_tailed_groups_get_welchs_test():
    before, after = np.random.default_rng(1).normal(size=(2, 1000)) + np.array([[0], [0.2]])
    welch = stats.ttest_ind(before, after, equal_var=False).pvalue
    p_value = one(before, np.ones(1000), after, np.ones(1000))
    assert np.log(p_value) == pytest.approx(np.log(welch), rel=0.05)


def test_a_jackpot_is_one_toss_of_a_coin_weighted_by_the_runs_sizes():
    before, after = np.random.default_rng(2).normal(size=(2, 500))
    after[0] = 1e9
    assert one(before, np.full(500, 99), after, np.ones(500)) >= 0.01


def test_nothing_to_compare_gives_one():
    assert one([0, 0], [1, 1], [0, 0], [1, 1]) == 1
    assert one([1, 2], [1, 1], [0, 0], [0, 0]) == 1
    assert one(np.full(999, 0.1) * 3, np.full(999, 3), np.full(999, 0.1), np.ones(999)) == 1


@pytest.mark.parametrize("case", SUMS)
def test_the_tail_holds_its_level(case):
    p_values = null_sums(case, 20_000, seed=99)
    for level in (1e-2, 1e-3):
        assert np.sum(p_values < level) <= stats.binom.ppf(0.99, len(p_values), level)
