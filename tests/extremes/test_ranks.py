import numpy as np
import pandas as pd
import pytest

from gia_dist.extremes import RankStandardiser
from gia_dist.extremes.margins import Margins


@pytest.mark.parametrize("size", [1, 2, 3, 63, 64, 65, 1000])
def test_ranks_count_the_training_values_strictly_beyond(size):
    random = np.random.default_rng(size)
    train, test = random.integers(-9, 9, (size, 3)), random.integers(-11, 11, (150, 3))
    below, above = (test[:, None] > train).sum(axis=1), (test[:, None] < train).sum(axis=1)
    for tails, count in ("upper", below), ("lower", above), ("both", np.hstack([below, above])):
        ranks = RankStandardiser(tails).fit(train).transform(test)
        np.testing.assert_array_equal(ranks, (size + 1) / (size + 1 - count))


def test_a_binary_column_makes_only_its_rare_value_extreme():
    column = (np.arange(1000) < 10)[:, None]
    assert RankStandardiser().fit(column).transform([[0], [1]]).ravel().tolist() == [1, 1001 / 11]


@pytest.mark.parametrize("rank", [1, 1.5, 10, 20.2, 101])
def test_reach_agrees_with_the_ranks(rank):
    train, test = np.random.default_rng(0).poisson(30, (2, 100, 2)).astype(float)
    margins = Margins.fit(train)
    np.testing.assert_array_equal(margins.reach(test, rank), margins.ranks(test).max(1) >= rank)


def test_both_tails_are_named():
    frame = pd.DataFrame({"win": [1.0, 2, 3], "spins": [4.0, 6, 5]})
    ranks = RankStandardiser("both").set_output(transform="pandas").fit_transform(frame)
    assert list(ranks) == ["high win", "high spins", "low win", "low spins"]
