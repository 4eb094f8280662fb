"""Seeds, players and set-ups."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from gia_dist.errors import SettingError
from gia_dist.games import play, playing
from gia_dist.games.names import FAULTS, GAMES


def sessions_of(block, values):
    return np.split(values, block.offsets[1:-1])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_short_run_in_small_batches_is_the_start_of_a_long_one(fault, monkeypatch):
    game = FAULTS[fault].game or "blackjack"
    setup = {"stakes": "1,3", "staking": "spin", "loss_limit": 40, "jackpot": 9, "jackpot_odds": 99}
    long = play(game, 30_000, 5, fault, **setup)
    monkeypatch.setattr(playing, "BATCH_SPINS", 1500)
    short = play(game, 12_345, 5, fault, **setup)
    assert np.array_equal(short.net, long.net[:12_345])
    assert np.array_equal(short.stake, long.stake[:12_345])
    assert np.array_equal(short.offsets[:-1], long.offsets[: len(short)])


@pytest.mark.parametrize("game", GAMES)
def test_seeds_sessions_and_spins_are_unrelated(game):
    first, second = (play(game, 200_000, seed, session_spins=100).net for seed in (0, 1))
    for other in (second, np.roll(second, 100), np.roll(first, 100), np.roll(first, 1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 4 / np.sqrt(len(first))


def test_sessions_have_1_to_1000_spins_evenly():
    lengths = play("roulette", 5_000_000).lengths[:-1]
    assert (lengths.min(), lengths.max()) == (1, 1000)
    assert stats.chisquare(np.bincount((lengths - 1) // 50)).pvalue > 1e-3


@pytest.mark.parametrize(("given", "lengths"), [(7, {7}), ("3-5", {3, 4, 5}), ((1, 2), {1, 2})])
def test_other_session_lengths(given, lengths):
    assert set(play("dice", 1000, session_spins=given).lengths[:-1]) == lengths


@pytest.mark.parametrize("staking", ["session", "spin", "chase"])
def test_stakes_never_change_the_outcomes(staking):
    mixed = play("slot", 50_000, staking=staking)
    assert set(mixed.stake) == {1, 2, 5, 10}
    assert np.array_equal(mixed.net, play("slot", 50_000).net)
    steady = all(len(set(stakes)) == 1 for stakes in sessions_of(mixed, mixed.stake))
    assert steady == (staking == "session")


def test_chasing_players_raise_after_a_loss_and_start_again_otherwise():
    run = play("dice", 5000, stakes="1,2,4", staking="chase")
    for stakes, nets in zip(sessions_of(run, run.stake), sessions_of(run, run.net), strict=True):
        following = np.where(nets < 0, np.minimum(2 * stakes, 4), 1)
        assert stakes.tolist() == [1, *following[:-1]]


def test_players_stop_at_the_first_limit_that_they_reach():
    run = play("roulette", 50_000, stakes=2, loss_limit=20, win_target=50, session_spins=100_000)
    assert run.offsets[-1] == 50_000
    for money in sessions_of(run, run.net * run.stake)[:-1]:
        balance = money.cumsum().round(6)
        assert ((balance <= -20) | (balance >= 50)).nonzero()[0].tolist() == [len(money) - 1]


def test_long_sessions_that_end_early_are_the_same_as_if_played_whole(monkeypatch):
    setup = {"fault": "hot-cold", "loss_limit": 60, "session_spins": "1-20000"}
    quick = play("dice", 100_000, **setup)
    monkeypatch.setattr(playing, "SHORT_SESSION", 20_000)
    whole = play("dice", 100_000, **setup)
    assert quick.lengths.max() > 4000
    assert np.array_equal(quick.offsets, whole.offsets)
    assert np.array_equal(quick.net, whole.net)


def test_a_jackpot_comes_on_top_of_the_game():
    extra = play("dice", 400_000, jackpot=5000, jackpot_odds=1000).net - play("dice", 400_000).net
    assert set(extra) == {0, 5000}
    assert np.count_nonzero(extra) == pytest.approx(400, abs=80)


@pytest.mark.parametrize("game", GAMES)
def test_reordered_calls_part_the_streams_for_good_and_keep_the_game(game):
    usual, reordered = play(game, 300_000), play(game, 300_000, reorder_from=20)
    early, late = usual.rounds < 20, usual.rounds > 30
    assert np.array_equal(usual.net[early], reordered.net[early])
    assert abs(np.corrcoef(usual.net[late], reordered.net[late])[0, 1]) < 0.01
    assert stats.ks_2samp(usual.net[late], reordered.net[late]).pvalue > 1e-3


def test_the_thesis_layout_is_the_rounded_balance_at_every_tenth_spin():
    rounds = play("slot", 100_000, staking="spin")
    thesis = play("slot", 100_000, staking="spin", layout="thesis")
    money = sessions_of(rounds, rounds.net * rounds.stake)
    expected = [np.round(each.cumsum()[9::10], -1).tolist() for each in money if len(each) >= 10]
    assert len(expected) < len(rounds)
    assert [each.cumsum().tolist() for each in sessions_of(thesis, thesis.net)] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "slots"}, "Did you mean 'slot'"),
        ({"game": "keno"}, "Choose from slot, dice"),
        ({"spins": 0}, "--spins must be a whole number"),
        ({"layout": "stake"}, "no layout 'stake'"),
        ({"fault": "pity"}, "no fault 'pity'"),
        ({"fault": "no-aces"}, "Only blackjack"),
        ({"fault": "hit-rate=-2"}, "from -100%"),
        ({"fault": "hit-rate=nan"}, "got 'nan'"),
        ({"fault": "hit-rate="}, "got ''"),
        ({"fault": "pity-timer=2.5"}, "whole number"),
        ({"fault": "lowest-stake", "staking": "chase"}, "chosen before play"),
        ({"session_spins": "9-3"}, "MIN-MAX"),
        ({"session_spins": 10**9}, "to 5,000,000"),
        ({"stakes": "1,x"}, "--stakes must be"),
        ({"stakes": []}, "one or more"),
        ({"staking": "wild"}, "one of session"),
        ({"jackpot_odds": 10}, "needs --jackpot"),
        ({"loss_limt": 5}, "Did you mean 'loss_limit'"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(options, message):
    with pytest.raises(SettingError, match=message):
        play(**{"game": "slot", "spins": 10, **options})


def test_the_names_are_light_to_import():
    code = "import sys, gia_dist.games.names; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
