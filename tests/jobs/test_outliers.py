import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import gia_dist
from gia_dist.errors import InputError
from gia_dist.games import bugged_sessions, play
from gia_dist.jobs.search import find_extremes
from gia_dist.settings import Settings
from tests.blocks import block_of, profile_of
from tests.processes import Cluster


def compare(baseline, candidate, **how):
    return find_extremes(profile_of(baseline, **how), profile_of(candidate, **how), Settings())


def slot(seed, fault=None, sessions=2000, length=200, **setup):
    return play("slot", sessions * length, seed, fault, session_spins=length, **setup)


def frame_of(block):
    sessions = np.repeat(block.ids.to_numpy(zero_copy_only=False), block.lengths)
    return pd.DataFrame({"session": sessions, "stake": 1.0, "net": block.net})


def with_steps(block, unit, start, steps):
    net, first = block.net.copy(), block.offsets[unit] + start
    net[first : first + len(steps)] = steps
    return replace(block, net=net)


@pytest.mark.parametrize("layout", ["rounds", "thesis"])
@pytest.mark.parametrize("fault", ["stuck-reel", "dry-session"])
def test_bugged_sessions_among_10_000_are_listed_and_counted(fault, layout):
    def run(seed, fault=None):
        return slot(seed, fault, sessions=10_000, length=300, layout=layout)

    baseline = run(1)
    few, many = (compare(baseline, run(2, f"{fault}={n / 1e4}"), layout=layout) for n in (10, 30))
    bugged = {str(session) for session in bugged_sessions(10_000, 2, 0.001)}
    assert {session.session for session in few.sessions[:12]} >= bugged
    assert many.p_value < 1e-5
    assert f"Replay session {many.sessions[0].session} first" in many.message


@pytest.mark.parametrize(
    ("steps", "feature", "value", "words"),
    [
        (
            [0, *[-1] * 80, 0],
            "longest run without a win",
            80,
            "no win for 80 spins (spins 52 to 131",
        ),
        ([-1, *[2] * 12, -1], "longest run of one result", 12, "exactly 3 stakes each time for 12"),
        ([-3], "largest loss", 3, "lost 3 stakes at spin 51 (baseline's record: 1)"),
        (
            [899, -1, 899, -1, 999],
            "third largest win",
            900,
            "900 stakes or more 3 times in spins 51",
        ),
        (
            [*[-1] * 9, *[0, 1, -0.5, -1] * 20, *[-1] * 9],
            "hot spell",
            79,
            "won on 75.9% of spins 60 to 138",
        ),
    ],
)
def test_a_session_is_explained(steps, feature, value, words):
    oddest = compare(slot(1), with_steps(slot(2), 6, 50, steps)).sessions[0]
    assert (oddest.session, oddest.spins, oddest.extreme[feature]) == ("7", 200, value)
    assert words in oddest.message
    assert oddest.baseline_rate < 1e-3


def test_a_fair_jackpot_is_named_as_one_and_ranks_below_a_bug():
    candidate = with_steps(with_steps(slot(2), 0, 9, [99_999]), 1, 0, [-1] * 70)
    extremes = compare(slot(1), candidate)
    jackpot = next(session for session in extremes.sessions if session.session == "1")
    assert "100,000 stakes at spin 10" in jackpot.message
    assert "a fair jackpot" in jackpot.message
    assert extremes.sessions[0].session == "2"
    assert extremes.p_value > 0.05


def test_jackpots_that_the_baseline_pays_do_not_crowd_the_list():
    runs = (slot(seed, jackpot=10_000, jackpot_odds=10_000) for seed in (1, 2))
    assert sum("largest win" in session.extreme for session in compare(*runs).sessions) <= 4


def test_baseline_rates_are_what_they_say():
    rates = [compare(slot(seed), slot(seed + 50)).sessions[-1].baseline_rate for seed in range(8)]
    assert np.mean(rates) == pytest.approx(20 / 2000, rel=0.3)


def test_length_is_allowed_for():
    baseline, candidate = (play("slot", 2_000_000, seed) for seed in (1, 2))
    spins = [session.spins for session in compare(baseline, candidate).sessions]
    assert 300 < np.mean(spins) < 700


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        ({"session_spins": (1, 50)}, {"session_spins": (48, 200)}),
        ({"session_spins": 32}, {"session_spins": 35}),
        ({"spins": 10_000}, {}),
        ({"spins": 10_000, "seed": 1}, {}),
        ({}, {"staking": "chase"}),
        (
            {"stakes": (1, 5, 5, 5, 5), "fault": "lowest-stake=-0.5"},
            {"stakes": (1, 1, 1, 1, 5), "fault": "lowest-stake=-0.5"},
        ),
        ({"loss_limit": 10}, {"loss_limit": 10}),
    ],
)
def test_harmless_differences_raise_no_alarm(baseline, candidate):
    def run(trial, setup):
        setup = {"spins": 50_000, "session_spins": (1, 60)} | setup
        return play("slot", seed=2 * trial + setup.pop("seed"), **setup)

    pairs = ((run(t, {"seed": 0} | baseline), run(t, {"seed": 1} | candidate)) for t in range(20))
    p_values = np.array([compare(*pair).p_value for pair in pairs])
    assert np.sum(p_values < 0.1) <= 4
    assert p_values.min() > 1e-3


