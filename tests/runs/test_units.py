"""Stretches, twins and samples."""

import numpy as np
import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.runs import open_runs, paired_blocks, sampled
from gia_dist.runs.block import Block
from gia_dist.runs.partition import pairing
from gia_dist.settings import Settings
from tests.runs.logs import contents, read, rounds_log, write


def losses(spins):
    return pd.DataFrame({"net": np.full(spins, -1.0)})


def opened(*sources, engine=None, **settings):
    return open_runs(engine or InlineEngine(), sources, Settings.parse(settings))


@pytest.mark.parametrize(("spins", "units"), [(10, 1), (5000, 200), (1_000_000, 1000)])
def test_stretches_grow_with_the_run(spins, units):
    assert opened(losses(spins))[0].units == units


def test_runs_that_are_opened_together_are_cut_alike():
    small, large = opened(losses(5000), losses(1_000_000))
    assert (small.units, large.units) == (200, 40_000)


def test_twenty_sessions_are_kept_whole():
    assert opened(rounds_log(0, 20, 500))[0].units == 20
    assert opened(rounds_log(0, 19, 500))[0].units > 100


def twins(engine, a, b):
    pairs = engine.gather(engine.start(paired_blocks(engine, a, b)))
    left, right = (Block.concat(side) for side in zip(*pairs, strict=True))
    assert left.keys.tolist() == right.keys.tolist()
    assert len(set(left.keys)) == len(left)
    return left, right


@pytest.mark.parametrize("shuffle", [False, True])
def test_twins_meet_whatever_their_blocks(engine, shuffle, tmp_path, monkeypatch):
    if not shuffle:
        monkeypatch.delattr(pairing, "exchanged")
    log = rounds_log(0, 300, 20, text_ids=True)
    other = log[log["session"] != "p7"].assign(win=log["win"] + log["stake"])
    other = other.sample(frac=1, random_state=0) if shuffle else other
    paths = write(log, tmp_path / "a.csv"), write(other, tmp_path / "b.parquet", row_group=170)
    left, right = twins(engine, *opened(*paths, engine=engine, block_spins=350))
    assert (len(left), len(left.net)) == (299, len(other))
    assert (right.net - left.net == 1).all()


def test_rounds_stay_with_their_twins_when_one_run_lacks_some():
    log = rounds_log(0, 1, 3000).drop(columns="session")
    fewer = log.sample(frac=0.9, random_state=0).sort_index()[100:]
    left, right = twins(InlineEngine(), *opened(log, fewer, block_spins=500))
    assert len(right.net) == len(fewer)
    for unit in range(len(left)):
        assert set(right.take([unit]).rounds) <= set(left.take([unit]).rounds)


def test_runs_with_no_twins_give_an_empty_pair():
    log = rounds_log()
    runs = opened(log, log.assign(session=log["session"] + 100), block_spins=200)
    assert len(twins(InlineEngine(), *runs)[0]) == 0


def test_a_sample_is_of_whole_units_and_ignores_the_blocks():
    engine, log = InlineEngine(), rounds_log(0, 1000, 20)
    runs = [read(log, block_spins=size)[0] for size in (900, 10**6)]
    a, b = engine.gather(engine.start([sampled(run, 3000, seed=1) for run in runs]))
    assert contents(a) == contents(b)
    assert len(a.net) == pytest.approx(3000, rel=0.2)
    assert (a.hashes(1)[1:] > a.hashes(1)[:-1]).all()
    lengths = log.groupby("session").size()
    assert a.lengths.tolist() == [lengths[int(name)] for name in a.ids.to_pylist()]
