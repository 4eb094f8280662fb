from dataclasses import replace

import numpy as np
import pytest

from gia_dist.features.series import count_series, make_series, pad_curves
from tests.blocks import block_of


def random_run(seed, sessions=200, longest=150):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, longest, sessions)
    return block_of(rng.integers(-1, 4, lengths.sum()), lengths)


def sessions_in(block, fold, folds, seed):
    units = [
        unit for unit in np.argsort(block.hashes(seed)) if block.groups(seed)[unit] % folds == fold
    ]
    return [block.net[block.offsets[unit] : block.offsets[unit + 1]] for unit in units]


def curves_in(series, fold):
    rows = np.flatnonzero(series.fold == fold)
    return [series.values[series.offsets[row] : series.offsets[row + 1]].tolist() for row in rows]


@pytest.mark.parametrize("seed", range(3))
def test_windows_cut_the_joined_spins_and_know_their_sessions(seed):
    block = random_run(seed)
    series = make_series([block], 1, "windows", 100, 3, seed)
    for fold in range(3):
        sessions = sessions_in(block, fold, 3, seed)
        spins = np.concatenate(sessions)
        owner = np.repeat(np.arange(len(sessions)), [len(session) for session in sessions])
        starts = np.arange(0, len(spins) - 99, 100)
        expected = [spins[start : start + 100].cumsum()[9::10].tolist() for start in starts]
        assert curves_in(series, fold) == expected
        assert (series.first[series.fold == fold] == owner[starts]).all()
        assert (series.last[series.fold == fold] == owner[starts + 99]).all()
    assert 0 <= count_series(block, 1, "windows", 100) - len(series) <= 3


@pytest.mark.parametrize(("kind", "length"), [("joined", 200), ("joined", 0), ("windows", 0)])
def test_whole_sessions_join_until_they_are_long_enough(kind, length):
    block = random_run(0)
    series = make_series([block], 1, kind, length, 3, 0)
    for fold in range(3):
        expected, spins = [], []
        for session in sessions_in(block, fold, 3, 0):
            spins += list(session[: len(session) // 10 * 10])
            if len(spins) >= max(length, 1):
                expected.append(np.cumsum(spins)[9::10].tolist())
                spins = []
        assert curves_in(series, fold) == expected


@pytest.mark.parametrize("kind", ["windows", "joined"])
def test_both_layouts_and_any_order_of_sessions_give_the_same_series(kind):
    coarse = random_run(0)
    spins = np.zeros((len(coarse.net), 10))
    spins[:, 3] = coarse.net
    fine = block_of(spins.ravel(), coarse.lengths * 10).take(np.arange(len(coarse))[::-1])
    one, other = make_series([coarse], 10, kind, 500, 4, 0), make_series([fine], 1, kind, 500, 4, 0)
    assert len(one) > 100
    assert all(np.array_equal(vars(one)[name], vars(other)[name]) for name in vars(one))


@pytest.mark.parametrize("kind", ["windows", "joined"])
@pytest.mark.parametrize("unit", [1, 1e-8])
def test_rounding_errors_that_depend_on_the_stake_are_removed(kind, unit):
    block = random_run(0)
    block = replace(block, net=block.net * 0.1 * unit)
    staked = replace(block, net=(block.net + unit) * 0.35 / 0.35 - unit)
    assert (block.net != staked.net).any()
    series = make_series([block, staked], 1, kind, 100, 3, 0)
    one, other = np.split(series.values, 2)
    assert one.tobytes() == other.tobytes()
    assert one.max() > unit


def test_a_run_too_short_for_one_series_makes_none():
    for kind in ("windows", "joined"):
        assert len(make_series([block_of(np.ones(5), [5])], 1, kind, 500, 4, 0)) == 0


def test_padding_cuts_long_curves_and_marks_the_end_of_short_ones():
    rows = pad_curves(3, (np.arange(6.0), np.array([0, 4, 6])))
    np.testing.assert_array_equal(rows, [[0, 1, 2], [4, 5, np.nan]])
