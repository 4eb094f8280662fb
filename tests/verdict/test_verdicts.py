"""The verdict on simulated games: a small version of scripts/study_verdict.py."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gia_dist.games import play
from gia_dist.games.names import FAULTS
from tests.blocks import block_of, verify_blocks
from tests.studies import HARMLESS, in_money, unchanged_pair


def direct(baseline, candidate, layout="rounds", **settings):
    return verify_blocks(baseline, candidate, layout, learn=False, **settings)


def made(prizes, chances, seed, sessions=2000, length=250, **columns):
    net = np.random.default_rng(seed).choice(prizes, sessions * length, p=chances) - 1.0
    return block_of(net, [length] * sessions, **columns)


def test_false_alarms_stay_within_alpha():
    p_values = np.array([unchanged_pair(seed, learn=seed % 4 == 0)[-1] for seed in range(120)])
    assert np.sum(p_values < 0.05) <= stats.binom.ppf(0.9, len(p_values), 0.05)


@pytest.mark.parametrize("difference", HARMLESS)
def test_a_harmless_difference_is_no_change(difference):
    setups = [in_money("dice", setup, 10**12) for setup in HARMLESS[difference]]
    sizes = (1_000_000, 2_000_000 if difference == "run sizes" else 1_000_000)
    runs = [play("dice", sizes[side], side, **setups[side]) for side in (0, 1)]
    result = direct(*runs)
    assert result.verdict == "unchanged"
    assert bool(result.notes) == (setups[0] != setups[1])


SESSION_SHARES = {"stuck-reel": "stuck-reel=1%", "dry-session": "dry-session=1%"}


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if not fault.game])
def test_each_fault_is_found_by_its_own_kind_of_check(name):
    setup = {"lowest-stake": {"stakes": (1, 2, 5, 10)}, "turbo-mode": {"modes": True}}.get(name, {})
    baseline = play("slot", 1_500_000, 1, **setup)
    candidate = play("slot", 1_500_000, 2, SESSION_SHARES.get(name, name), **setup)
    result = direct(baseline, candidate, by="mode" if "modes" in setup else None)
    kinds = {"pay-scale": "prizes", "volatility": "prizes"}
    assert result.verdict == "changed"
    assert kinds.get(name, FAULTS[name].kind) in {finding.check for finding in result.findings}
    assert [f.p_value for f in result.findings] == sorted(f.p_value for f in result.findings)
    assert result.p_value == result.findings[0].p_value


def test_a_finding_gives_the_prize_its_odds_and_its_cost():
    prizes = [0, 2, 12]
    before = made(prizes, [0.55, 0.443, 0.007], 1, sessions=4000)
    after = made(prizes, [0.551, 0.443, 0.006], 2, sessions=4000)
    odds = [f"{1 / np.mean(run.net == 11):.0f}" for run in (before, after)]
    cost = 1200 * (np.mean(before.net == 11) - np.mean(after.net == 11))
    sentence = f"wins of 12x fell from 1 in {odds[0]} to 1 in {odds[1]}, costing {cost:.2g} points"
    assert any(f.message.startswith(sentence) for f in direct(before, after).findings)


@pytest.mark.parametrize(("lag", "period"), [(37, 1), (0, 23)])
def test_any_lag_or_period_is_found(lag, period):
    baseline, candidate = (made([0, 3], [0.7, 0.3], seed) for seed in (1, 2))
    net, random = candidate.net.copy(), np.random.default_rng(3)
    steps = np.arange(len(net))
    chosen = (random.random(len(net)) < 0.05) & (steps % 250 % period == 0)
    net[chosen] = candidate.net[steps[chosen] - lag] if lag else 2.0
    messages = [
        finding.message for finding in direct(baseline, replace(candidate, net=net)).findings
    ]
    assert any((f"{lag} spins after" if lag else f"every {period}") in text for text in messages)


def generous_at_high_stakes(seed, high_share, extra=0.0):
    random = np.random.default_rng(seed)
    stake = np.repeat(np.where(random.random(4000) < high_share, 5.0, 1.0), 250)
    won = random.random(len(stake)) < np.where(stake > 1, 0.49, 0.42) + extra
    return block_of(np.where(won, 1.0, -1.0), [250] * 4000, stake)


def test_a_game_that_depends_on_the_stake_is_compared_within_stakes():
    baseline = generous_at_high_stakes(1, 0.2)
    assert direct(baseline, generous_at_high_stakes(2, 0.7)).verdict == "unchanged"
    assert direct(baseline, generous_at_high_stakes(2, 0.7, extra=0.01)).verdict == "changed"


def test_a_stake_that_one_run_lacks_is_not_vouched_for_in_such_a_game():
    result = direct(generous_at_high_stakes(1, 0.0), generous_at_high_stakes(2, 0.5))
    assert result.verdict == "inconclusive"
    assert "lacks" in result.message


def test_a_welcome_bonus_in_both_runs_is_no_change_with_shorter_sessions():
    baseline = play("dice", 1_000_000, 1, "first-spins=1")
    candidate = play("dice", 1_000_000, 2, "first-spins=1", session_spins=(1, 200))
    assert direct(baseline, candidate).verdict == "unchanged"


@pytest.mark.parametrize(
    ("setup", "reason"), [({"stakes": (1, 5)}, "other stakes"), ({"loss_limit": 40}, "stop")]
)
def test_the_thesis_layout_says_what_it_cannot_tell(setup, reason):
    baseline = play("slot", 2_000_000, 1, layout="thesis")
    result = direct(baseline, play("slot", 2_000_000, 2, layout="thesis", **setup), "thesis")
    assert result.verdict == "inconclusive"
    assert reason in result.message


def test_a_gross_change_shows_even_through_hidden_stakes():
    baseline = play("dice", 500_000, 1, layout="thesis", stakes=(20,))
    candidate = play("dice", 500_000, 2, "hit-rate=-0.4", layout="thesis", stakes=(20, 50))
    assert direct(baseline, candidate, "thesis").verdict == "changed"


def test_a_jackpot_in_one_run_is_no_change_and_no_comfort():
    baseline, candidate = (made([0, 2], [0.52, 0.48], seed) for seed in (1, 2))
    assert direct(baseline, candidate).verdict == "unchanged"
    assert direct(baseline, candidate, max_win=100_000).verdict == "inconclusive"
    candidate.net[1234] = 100_000
    assert direct(baseline, candidate).verdict == "inconclusive"


def test_two_impossible_sessions_forbid_unchanged():
    result = direct(play("dice", 1_000_000, 1), play("dice", 1_000_000, 2, "stuck-reel=0.001"))
    assert result.verdict == "inconclusive"
    assert "candidate's sessions win too often" in result.message


def test_wins_in_cents_are_questioned():
    baseline, candidate = (play("slot", 100_000, seed) for seed in (1, 2))
    result = direct(baseline, replace(candidate, net=100 * (candidate.net + 1) - 1))
    assert result.verdict == "inconclusive"
    assert "100 times" in result.message
    assert any("far from 100%" in note for note in result.notes)


def test_the_spins_that_it_asks_for_settle_it():
    needed = direct(play("dice", 20_000, 1), play("dice", 20_000, 2)).sensitivity.spins_needed
    pairs = [(play("dice", needed, seed), play("dice", needed, seed + 50)) for seed in range(6)]
    assert [direct(*pair).verdict for pair in pairs].count("unchanged") >= 4


@pytest.mark.parametrize(("sessions", "rate", "lack"), [(10, 0.5, "units"), (100, 0.001, "wins")])
def test_too_little_is_never_unchanged(sessions, rate, lack):
    runs = [made([0, 1], [1 - rate, rate], seed, sessions) for seed in (1, 2)]
    result = direct(*runs, margin="40%")
    assert result.verdict == "inconclusive"
    assert lack in result.message


def test_an_intended_change_passes_but_not_a_fault_beside_it():
    def cheaper(block):
        return replace(block, net=0.95 * (block.net + 1) - 1)

    baseline = play("dice", 1_000_000, 1)
    rtp = round(0.95 * (1 + play("dice", 20_000_000, 9).net.mean()), 3)
    candidate = cheaper(play("dice", 1_000_000, 2))
    result = direct(baseline, candidate, expect_rtp=rtp)
    assert result.verdict == "unchanged"
    assert "prizes" in {finding.check for finding in result.information}
    assert direct(baseline, candidate, expect_rtp=rtp + 0.03).findings[0].check == "return"
    with_fault = cheaper(play("dice", 1_000_000, 2, "hot-cold"))
    assert direct(baseline, with_fault, expect_rtp=rtp).findings[0].check == "memory"


@pytest.mark.parametrize("game", ["slot", "roulette"])
def test_new_prize_odds_are_not_taken_for_memory(game):
    result = direct(play(game, 2_000_000, 3), play(game, 2_000_000, 5, "thesis"))
    assert {finding.check for finding in result.findings} == {"return", "prizes"}


@pytest.mark.parametrize(
    ("stakes", "verdict"), [([0.1], "inconclusive"), ([0.1, 1], "inconclusive"), ([2], "unchanged")]
)
def test_wins_rounded_to_cents_at_another_stake_are_no_change(stakes, verdict):
    def run(seed, stakes):
        stake = np.repeat(np.resize(stakes, 2000).astype(float), 250)
        block = made([0, 0.25, 2.35], [0.4, 0.22, 0.38], seed, stake=stake)
        return replace(block, net=np.round((block.net + 1) * stake, 2) / stake - 1)

    assert direct(run(1, [1]), run(2, stakes)).verdict == verdict
