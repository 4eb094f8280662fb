"""Whether true PAR sheets and tables pass, wrong ones are found, and the advised spins work.

python -m scripts.study_par [true] [wrong] [rounding] [advice] [--scale 1]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from gia_dist.games import play
from gia_dist.games.config_faults import CONFIG_FAULTS
from scripts.measuring import print_table
from tests import par_sheets as sheets
from tests.par_sheets import VOLATILE, log_spins, summarize
from tests.studies import verify_blocks, verify_frames

LEVELS = (0.01, 0.05, 0.2)
LEVEL_HEADS = [f"p < {level}" for level in LEVELS]


def count_alarms(name, trials, judge):
    p_values = np.array([judge(seed).p_value for seed in range(trials)])
    return [name, trials, *(np.count_nonzero(p_values < level) for level in LEVELS)]


def draw_long_reels(spins, seed):
    random = np.random.default_rng(seed)
    stops = {f"stop{reel}": random.integers(700, size=spins) for reel in (1, 2, 3)}
    return pd.DataFrame({"bet": 1, "win": 2 * random.integers(2, size=spins), **stops})


def study_true(scale):
    volatile = sheets.make_volatile_sheet()
    uncapped = {key: value for key, value in volatile.items() if key != "max_win"}
    players = {"staking": "chase", "loss_limit": 200}
    cases = [
        ("volatile slot, 5,000 spins", 300, volatile, partial(log_spins, VOLATILE, 5000)),
        ("the same, no max_win", 300, uncapped, partial(log_spins, VOLATILE, 5000)),
        ("volatile slot, 100,000", 200, volatile, partial(log_spins, VOLATILE, 100_000)),
        ("the same, no max_win", 200, uncapped, partial(log_spins, VOLATILE, 100_000)),
        (
            "the same, chasing losses",
            200,
            volatile,
            partial(log_spins, VOLATILE, 100_000, **players),
        ),
        ("700 stops a reel, 20,000", 200, {"uniform": "stop*"}, partial(draw_long_reels, 20_000)),
        ("dice, 20,000", 300, sheets.DICE_SHEET, partial(log_spins, "dice", 20_000)),
        ("one wheel, 3 seats", 200, sheets.ROULETTE_SHEET, partial(sheets.share_draws, 20_000, 3)),
        (
            "one wheel, 40 seats",
            200,
            sheets.ROULETTE_SHEET,
            partial(sheets.share_draws, 20_000, 40),
        ),
    ]
    rows = (
        count_alarms(
            name, int(trials * scale), lambda seed, a=make, b=sheet: summarize(a(seed), par=b)
        )
        for name, trials, sheet, make in cases
    )
    print_table(["true sheet", "runs", *LEVEL_HEADS], rows)


def study_wrong(scale):
    sheet, trials = sheets.make_volatile_sheet(), max(int(2 * scale), 1)

    def measure(name):
        runs = (log_spins(VOLATILE, 1_000_000, seed, name) for seed in range(trials))
        results = [summarize(run, par=sheet) for run in runs]
        found = [own for own in results if own.verdict == "changed"]
        return [name, f"{len(found)} of {trials}", found[0].message if found else ""]

    names = [name for name, fault in CONFIG_FAULTS.items() if fault.game == VOLATILE]
    print_table(["fault, at 1 million spins", "found", "message"], map(measure, names))


def study_rounding(scale):
    table, slot_table = sheets.ROUNDED_TABLE, sheets.make_volatile_table()
    roundings = np.floor, np.rint, np.ceil, lambda won: np.floor(won + 0.5)

    def judge(table, stakes, seed):
        spins = (2000, 20_000, 100_000)[seed % 3]
        run = sheets.pay_in_cents(spins, seed, stakes, roundings[seed % 4], table)
        return verify_frames(table, run / 100)

    cases = [
        ("7 prizes, one stake", 300, table, [10]),
        ("7 prizes, 4 stakes", 300, table, [10, 25, 64, 160]),
        ("7 prizes, 390 stakes", 200, table, range(10, 400)),
        ("volatile slot, 3 stakes", 100, slot_table, [25, 64, 100]),
    ]
    rows = (count_alarms(name, int(n * scale), partial(judge, *rest)) for name, n, *rest in cases)
    print_table(["true table, rounded wins", "runs", *LEVEL_HEADS], rows)


def play_pair(game, spins, seed, shift):
    fault = f"pay-scale={shift / 0.965}" if shift else None
    return verify_blocks(
        play(game, spins, 2 * seed), play(game, spins, 2 * seed + 1, fault), learn=False
    )


def draw_pair(table, spins, seed, shift):
    """As tables of counts, since playing so many spins would take hours."""
    chances = (table.weight / table.weight.sum()).to_numpy()
    counts = np.random.default_rng(seed).multinomial(spins, chances, 2)
    scales = 1, 1 + shift / (chances @ table.win)
    runs = zip(scales, counts, strict=True)
    return verify_frames(
        *(pd.DataFrame({"multiplier": table.win * by, "count": own}) for by, own in runs)
    )


def study_advice(scale):
    table = sheets.make_volatile_table()
    pairs = {game: partial(play_pair, game) for game in ("dice", "slot")}
    pairs[VOLATILE] = partial(draw_pair, table)

    def measure(game, pilot, trials):
        plans = [
            summarize(
                log_spins(game, pilot, 10**6 + seed)[["session", "stake", "win"]]
                if pilot
                else table
            ).spins_needed
            for seed in range(trials)
        ]
        same = [pairs[game](own.unchanged, seed, 0) for seed, own in enumerate(plans)]
        moved = [pairs[game](own.shifts[0].spins, seed, 0.01) for seed, own in enumerate(plans)]
        p_values = [next(c.p_value for c in own.checks if c.name == "return") for own in moved]
        return [
            game,
            f"{pilot:,} spins" if pilot else "table",
            trials,
            f"{np.median([own.unchanged for own in plans]):,.0f}",
            sum(own.verdict == "unchanged" for own in same),
            f"{np.median([own.shifts[0].spins for own in plans]):,.0f}",
            sum(p_value < 0.01 for p_value in p_values),
        ]

    cases = [("dice", 10_000, 30), ("slot", 100_000, 15)]
    cases += [(VOLATILE, pilot, 100) for pilot in (0, 10_000, 100_000, 1_000_000)]
    heads = ["game", "pilot", "pairs", "advised", "unchanged", "advised for 1 point", "found"]
    print_table(heads, (measure(game, pilot, max(int(n * scale), 1)) for game, pilot, n in cases))


STUDIES = {
    "true": study_true,
    "wrong": study_wrong,
    "rounding": study_rounding,
    "advice": study_advice,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    options = parser.parse_args()
    for name in options.studies:
        STUDIES[name](options.scale)


if __name__ == "__main__":
    main()
