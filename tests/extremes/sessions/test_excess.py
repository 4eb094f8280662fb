from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from gia_dist.extremes.sessions.excess import Counts, find_excess


def excess_of(strata, levels, is_candidate):
    strata, levels = np.array(strata, dtype=np.uint64), np.array(levels)
    return find_excess(
        *(Counts.of(strata[run], levels[run]) for run in (~is_candidate, is_candidate))
    )


@pytest.mark.parametrize("levels", [range(13), [9, 9, 9, 5, 5, 1, 1, 1, 9, 7, 7, 0, 0]])
def test_p_values_are_valid_under_every_relabelling(levels):
    strata = [0] * 8 + [1] * 5
    p_values = [
        excess_of(strata, levels, np.isin(np.arange(13), first + second)).p_value
        for first, second in product(combinations(range(8), 3), combinations(range(8, 13), 2))
    ]
    assert min(p_values) < 0.05
    assert all(np.mean(np.array(p_values) <= p) <= p for p in set(p_values))


@pytest.mark.parametrize("bugged", [5, 30, 100])
def test_it_is_almost_as_strong_as_fishers_test_at_the_best_threshold(bugged):
    levels = np.random.default_rng(0).integers(0, 500, 20_000)
    levels[:bugged] = 600
    excess = excess_of([0] * 20_000, levels, np.arange(20_000) < 10_000)
    fisher = stats.hypergeom.sf(bugged - 1, 20_000, 10_000, bugged)
    assert fisher <= excess.p_value <= 5 * fisher
    assert excess.level > 490


def test_an_odder_stratum_that_the_candidate_favours_is_no_excess():
    strata = np.repeat([0, 1, 0, 1], [900, 100, 100, 900])
    levels = np.random.default_rng(0).integers(0, 500, 2000) + 200 * strata
    is_candidate = np.arange(2000) >= 1000
    assert excess_of(strata, levels, is_candidate).p_value > 0.1
    assert excess_of(0 * strata, levels, is_candidate).p_value < 1e-6


def test_an_excess_in_the_baseline_is_not_one():
    assert excess_of([0] * 200, range(200), np.arange(200) < 100).p_value == 1


def test_runs_with_no_stratum_in_common_are_not_compared():
    assert excess_of([0, 0, 1, 1], [1, 2, 3, 4], np.arange(4) >= 2) is None
