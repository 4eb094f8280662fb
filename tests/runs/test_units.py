"""Stretches, and rows that share a draw."""

import numpy as np
import pandas as pd
import pytest

from gia_dist.errors import InputError
from gia_dist.games import play
from tests.blocks import frame_of
from tests.runs.logs import contents, read, rounds_log, write
from tests.studies import table_log


def losses(spins):
    return pd.DataFrame({"net": np.full(spins, -1.0)})


@pytest.mark.parametrize(("spins", "units"), [(10, 1), (5000, 164), (1_000_000, 1061)])
def test_stretches_grow_with_the_run(spins, units):
    assert read(losses(spins))[0].units == units


def test_a_longer_run_begins_with_the_stretches_of_a_shorter_one():
    short, long = (read(losses(spins))[1] for spins in (9600, 50_000))
    assert contents(long.take(np.arange(len(short)))) == contents(short)


def test_twenty_sessions_are_kept_whole():
    assert read(rounds_log(0, 20, 500))[0].units == 20
    assert read(rounds_log(0, 19, 500))[0].units > 100


def test_a_missing_round_moves_no_other_to_another_stretch():
    log = rounds_log(0, 1, 3000).drop(columns="session")
    whole, fewer = (read(own, block_spins=500)[1] for own in (log, log.drop([30, 31, 900])))
    homes = [
        dict(zip(own.rounds, np.repeat(own.keys, own.lengths), strict=True))
        for own in (whole, fewer)
    ]
    assert homes[1].items() < homes[0].items()


def clusters_by_round(block):
    clusters = pd.Series(np.repeat(block.clusters, block.lengths))
    return clusters.groupby(block.rounds).nunique().max(), clusters.nunique()


@pytest.mark.parametrize("seats", [2, 7, 50])
def test_the_seats_of_a_round_lie_in_one_cluster(seats, tmp_path):
    log = table_log(0, seats, 1000)
    run, block = read(log)
    assert (run.shares_draws, run.sessions) == (True, seats)
    assert clusters_by_round(block) == (1, 40)
    assert "tested by round" in run.reading.description
    by_player = write(log.sort_values(["player", "round"]), tmp_path / "run.parquet", 500)
    assert contents(read(by_player, block_spins=700)[1]) == contents(block)


@pytest.mark.parametrize("key", ["time", "round_id", "uuid"])
def test_a_round_may_be_known_by_its_time_or_by_an_id_beside_the_order(key):
    log = table_log(1, 7, 600)
    rounds = log.pop("round")
    lag = 0 if key == "time" else log.player
    log["timestamp"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(30 * rounds + lag, "s")
    if key != "time":
        log["round_id"] = rounds * 977 if key == "round_id" else [f"r-{n:x}z" for n in rounds]
    run, block = read(log)
    assert (run.shares_draws, len(set(block.clusters))) == (True, 600)


@pytest.mark.parametrize(
    "fault", [None, "first-spins=1", "periodic=1", "drift=-0.5", "hot-cold=0.4"]
)
@pytest.mark.parametrize("sessions", [25, 1000])
def test_sessions_that_merely_count_their_spins_alike_share_no_draw(fault, sessions):
    block = play("dice", sessions * 400, 1, fault, session_spins=400)
    assert not read(frame_of(block))[0].shares_draws


def several_bets(rounds=400):
    won = np.random.default_rng(0).random(rounds) < 0.48
    wins = np.column_stack([2 * won, 2 * ~won]).ravel()
    columns = {"round": np.repeat(np.arange(rounds), 2), "side": ["red", "black"] * rounds}
    return pd.DataFrame({**columns, "bet": 1, "win": wins})


def test_several_bets_of_one_round_stay_together(tmp_path):
    run, block = read(write(several_bets(), tmp_path / "run.csv"), block_spins=99)
    assert (run.steps, set(block.lengths)) == (800, {50})
    assert "several bets a round" in run.reading.description


def test_repeats_that_are_no_bets_are_still_refused():
    log = several_bets()
    with pytest.raises(InputError, match="has round 0 twice"):
        read(pd.concat([log[::2], log[::2]]).sort_values("round", kind="stable"))
    by_side = log.sort_values("side", kind="stable")
    with pytest.raises(InputError, match="name the kind of bet with --by"):
        read(by_side)
    assert read(by_side, by="side")[0].steps == 800