def test_sessions_are_compared_within_their_by_value():
    def run(seed, wild_share):
        random = np.random.default_rng(seed)
        wild = np.repeat(random.random(3000) < wild_share, 50)
        block = block_of(
            (random.random(len(wild)) < np.where(wild, 0.9, 0.3)) * 2.0 - 1, [50] * 3000
        )
        return replace(block, by=pa.array(np.where(wild, "wild", "plain")).dictionary_encode())

    runs = run(1, 0.005), run(2, 0.05)
    assert compare(*runs).p_value > 0.01
    assert compare(*(replace(block, by=None) for block in runs)).p_value < 1e-6


@pytest.mark.parametrize(
    ("setup", "assumed"),
    [({"stakes": (1, 2)}, False), ({"staking": "spin"}, True), ({"layout": "thesis"}, True)],
)
def test_it_says_when_sessions_cannot_be_matched_by_their_bets(setup, assumed):
    runs = (slot(seed, sessions=200, **setup) for seed in (1, 2))
    assert compare(*runs, layout=setup.get("layout", "rounds")).assumes_same_bets is assumed


def test_sessions_of_other_lengths_are_listed_but_not_counted():
    extremes = compare(slot(1, length=20), with_steps(slot(2), 6, 0, [-1] * 100))
    assert extremes.p_value is None
    assert "cannot be compared" in extremes.message
    assert extremes.sessions[0].session == "7"


def test_sessions_beyond_the_sample_are_listed_and_counted():
    extremes = compare(slot(1), slot(2, "stuck-reel=0.012"), sample_steps=30_000)
    bugged = {str(session) for session in bugged_sessions(2000, 2, 0.012)}
    assert {session.session for session in extremes.sessions} <= bugged
    assert extremes.p_value < 1e-3
    assert compare(slot(1), slot(2), sample_steps=30_000).p_value > 0.05


def test_a_game_with_one_result_has_nothing_extreme():
    block = block_of(np.zeros(1000), [10] * 100)
    extremes = compare(block, block)
    assert extremes.p_value == 1
    assert all(not s.extreme and s.baseline_rate == 1 for s in extremes.sessions)


def test_curves_are_balances():
    baseline, candidate = slot(1), slot(2)
    extremes = compare(baseline, candidate)
    oddest, usual = extremes.sessions[0], extremes.baseline_range
    balances = candidate.net.reshape(-1, 200)[int(oddest.session) - 1].cumsum()
    assert (oddest.curve_spins[0], oddest.curve_spins[-1]) == (0, 200)
    assert oddest.curve_balance[1:] == pytest.approx(balances[np.array(oddest.curve_spins[1:]) - 1])
    ends = candidate.net.reshape(-1, 200).sum(axis=1)
    assert usual.spins[-1] == 200
    assert np.mean((ends >= usual.low[-1]) & (ends <= usual.high[-1])) == pytest.approx(
        0.98, abs=0.02
    )
    assert 0 < extremes.volume[0] < extremes.volume[-1] <= 1


def test_too_few_sessions_give_nothing():
    assert compare(slot(1, sessions=39), slot(2)) is None


def test_verify_gates_on_30_bugged_sessions(client):
    runs = slot(1, None, 10_000, 50), slot(2, "stuck-reel=0.003", 10_000, 50)
    result = gia_dist.verify(*map(frame_of, runs), client=client, trees=10)
    check = next(check for check in result.checks if check.name == "extremes")
    assert (result.verdict, check.gates) == ("changed", True)
    assert check.p_value < 1e-4
    assert all("high hit rate" in session.extreme for session in result.extremes.sessions)


def test_the_job_refuses_too_few_spins(client):
    frames = (frame_of(slot(seed, sessions=3, length=5)) for seed in (1, 2))
    with pytest.raises(InputError, match="Simulate more spins"):
        gia_dist.outliers(*frames, client=client)


def test_the_job_refuses_weighted_tables(client, shared_data):
    tables = (shared_data / "shapes" / f"weighted_{side}.csv" for side in "ab")
    with pytest.raises(InputError, match="no sessions"):
        gia_dist.outliers(*tables, client=client)


@pytest.mark.parametrize(("session", "prefix"), [(None, "spins "), ("robot", "robot (spins ")])
def test_stretches_are_named_by_their_spins(client, session, prefix):
    candidate = with_steps(slot(2), 500, 9, [0, *[-1] * 70, 0])
    frames = [frame_of(run).assign(session=session).dropna(axis=1) for run in (slot(1), candidate)]
    oddest = gia_dist.outliers(*frames, client=client).extremes.sessions[0]
    assert oddest.session.startswith(prefix)
    assert "no win for 70 spins (spins 100,011 to 100,080" in oddest.message


def test_worker_processes_give_the_same_result(client, tmp_path):
    paths = [tmp_path / "baseline.parquet", tmp_path / "candidate.parquet"]
    for path, run in zip(paths, (slot(1), slot(2, "dry-session=0.01")), strict=True):
        frame_of(run).to_parquet(path, row_group_size=50_000)
    embedded = gia_dist.outliers(*paths, client=client, top=5)
    with Cluster(tmp_path, workers=2) as cluster:
        remote = gia_dist.outliers(*paths, scheduler=cluster.address, top=5, block_spins=70_000)
    assert remote.extremes == embedded.extremes
    assert len(remote.extremes.sessions) == 5
    assert json.loads(json.dumps(remote.to_dict(), allow_nan=False))["extremes"]["p_value"] < 1e-3
