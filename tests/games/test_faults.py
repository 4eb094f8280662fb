"""Each fault does what its help says, measured against the same seed without it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from gia_dist.games import bugged_sessions, play
from gia_dist.games.names import FAULTS, GAMES
from gia_dist.games.rules import RULES

GENERAL = [name for name, fault in FAULTS.items() if fault.game is None]
SEED = 3


@cache
def fair_run(game, spins, **setup):
    return play(game, spins, SEED, **setup)


def pair(fault, spins=500_000, game="dice", **setup):
    """One row a spin, with its `fair` and its bugged `win`."""
    bugged = play(game, spins, SEED, fault, **setup)
    columns = {
        "session": np.repeat(bugged.ids.cast("int64"), bugged.lengths),
        "spin": bugged.rounds,
        "stake": bugged.stake,
        "mode": bugged.by and bugged.by.to_pandas(),
        "fair": fair_run(game, spins, **setup).net + 1,
        "win": bugged.net + 1,
    }
    return pd.DataFrame(columns)


def luck(spins):
    return (spins.win > 0).sum() / (spins.fair > 0).sum() - 1


def assert_luck_only_where(spins, where, expected):
    assert luck(spins[where]) == pytest.approx(expected, rel=0.15)
    assert (spins.win == spins.fair)[~where].all()


def earlier(spins, values, lag=1):
    return values.groupby(spins.session).shift(lag, fill_value=0)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("fault", GENERAL)
def test_a_default_fault_changes_some_spins_and_at_most_two_points_of_rtp(game, fault):
    spins = 600_000
    change = play(game, spins, SEED, fault).net - fair_run(game, spins).net
    assert change.any()
    assert abs(change.mean()) < 0.02 + 3 * change.std() / np.sqrt(spins)


@pytest.mark.parametrize("size", [-0.2, 0.2])
def test_hit_rate_scales_the_rtp_and_keeps_the_prizes(size):
    spins = pair(f"hit-rate={size}")
    assert luck(spins) == pytest.approx(size, abs=0.005)
    assert spins.win.mean() / spins.fair.mean() - 1 == pytest.approx(size, abs=0.01)
    assert set(spins.win) == set(spins.fair)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("pay-scale=-3%", lambda fair: 0.97 * fair),
        ("changed-prize=20%", lambda fair: fair.replace(5, 6)),
        ("missing-prize", lambda fair: fair.replace(100, 0)),
        ("missing-prize=4", lambda fair: fair.replace(4, 0)),
        ("capped-wins=7", lambda fair: fair.clip(upper=7)),
    ],
)
def test_a_change_of_pay_table(fault, expected):
    spins = pair(fault)
    np.testing.assert_allclose(spins.win, expected(spins.fair), atol=1e-9)


def test_volatility_rises_at_equal_rtp():
    spins = pair("volatility=0.5")
    assert spins.win.mean() == pytest.approx(spins.fair.mean(), abs=0.01)
    assert (spins.win**2).mean() / (spins.fair**2).mean() == pytest.approx(1.5, abs=0.15)


def test_one_prize_gets_rarer():
    spins = pair("rarer-prize=0.3")
    assert_luck_only_where(spins, spins.fair == RULES["dice"].common_prize, -0.3)


def test_a_prize_appears():
    spins = pair("new-prize=0.002")
    changed = spins.win[spins.win != spins.fair]
    assert len(changed) == pytest.approx(1000, rel=0.15)
    np.testing.assert_allclose(changed, 77.7)


def test_after_a_win():
    spins = pair("after-win=-0.2")
    assert_luck_only_where(spins, earlier(spins, spins.win) > 0, -0.2)


def test_after_a_big_win():
    spins = pair("after-big-win=0.2")
    recent = np.max([earlier(spins, spins.win, lag) for lag in range(1, 11)], axis=0)
    assert_luck_only_where(spins, recent >= RULES["dice"].big_win, 0.2)


def test_a_pity_timer_ends_losing_streaks_and_nothing_else():
    spins = pair("pity-timer=4")
    lost = [(earlier(spins, spins.win, lag) == 0) & (spins.spin > lag) for lag in range(1, 5)]
    due = np.all(lost, axis=0)
    assert (spins.win[due] > 0).all()
    assert (spins.win == spins.fair)[~due].all()


def test_compensation_pulls_sessions_back():
    spins = pair("compensation=0.2")
    ahead = earlier(spins, (spins.win - 7550 / 7776).groupby(spins.session).cumsum())
    assert luck(spins[ahead > 5]) == pytest.approx(-0.2, abs=0.02)
    assert luck(spins[ahead < -5]) == pytest.approx(0.2, abs=0.02)


def test_hot_and_cold_phases_cancel_out_and_fade():
    spins = pair("hot-cold=0.5")
    change = np.sign(spins.win - spins.fair)
    assert luck(spins) == pytest.approx(0, abs=0.03)
    near, far = (change.autocorr(lag) for lag in (1, 26))
    assert near > 0.2
    assert far / near == pytest.approx((1 - 2 / 50) ** 25, abs=0.05)


def test_the_dice_bug_adds_wins_in_phases_and_leaves_the_stakes():
    spins = pair("hot-phases=0.2")
    assert luck(spins) == pytest.approx(0.2, rel=0.1)
    assert (spins.win > spins.fair).astype(float).autocorr(10) > 0.2
    assert (spins.win >= spins.fair).all()
    assert (spins.stake == 1).all()


def test_first_spins():
    spins = pair("first-spins=0.4")
    assert_luck_only_where(spins, spins.spin <= 10, 0.4)


def test_periodic():
    spins = pair("periodic=-0.4")
    assert_luck_only_where(spins, spins.spin % 50 == 0, -0.4)


def test_drift():
    spins = pair("drift=-0.5")
    for middle in (100, 600):
        nearby = spins[spins.spin.between(middle - 50, middle + 50)]
        assert luck(nearby) == pytest.approx(-0.5 * middle / 1000, abs=0.015)


@pytest.mark.parametrize(
    ("fault", "hit_rate"), [("other-game", 0.71), ("stuck-reel", 0.9), ("dry-session", 0)]
)
def test_a_few_sessions_hit_at_another_rate(fault, hit_rate):
    spins = pair(f"{fault}=0.02")
    struck = spins.session.isin(bugged_sessions(spins.session.max(), SEED, 0.02))
    assert (spins.win[struck] > 0).mean() == pytest.approx(hit_rate, abs=0.02)
    assert (spins.win == spins.fair)[~struck].all()


def test_a_run_has_exactly_its_share_of_bugged_sessions():
    chosen = [bugged_sessions(10_000, seed, 0.001) for seed in range(20)]
    assert {len(sessions) for sessions in chosen} == {10}
    assert len({sessions[0] for sessions in chosen}) > 15


@pytest.mark.parametrize("game", GAMES)
def test_sessions_that_share_a_stream_play_alike(game):
    spins = pair("shared-stream=0.1", 50_000, game)
    struck = spins.session.isin(bugged_sessions(spins.session.max(), SEED, 0.1))
    assert spins.session[struck].nunique() > 5
    assert (spins[struck].groupby("spin").win.nunique() == 1).all()
    assert (spins.win == spins.fair)[~struck].all()


def test_one_stake_level():
    spins = pair("lowest-stake=-0.2", stakes="2,5,20", staking="spin")
    assert_luck_only_where(spins, spins.stake == 2, -0.2)


def test_one_mode():
    spins = pair("turbo-mode=-0.2", modes=True)
    assert_luck_only_where(spins, spins["mode"] == "turbo", -0.2)


@pytest.mark.parametrize("game", ["slot", "dice", "roulette"])
def test_a_thesis_bug_leaves_most_spins_of_the_same_seed_alone(game):
    spins = pair("thesis", 100_000, game)
    assert 0.005 < (spins.win != spins.fair).mean() < 0.15
