"""How hard each of the thesis's bugs is, and whether an unchanged game looks unchanged.

    python -m scripts.study_games [--games slot dice] [--seed 0]

Runs are in the thesis layout, with independent seeds, and series are joined as the thesis does.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from gia_dist import simulate, verify
from gia_dist.games.names import DEFAULT_SPINS, GAMES
from scripts.measuring import print_table

# Extra Trees with sigmoid calibration, in Merchie (2018).
THESIS_AUC = {"slot": 0.719, "dice": 0.691, "blackjack": 0.737, "roulette": 0.535}
LENGTHS = (0, 500, 1000, 2000)


def row(game, folder, spins, seed):
    baseline, unchanged, bugged = runs = [Path(folder, f"{run}.parquet") for run in range(3)]
    for number, (run, fault) in enumerate(zip(runs, (None, None, "thesis"), strict=True)):
        simulate(game, run, spins=spins, fault=fault, layout="thesis", seed=3 * seed + number)
    found = verify(baseline, bugged, series="joined", length=500)
    controls = [verify(baseline, unchanged, series="joined", length=length) for length in LENGTHS]
    return [
        game,
        f"{THESIS_AUC[game]:.3f}",
        f"{found.classifier.auc:.3f}",
        f"{found.classifier.p_value:.0e}",
        found.verdict,
        *(f"{control.classifier.auc:.3f}" for control in controls),
        "/".join(sorted({control.verdict for control in controls})),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--spins", type=int, default=DEFAULT_SPINS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    header = ["game", "thesis AUC", "AUC", "classifier's p", "verdict"]
    header += [*(f"no bug, {length:,}" for length in LENGTHS), "verdict, no bug"]
    with TemporaryDirectory() as folder:
        print_table(
            header, (row(game, folder, options.spins, options.seed) for game in options.games)
        )


if __name__ == "__main__":
    main()
