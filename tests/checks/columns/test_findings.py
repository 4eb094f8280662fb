"""Faults in what a game draws: each is found, named in the game's terms, and told of once."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from gia_dist.errors import SettingError
from tests import logged_games
from tests.logged_games import compare, unchanged_busy_pair

SPINS = 60_000


@cache
def play(game, seed, *faults):
    return getattr(logged_games, game)(SPINS, seed, *faults)


def causes(result):
    return [own for own in result.findings if own.follows is None]


@pytest.mark.parametrize(
    ("game", "fault", "column", "words"),
    [
        (
            "slot",
            "short reel",
            "stop5",
            r"stop5 is never 23; in the baseline it was, on 1 spin in 2",
        ),
        ("slot", "linked", "stop4", "stop4 equals stop2 on"),
        ("slot", "sticky", "stop1", "stop1 equals stop1 of the spin before on"),
        ("slot", "strip", "stop3", "where stop3 is 10, symbol is never 'ten'"),
        (
            "slot",
            "typo",
            "base_win",
            "where symbol is 'king' and of_a_kind is 4, base_win paid 30x",
        ),
        ("slot", "trigger", "triggered", "where scatters is 3, triggered is true on 1[45]"),
        ("slot", "lean", "multiplier", "multiplier is above 1 on"),
        ("busy_slot", "meter", "meter", "where meter was .* in the spin before"),
        ("roulette", "no 29", "winningPocket", "winningPocket is never 29"),
        ("roulette", "split", "betType", ".*'split', the game paid 18x and now pays 17x"),
        ("poker", "short deck", "CARDS", "in CARDS, 'Kc' never comes up"),
        ("poker", "flush", "HAND_RANK", ".*'Flush', the game paid 5x and now pays 4x"),
        ("crash", "edge", "crashPoint", "crashPoint is 1 on"),
        ("crash", "cap", "crashPoint", "crashPoint is never above 200"),
        ("dice", "loaded", "dice", r"dice\[2\] is 6 on"),
    ],
)
def test_a_fault_is_the_one_cause(game, fault, column, words):
    result = compare(play(game, 1), play(game, 2, fault))
    [cause] = [own for own in causes(result) if own.check == "outcomes"]
    assert (result.verdict, cause, cause.columns[0]) == ("changed", result.findings[0], column)
    assert re.match(words, result.message)
    assert all(own.columns for own in result.findings)


def test_two_faults_are_two_causes():
    result = compare(play("slot", 1), play("slot", 2, "typo", "trigger"))
    assert [own.columns[0] for own in causes(result)] == ["base_win", "triggered"]


def test_an_edited_strip_is_placed_from_the_stops_and_the_win_alone():
    kept = ["session", "bet", "win", *(f"stop{reel}" for reel in range(1, 6))]
    result = compare(play("slot", 1)[kept], play("slot", 2, "strip")[kept])
    assert result.message.startswith("where stop3 is 10, the win is")


@pytest.mark.parametrize("seed", range(6))
def test_an_unchanged_game_raises_no_alarm(seed):
    _, result = unchanged_busy_pair(seed)
    assert (result.findings, result.reason != "unknown_column") == ([], True)


def test_sessions_are_the_unit():
    def sticky(seed):
        """Each session has a number of its own that comes up on half of its spins."""
        run, random = play("roulette", seed), np.random.default_rng(seed)
        own = random.integers(0, 37, SPINS)[run.session]
        return run.assign(wheel=np.where(random.random(SPINS) < 0.5, own, run.winningPocket))

    assert not compare(sticky(1), sticky(2)).findings


def test_seats_that_share_a_wheel_raise_no_alarm():
    def table(seed):
        random, (number, seat) = np.random.default_rng(seed), np.divmod(np.arange(30_000), 30)
        ball = random.integers(0, 37, 1000)[number]
        win = 36 * (ball == random.integers(0, 37, len(ball)))
        return pd.DataFrame({"round": number, "player": seat, "bet": 1, "win": win, "ball": ball})

    assert not compare(table(1), table(2)).findings


def test_parts_have_their_figures_and_a_move_between_them_is_a_change():
    before, after = play("slot", 1), play("slot", 2)
    moved = after.base_win.where(after.index % 8 == 0, 0)
    result = compare(
        before, after.assign(base_win=after.base_win - moved, free_win=after.free_win + moved)
    )
    assert {own.check for own in result.findings} == {"outcomes"}
    assert result.findings[0].columns[0] in ("base_win", "free_win")
    assert {own.name: (own.rtp, own.hit_rate) for own in result.baseline.parts} == {
        name: pytest.approx((before[name].mean(), (before[name] > 0).mean()))
        for name in ("base_win", "free_win")
    }


def test_a_column_that_lacks_some_of_the_win_is_not_called_its_equal():
    runs = [play("slot", seed) for seed in (1, 2)]
    runs = [run.assign(win=run.base_win + 500 * (run.index % 2000 == 0)) for run in runs]
    uses = {own.name: own for own in compare(*runs).columns}
    assert uses["base_win"].reason == "it has a usual name for an outcome"


class TestUnknownColumns:
    def runs(self):
        runs = play("slot", 1), play("slot", 2, "short reel")
        return [run.rename(columns={"stop5": "walze"}) for run in runs]

    def test_one_that_differs_gives_no_verdict(self):
        result = compare(*self.runs(), margin="40%")
        assert (result.verdict, result.reason) == ("inconclusive", "unknown_column")
        assert re.match("walze is never 23.*--outcome.*--ignore", result.message)

    def test_the_advice_works(self):
        assert compare(*self.runs(), outcome="WAL*").findings[0].columns == ["walze"]
        assert compare(*self.runs(), ignore=["walze"], margin="40%").verdict == "unchanged"

    def test_a_name_that_matches_nothing_is_refused(self):
        with pytest.raises(SettingError, match=r"No logged column matches walse.*walze"):
            compare(*self.runs(), outcome="walse")

    def test_other_bets_are_no_change_in_the_game(self):
        runs = play("roulette", 1), play("roulette", 2, "other bets")
        result = compare(*runs)
        assert (result.reason, "--by" in result.message) == ("unknown_column", True)
        result = compare(*runs, by="betType", margin="20%")
        assert result.verdict == "unchanged"
        paid = runs[0].groupby("betType")[["win", "bet"]].sum()
        rtps = {own.value: own.rtp for own in result.baseline.levels}
        assert rtps == pytest.approx((paid.win / paid.bet).to_dict())

    def test_other_bets_do_not_hide_a_changed_wheel(self):
        result = compare(play("roulette", 1), play("roulette", 2, "other bets", "no 29"))
        assert [own.columns for own in result.findings] == [["winningPocket"]]

    def test_by_does_not_adjust_an_outcome_away(self):
        result = compare(play("slot", 1), play("slot", 2, "trigger"), by="triggered")
        assert result.findings[0].columns[0] == "triggered"


@pytest.mark.parametrize("seed", [1, 2], ids=["one seed", "two seeds"])
class TestIntendedChanges:
    @pytest.mark.parametrize(
        ("fault", "column"),
        [("lean", "multiplier"), ("trigger", "triggered"), ("typo", "base_win")],
    )
    def test_what_follows_is_free(self, seed, fault, column):
        runs = play("slot", 1), play("slot", seed, fault)
        result = compare(*runs, expect_change=column, margin="15%")
        assert result.verdict == "unchanged"
        assert [own.name for own in result.columns if own.expected] == [column]

    def test_the_rest_still_gates(self, seed):
        runs = play("slot", 1), play("slot", seed, "lean", "typo")
        result = compare(*runs, expect_change="mult*", margin="15%")
        assert "base_win paid 30x and now pays 25x" in result.message


class TestSameSeed:
    def test_the_differing_spins_are_described_and_shown(self):
        before, after = play("slot", 1), play("slot", 1, "typo")
        rows = np.flatnonzero(before.win != after.win)
        replay = compare(before, after).replay
        assert replay.message.endswith(f"all {len(rows)} have symbol at 'king' and of_a_kind at 4")
        first = replay.columns.rows[0]
        assert (first.session, first.round) == (str(rows[0] // 100), rows[0] % 100 + 1)
        assert (first.baseline["base_win"], first.candidate["base_win"]) == ("30x", "25x")

    def test_spins_beyond_the_sample_are_shown_too(self, monkeypatch):
        monkeypatch.setattr("gia_dist.profiles.columns.SAMPLE_STEPS", 3000)
        before = play("slot", 1)
        rows = np.flatnonzero((before.stop2 == 7) & (before.base_win > 0))[:5]
        after = before.copy()
        after.loc[rows, ["win", "base_win"]] += 1
        replay = compare(before, after, sample_spins=3000).replay
        assert (replay.differing, len(replay.columns.rows)) == (5, 5)
        assert "; all 5 have " in replay.message
        assert {row.baseline["stop2"] for row in replay.columns.rows} == {"7"}

    def test_the_same_wins_from_other_draws_are_not_identical(self):
        before = play("slot", 1)
        after = before.assign(stop5=before.stop5.where(before.index != 77, before.stop5[77] ^ 1))
        assert compare(before, after).reason == "outcomes_differ"
        assert compare(before, after, expect_identical=True).verdict == "changed"
