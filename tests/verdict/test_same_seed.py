"""Runs that share a seed, and runs that only seem to."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gia_dist.errors import SettingError
from gia_dist.games import play
from tests.blocks import frame_of, verify_blocks
from tests.studies import reordered_pair, verify_frames


def coins(seed, spins=60_000, first=1):
    wins = 2.0 * (np.random.default_rng(seed).random(spins) < 0.48)
    return pd.DataFrame({"round": np.arange(spins) + first, "bet": 1.0, "win": wins})


def verify(baseline, candidate, **settings):
    """Long series leave the classifier nothing to do."""
    return verify_frames(baseline, candidate, length=10**7, **settings)


def flipped(run, rows):
    return run.assign(win=np.where(run.index.isin(rows), 2 - run.win, run.win))


RUN = coins(1)
SESSIONS = frame_of(play("dice", 60_000, 1, session_spins=(1, 400)))


def test_identical_runs_obey_the_margin():
    assert verify(RUN, RUN.copy()).verdict == "unchanged"
    result = verify(RUN, RUN.copy(), max_win=5000)
    assert (result.reason, result.replay.identical) == ("margin_not_met", True)
    assert result.sensitivity.interval == pytest.approx((-0.25, 0.25))
    needed = result.sensitivity.spins_needed
    assert verify(coins(2, needed), coins(2, needed), max_win=5000).verdict == "unchanged"


def test_a_candidate_that_stops_short_is_judged_on_what_it_has():
    result = verify(RUN, RUN[:300].copy())
    assert (result.verdict, result.reason) == ("inconclusive", "candidate_short")
    assert "stops short, with 300 of the baseline's 60,000 spins" in result.message
    enough = verify(RUN, RUN[:20_000].copy())
    assert (enough.verdict, enough.sensitivity.unseen_rate) == ("unchanged", 3 / 20_000)
    assert "stops short" in enough.message
    assert "is short" in verify(RUN, coins(2, 3000)).message


@pytest.mark.parametrize("run", [RUN, SESSIONS], ids=["rounds", "sessions"])
@pytest.mark.parametrize("row", [0, 31_000])
def test_a_missing_row_is_one_missing_row(run, row):
    result = verify(run, run.drop(row), margin="5%")
    assert (result.verdict, result.replay.missing, result.replay.differing) == ("unchanged", 1, 0)
    assert (
        f"is missing from the candidate (round {run.iloc[row, int(run is SESSIONS)]:.0f}"
        in result.message
    )
    assert verify(run, run.drop(row), expect_identical=True).verdict == "changed"
    assert verify(run.drop(row), run, expect_identical=True).verdict == "changed"


def test_rounds_may_be_numbered_from_another_start():
    replay = verify(RUN, flipped(coins(1, first=7001), [40_000]).drop(50)).replay
    assert (replay.differing, replay.missing, replay.first[0].round) == (1, 1, 40_001)


@pytest.mark.parametrize("sample_spins", [None, 5000])
@pytest.mark.parametrize("shared", [150, 3000, 55_000])
def test_runs_that_part_are_never_unchanged_by_default(shared, sample_spins):
    candidate = pd.concat([RUN[:shared], coins(2)[shared:]])
    first = int(np.argmax(RUN.win.to_numpy() != candidate.win.to_numpy())) + 1
    result = verify(RUN, candidate, sample_spins=sample_spins)
    assert (result.reason, result.sensitivity.spins_needed) == ("runs_part", None)
    assert f" round {first}," in result.message or "no later than" in result.message
    assert (
        verify(RUN, candidate, sample_spins=sample_spins, expect_rng_change=True).verdict
        == "unchanged"
    )


@pytest.mark.parametrize("spin", [3, 200])
def test_sessions_that_each_part_are_recognised(spin):
    runs = [play("dice", 300_000, 1, reorder_from=own) for own in (None, spin)]
    assert verify_blocks(*runs, learn=False).reason == "runs_part"


def test_one_stream_that_parts_in_an_early_session_is_recognised():
    sessions = {"session": [f"s-{n // 300}" for n in range(len(RUN))]}
    candidate = pd.concat([RUN[:250], coins(2)[250:]])
    result = verify(RUN.assign(**sessions), candidate.assign(**sessions))
    assert (result.reason, result.replay.first[0].session) == ("runs_part", "s-0")


def test_scattered_differences_get_no_promise():
    rows = [*RUN.index[RUN.win > 0][::4000], *RUN.index[RUN.win == 0][::4400]]
    result = verify(RUN, flipped(RUN, rows))
    assert (result.reason, result.sensitivity.spins_needed) == ("spins_differ", None)
    assert "would settle" not in result.message
    assert verify(RUN, flipped(RUN, rows), expect_identical=True).verdict == "changed"
    assert verify(RUN, flipped(RUN, rows), expect_rng_change=True).verdict == "unchanged"


def test_expect_identical_is_all_or_nothing():
    tiny = RUN[:30]
    assert verify(tiny, tiny.copy(), expect_identical=True, max_win=1e6).verdict == "unchanged"
    assert (
        verify(tiny, tiny.assign(bet=100.0, win=100 * tiny.win), expect_identical=True).verdict
        == "unchanged"
    )
    lost = tiny.index[tiny.win == 0][0]
    for other in (flipped(tiny, [7]), coins(2, 30), tiny.assign(bet=1.0 + (tiny.index == lost))):
        result = verify(tiny, other, expect_identical=True)
        assert (result.verdict, result.p_value) == ("changed", 0)
    assert "share a seed" not in verify(RUN, coins(2), expect_identical=True).message
    with pytest.raises(SettingError, match="not both"):
        verify(tiny, tiny.copy(), expect_identical=True, expect_rng_change=True)


def test_sessions_under_other_ids_are_still_identical():
    renamed = SESSIONS.assign(session="other " + SESSIONS.session)
    assert verify(SESSIONS, renamed, expect_identical=True).verdict == "unchanged"
    renamed.loc[5000, "win"] += 1
    assert verify(SESSIONS, renamed).replay.differing == 1


def test_a_spin_outside_the_sample_is_found_by_its_digest_and_named():
    rows = [25_000, 41_234, 59_000]
    result = verify(RUN, flipped(RUN, rows), sample_spins=1000)
    assert (result.reason, result.replay.compared) == ("spins_differ", len(RUN))
    assert [spin.round - 1 for spin in result.replay.first] == rows


def three_bets(seed):
    side = np.random.default_rng(seed).choice(3, 20_000, p=[0.46, 0.45, 0.09])
    wins = np.array([[1.95, 0, 0], [0, 2, 0], [1, 1, 9]])[side]
    return pd.DataFrame({"round": np.repeat(np.arange(20_000), 3), "bet": 1.0, "win": wins.ravel()})


def scripted_bets(seed):
    chances = np.random.default_rng(0).choice([0.02, 0.5, 0.95], 60_000)
    won = np.random.default_rng(seed).random(60_000) < chances * 0.97
    return pd.DataFrame({"bet": 1.0, "win": (won / chances).round(2)})


def tutorial(seed):
    run = frame_of(play("slot", 60_000, seed, session_spins=100))
    script = np.resize([0, 5, 0, 2, 1, 0, 10, 0.5, 0, 20, 2, 3], 100)
    return run.assign(win=np.where(run.spin <= 12, script[run.spin - 1], run.win))


@pytest.mark.parametrize(
    "make",
    [
        coins,
        three_bets,
        lambda seed: three_bets(seed).drop(columns="round"),
        scripted_bets,
        tutorial,
    ],
)
def test_runs_with_different_seeds_are_never_said_to_share_one(make):
    for seed in (1, 3, 5):
        result = verify(make(seed), make(seed + 1))
        assert (result.replay, result.findings) == (None, [])


def test_the_paired_tests_raise_few_false_alarms():
    p_values = np.array([reordered_pair(seed) for seed in range(30)])
    assert np.sum(p_values < 0.05) <= stats.binom.ppf(0.95, len(p_values), 0.05)
