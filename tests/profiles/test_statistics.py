from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gia_dist.checks import CHECKS
from gia_dist.profiles import grid, kernels, samples
from gia_dist.profiles.profile import Profiler, combine
from gia_dist.verdict.runs import contexts_of
from tests.blocks import assert_same_statistics, block_of

PROFILER = Profiler(contexts_of(CHECKS), True, 3000)


def random_block(seed, stakes=(1, 2, 5), modes=3):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 300, 200)
    wins = random.choice([0, 0.3, 2, 50], lengths.sum(), p=[0.6, 0.2, 0.18, 0.02])
    wins = (wins * random.choice([1, 1.001, 7], len(wins))).round(6)
    by = pa.array(random.integers(modes, size=len(wins)).astype(str)).dictionary_encode()
    return replace(block_of(wins - 1, lengths, random.choice(stakes, len(wins))), by=by)


def test_the_sums_are_those_of_pandas():
    block = random_block(0)
    tables = PROFILER.chunk(block).sums.tables
    frame = pd.DataFrame({"net": block.net, "stake": block.stake, "by": block.by.to_pylist()})
    frame["money"] = frame.net * frame.stake
    sums = tables["bet amounts"].total("stake", "by", "sum")
    expected = frame.groupby(["stake", "by"])
    np.testing.assert_allclose(sums[..., kernels.MONEY_NET].ravel(), expected.money.sum())
    np.testing.assert_array_equal(sums[..., kernels.STEPS].ravel(), expected.size())
    amounts = frame.groupby("net").stake.agg(["size", "sum"])
    np.testing.assert_allclose(tables["amounts"].axes["amount"], amounts.index)
    np.testing.assert_allclose(tables["amounts"].values, amounts)
    assert all(
        own.values.sum() == len(frame) for name, own in tables.items() if "amounts" not in name
    )


@pytest.mark.parametrize(
    ("stakes", "modes"), [((1,), 1), ((1, 2, 5), 3), (np.arange(1, 9000) / 100, 70)]
)
def test_the_blocks_have_no_say(stakes, modes):
    block = random_block(1, stakes, modes)
    order = np.random.default_rng(0).permutation(len(block))
    parts = [PROFILER.chunk(block.take(units)) for units in np.split(order, [1, 2, 30, 120])]
    merged = combine([combine(parts[:3]), combine(parts[3:])]).finish()
    assert_same_statistics(merged, PROFILER.chunk(block).finish())
    assert 3000 < merged.sample.steps <= 3300
    assert merged.sums.levels["by"] == (modes > 64)


def test_division_noise_does_not_split_a_prize():
    block = random_block(2)
    noisy = replace(block, net=(block.net + 1).astype(np.float32).astype(float) - 1)
    clean, found = (PROFILER.chunk(own) for own in (block, noisy))
    np.testing.assert_array_equal(
        found.sums.tables["prizes"].values, clean.sums.tables["prizes"].values
    )


def test_the_grids_nest_and_keep_round_prizes():
    wins = np.array([0, 0.0004, 0.1, 0.999, 1, 1.951, 10, 999.5, 1000, 12_345])
    prizes = grid.prize_of(wins - 1, True)
    assert prizes + 1 == pytest.approx([0, 0.001, 0.1, 0.999, 1, 1.96, 10, 1000, 1000, 12_400])
    np.testing.assert_array_equal(grid.prize_of(prizes, True), prizes)
    stakes = np.arange(1, 30_000) / 100
    for level in (2, 3):
        finer = grid.band_stakes(stakes, level - 1)
        np.testing.assert_array_equal(
            grid.band_stakes(finer, level), grid.band_stakes(stakes, level)
        )
    assert grid.band_stakes(np.array([0.3, 4.99, 5, 70]), 2).tolist() == [0.2, 2, 5, 50]


def test_the_digest_follows_each_spin_and_stake():
    block = random_block(3)
    swapped, restaked = block.net.copy(), block.stake.copy()
    win = np.argmax((swapped[1:] > -1) & (swapped[:-1] == -1) & (block.positions[1:] > 0))
    swapped[[win, win + 1]] = swapped[[win + 1, win]]
    restaked[9] += 1
    others = block, replace(block, net=swapped), replace(block, stake=restaked)
    assert len({PROFILER.chunk(own).digests.text for own in others}) == 3


def test_the_extremes_hold_the_largest_win_and_the_longest_drought():
    block = random_block(4)
    net, long = block.net.copy(), np.flatnonzero(block.lengths > 200)
    net[block.offsets[long[0]] + 5] = 9999
    net[block.offsets[long[1]] :][:150] = -1
    assert set(block.keys[long[:2]]) <= set(PROFILER.chunk(replace(block, net=net)).extremes.keys)


def test_a_sample_of_short_sessions_is_held_to_so_many_whatever_the_blocks():
    block = block_of(np.random.default_rng(0).normal(size=5000), [1] * 5000)
    profiler = replace(PROFILER, sample_units=400)
    hurried = profiler.expecting(5000, 1)
    parts = [hurried.chunk(block.between(first, first + 1000)) for first in range(0, 5000, 1000)]
    assert sum(part.sample.steps for part in parts) < 700
    merged = combine(parts).finish()
    assert_same_statistics(merged, profiler.chunk(block).finish())
    assert len(merged.sample.block) == 401


def test_a_few_rows_do_not_keep_every_value_of_by():
    block = random_block(5, modes=10**9)
    few = block.take(np.array([3]))
    assert len(few.by.dictionary) == len(few.net)
    assert few.by.to_pylist() == block.between(3, 4).by.to_pylist()


def test_the_extremes_of_a_large_block_are_those_of_its_parts(monkeypatch):
    block = random_block(6)
    expected = samples.extremes_of(block, True).keys
    monkeypatch.setattr(samples, "_MEASURED_UNITS", 150)
    assert sorted(samples.extremes_of(block, True).keys) == sorted(expected)
