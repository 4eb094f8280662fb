"""Seeded pairs of runs, which the tests try a few of and scripts/study_verdict.py many."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.games.names import GAMES, LAYOUTS, USUAL_STAKES
from gia_dist.jobs.verify import verify_on
from gia_dist.settings import Settings
from gia_dist.stats import significance
from tests.blocks import block_of, verify_blocks

SIZES = (10_000, 30_000, 100_000, 300_000)
# Each run's set-up, with amounts in the game's usual stake.
HARMLESS: dict[str, tuple[dict, dict]] = {
    "none": ({}, {}),
    "run sizes": ({}, {}),
    "session lengths": ({}, {"session_spins": (1, 200)}),
    "stakes by session": ({"stakes": (1, 2)}, {"stakes": (1, 2, 5, 10)}),
    "stakes raised after a loss": ({}, {"stakes": (1, 2, 4), "staking": "chase"}),
    "loss limit": ({}, {"loss_limit": 30}),
    "loss limit and win target": ({"loss_limit": 100}, {"loss_limit": 20, "win_target": 40}),
    "rare jackpot": ({"jackpot": 100_000}, {"jackpot": 100_000}),
}
# The same pattern in both runs is the game's design.
DESIGNS = (None, None, None, None, "first-spins=1", "pity-timer=6", "hot-cold=0.4")


def in_money(game: str, setup: dict, spins: int) -> dict:
    stake = USUAL_STAKES[game]
    scaled = {key: stake * setup[key] for key in ("loss_limit", "win_target") if key in setup}
    if "stakes" in setup:
        scaled["stakes"] = tuple(stake * level for level in setup["stakes"])
    if "jackpot" in setup:
        scaled["jackpot_odds"] = 2 * spins
    return setup | scaled


def unchanged_pair(seed: int, learn: bool = True) -> tuple[str, str, int, float]:
    random = np.random.default_rng(seed)
    game, layout, difference, spins, design = (
        options[random.integers(len(options))]
        for options in (list(GAMES), LAYOUTS, list(HARMLESS), SIZES, DESIGNS)
    )
    sizes = (spins, spins * (5 if difference == "run sizes" else 1))
    runs = [
        play(game, size, 2 * seed + side, design, layout=layout, **in_money(game, setup, spins))
        for side, (size, setup) in enumerate(zip(sizes, HARMLESS[difference], strict=True))
    ]
    result = verify_blocks(*runs[:: random.choice([1, -1])], layout, learn, seed=seed)
    return difference, layout, spins, result.p_value


# Groups and spins a group for each run, the jackpot's rate, and the spread of a session's level.
SUMS = {
    "20 sessions a side": ((20, 500), (20, 500), 0.0, 0.0),
    "20 sessions against 200": ((20, 500), (200, 500), 0.0, 0.0),
    "100 a side, with jackpots": ((100, 5000), (100, 5000), 1e-5, 0.0),
    "20 against 200, with jackpots": ((20, 5000), (200, 5000), 1e-5, 0.0),
    "30 short against 150 long, with jackpots": ((30, 2000), (150, 8000), 5e-6, 0.0),
    "30 long against 150 short, sessions unalike": ((30, 2000), (150, 50), 0.0, 0.3),
}


def null_sums(case: str, draws: int, seed: int) -> np.ndarray:
    """P-values for the RTP of a slot that has not changed."""
    *runs, jackpot_rate, unalike = SUMS[case]
    random = np.random.default_rng(seed)
    arrays = []
    for groups, length in runs:
        spins = random.integers(1, 2 * length, (draws, groups)).astype(float)
        luck = spins * random.gamma(unalike**-2, unalike**2, spins.shape) if unalike else spins
        won = sum(size * random.poisson(rate * luck) for size, rate in ((2, 0.3), (100, 0.003)))
        arrays += [won + 1e5 * random.poisson(jackpot_rate * spins), spins]
    return significance.unpaired_test(*arrays, alike=runs[0][1] == runs[1][1])


def volatile_table():
    """Prizes of up to 5,000 stakes with a Pareto tail: RTP 96%, and a deviation of 15."""
    prizes = np.unique(np.geomspace(0.5, 5000, 60).round(1))
    chances = prizes**-1.14
    return prizes, 0.96 * chances / (chances @ prizes)


def drawn(prizes, chances, spins, seed, stakes=(1.0,)):
    """Sessions of 200 spins. One seed draws the same numbers for any table."""
    random = np.random.default_rng(seed)
    wins = np.append(prizes[::-1], 0)[
        np.searchsorted(np.cumsum(chances[::-1]), random.random(spins))
    ]
    stake = np.repeat(np.resize(stakes, spins // 200), 200)
    return block_of(np.round(wins * stake, 2) / stake - 1, [200] * (spins // 200), stake)


FALSE_PASSES = ("volatile", "jackpot", "same seed", "same seed, jackpot", "short", "other stakes")


def shifted_pair(group, seed, declares_max_win=False):
    """The verdict on a pair whose RTP differs by the margin, which is set near what it can show."""
    random = np.random.default_rng(seed)
    spins = int(random.choice([20_000, 60_000, 200_000, 600_000]))
    sizes = (spins, spins // int(random.choice([5, 20])) if group == "short" else spins)
    prizes, chances = volatile_table()
    if "jackpot" in group or (group != "volatile" and random.random() < 0.5):
        chances = np.where(prizes <= 30, chances, 0)
    error = np.sqrt(chances @ prizes**2 * (1 / sizes[0] + 1 / sizes[1]))
    margin = min(error * random.uniform(*(0.3, 3) if "same" in group else (2.5, 6)), 0.45)
    if "jackpot" in group:
        # It falls from a tenth of a time to ten times a run, and the candidate has lost it.
        rate = 10 ** random.uniform(-1, 1) / spins
        prizes, chances = np.append(prizes, margin / rate), np.append(chances, rate)
        changed = np.append(prizes[:-1], 0)
    else:
        # The loss is taken from the largest prizes, where it is hardest to see.
        paid = np.cumsum((prizes * chances)[::-1])[::-1]
        top = paid <= paid[paid >= min(margin * random.uniform(1, 3), paid[0])].min()
        changed = prizes * (1 - top * min(margin / paid[top].max(), 1))
    stakes = ((1.0, 2.0), (0.2, 5.0, 10.0)) if group == "other stakes" else ((1.0,), (1.0,))
    runs = [
        drawn(own, chances, sizes[side], 2 * seed + side * ("same" not in group), stakes[side])
        for side, own in enumerate((prizes, changed))
    ]
    declared = {"max_win": prizes[chances > 0].max() + 0.1} if declares_max_win else {}
    # With the option, same-seed runs that differ may pass too, which is the harder test.
    options = {"margin": margin, "expect_rng_change": True, **declared}
    return verify_blocks(*runs[:: random.choice([1, -1])], learn=False, **options).verdict


def follows_advice(game, seed):
    """The verdict on an unchanged game at the size that a small pilot asks for, and that size."""
    random = np.random.default_rng(seed)
    pilot, same_seed = int(random.choice([2000, 10_000, 50_000])), game.endswith("same seed")
    margin = {"volatile": 0.15, "slot": 0.03}.get(game, 0.02 if same_seed else 0.01)

    def verify(spins, first_seed):
        seeds = first_seed, first_seed + (not same_seed)
        if game.startswith("volatile"):
            runs = [drawn(*volatile_table(), -(-spins // 200) * 200, own) for own in seeds]
        else:
            runs = [play(game, spins, own, session_spins=(1, 100)) for own in seeds]
        return verify_blocks(*runs, learn=False, margin=margin)

    needed = verify(pilot, 4 * seed).sensitivity.spins_needed
    # A pilot that met a top prize asks for too much. Playing less can only settle less often.
    return (verify(min(needed, 10_000_000), 4 * seed + 2).verdict, needed) if needed else None


def table_log(seed, seats, rounds, chance=0.48):
    """An even-money table, at which one card settles most of the seats."""
    random = np.random.default_rng(seed)
    cards = random.random((rounds, seats + 1)) < chance
    won = np.where(random.random((rounds, seats)) < 0.65, cards[:, :1], cards[:, 1:])
    number, seat = np.indices(won.shape).reshape(2, -1)
    return pd.DataFrame({"round": number + 1, "player": seat + 1, "bet": 1, "win": 2 * won.ravel()})


def verify_frames(baseline, candidate, **settings):
    return verify_on(InlineEngine(), baseline, candidate, Settings.parse(settings))


def reordered_pair(seed):
    """One game and one seed, but some spins are drawn anew, as when a feature's code is moved."""
    random = np.random.default_rng(seed)
    game, spins = random.choice(list(GAMES)), int(random.choice([20_000, 100_000, 400_000]))
    baseline, other = (play(game, spins, 2 * seed + side, session_spins=200) for side in (0, 1))
    redrawn = random.random(spins) < random.choice([0.0003, 0.003, 0.03, 0.2])
    candidate = replace(baseline, net=np.where(redrawn, other.net, baseline.net))
    if random.random() < 0.3:
        candidate = candidate.between(0, len(candidate) * 2 // 3)
    return verify_blocks(baseline, candidate, learn=False, expect_rng_change=True).p_value


def shared_table_pair(seed):
    random = np.random.default_rng(seed)
    seats, rounds = int(random.choice([2, 3, 7, 20, 50])), int(random.choice([300, 1000, 4000]))
    result = verify_frames(*(table_log(2 * seed + side, seats, rounds) for side in (0, 1)))
    return seats, result.p_value
