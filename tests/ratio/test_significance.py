import math

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from gia_dist.ratio.significance import ScoredBlock, compute_p_value


def link_of(zeros, ones, trained=1):
    """Series that are each a session of their own."""
    sessions = np.concatenate([np.arange(len(zeros)), np.arange(len(ones))])
    labels = np.arange(len(sessions)) >= len(zeros)
    return ScoredBlock(np.concatenate([zeros, ones]), labels, sessions, sessions, trained)


def test_one_link_of_independent_series_is_mann_whitneys_test():
    rng = np.random.default_rng(0)
    zeros, ones = rng.normal(size=100), rng.normal(0.5, size=60)
    expected = mannwhitneyu(ones, zeros, alternative="greater", method="asymptotic").pvalue
    assert compute_p_value([link_of(zeros, ones)]) == pytest.approx(expected)


def exact_wins(zeros, ones):
    """The null distribution of Mann-Whitney's U, from the Gaussian binomial coefficient."""
    counts = np.zeros(zeros * ones + 1, dtype=object)
    counts[0] = 1
    for i in range(1, ones + 1):
        counts[zeros + i :] = counts[zeros + i :] - counts[: max(len(counts) - zeros - i, 0)]
        for wins in range(i, len(counts)):
            counts[wins] += counts[wins - i]
    return (counts / math.comb(zeros + ones, ones)).astype(float)


def link_with_wins(zeros, ones, wins, trained):
    beaten = np.clip(wins - zeros * np.arange(ones), 0, zeros)
    return link_of(np.arange(zeros), beaten - 0.5 + np.arange(ones) / (2 * ones), trained)


@pytest.mark.parametrize("sizes", [[(6, 6), (5, 7)], [(20, 2), (12, 3)], [(40, 25)]])
def test_every_possible_small_p_value_is_at_least_the_exact_one(sizes):
    chances = [exact_wins(*size) for size in sizes]
    outcomes = []
    for wins in np.ndindex(*map(len, chances)):
        links = [link_with_wins(*sizes[i], wins[i], i + 1) for i in range(len(sizes))]
        outcomes.append((compute_p_value(links), math.prod(map(np.take, chances, wins))))
    p_values, chance = np.array(sorted(outcomes)).T
    assert chance.sum() == pytest.approx(1)
    small = p_values <= 0.01
    assert small.any()
    assert (np.cumsum(chance)[small] <= p_values[small]).all()
    assert (np.cumsum(chance) <= 1.1 * p_values).all()


def hot_windows(rng, windows, longest):
    """Windows whose scores are their sessions' luck and nothing else; `longest` is in windows."""
    ends = np.cumsum(rng.uniform(0, longest, 20 * windows))
    luck = rng.exponential(size=len(ends))
    first, last = (np.searchsorted(ends, np.arange(windows) + edge) for edge in (0, 0.999))
    return luck[first] + luck[last], first, last


@pytest.mark.parametrize("sizes", [(200, 200), (30, 300)])
def test_sessions_that_span_many_series_raise_no_false_alarms(sizes):
    rng = np.random.default_rng(0)
    labels = np.arange(sum(sizes)) >= sizes[0]
    ours, naive = [], []
    for _ in range(500):
        runs = [hot_windows(rng, size, longest=10) for size in sizes]
        scores, first, last = map(np.concatenate, zip(*runs, strict=True))
        ours.append(compute_p_value([ScoredBlock(scores, labels, first, last, 1)]))
        naive.append(compute_p_value([link_of(scores[~labels], scores[labels])]))
    assert np.mean(np.array(naive) < 0.05) > 0.15
    assert np.mean(np.array(ours) < 0.05) < 0.075


def test_ties_and_missing_classes_are_no_evidence():
    assert compute_p_value([link_of(np.ones(50), np.ones(70))]) > 0.5
    assert compute_p_value([link_of(np.ones(50), np.ones(0)), link_of(np.ones(0), np.ones(0))]) == 1


def test_a_plain_change_reaches_far_into_the_tail():
    assert (
        compute_p_value([link_of(np.zeros(2000), np.ones(2000), i + 1) for i in range(4)]) < 1e-30
    )
