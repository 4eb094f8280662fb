"""True PAR sheets and prize tables of the built-in games, for tests and studies."""

import numpy as np
import pandas as pd

from gia_dist.engine import InlineEngine
from gia_dist.games import play_rows
from gia_dist.games.configs import FAIR
from gia_dist.jobs.summary import summarize_on
from gia_dist.settings import SUMMARY, Settings
from tests.games import exact

VOLATILE = "volatile-slot"
DICE_TABLE = pd.DataFrame(
    {"win": [0, 0.5, 2, 4, 5, 10, 50, 100], "weight": [4080, 1800, 1200, 300, 240, 150, 5, 1]}
)
DICE_SHEET = {
    "rtp": "97.094%",
    "hit_rate": "3696/7776",
    "max_win": 100,
    "uniform": ["die*"],
    "chance": {"hand": {"full_house": "300/7776", "straight": "240/7776", "five_sixes": "1/7776"}},
}
ROULETTE_SHEET = {"rtp": "97.297%", "uniform": "pocket", "chance": {"pocket": {"0": "1/37"}}}


def make_volatile_sheet():
    """With so many digits that their rounding excuses nothing."""
    config = FAIR[VOLATILE]
    figures = exact.compute_figures(config)
    rtp, base, trigger = figures["rtp"], figures["base_rtp"], figures["trigger_rate"]
    wheel = zip(config.multipliers[1:], config.weights[1:], strict=True)
    return {
        "rtp": f"{rtp:.4%}",
        "hit_rate": f"{figures['hit_rate']:.4%}",
        "max_win": config.cap,
        "uniform": ["stop*"],
        "rtp_of": {"base_win": f"{base:.4%}", "feature_win": f"{rtp - base:.4%}"},
        "chance": {
            "feature_triggered": {"true": f"1 in {1 / trigger:.3f}"},
            "multiplier": {
                value: f"1 in {sum(config.weights) / weight / trigger:.2f}"
                for value, weight in wheel
            },
        },
    }


def make_volatile_table():
    chances = exact.tabulate_wins(FAIR[VOLATILE])
    weights = np.rint(chances * 1e15).astype(np.int64)
    return pd.DataFrame({"win": np.arange(len(chances)) / 10, "weight": weights})[weights > 0]


def log_spins(game, spins, seed, fault=None, **setup):
    return play_rows(game, spins, seed, fault, log_outcomes=True, **setup).to_pandas()


def summarize(run, **settings):
    return summarize_on(InlineEngine(), run, Settings.parse(settings, SUMMARY))


def share_draws(spins, seats, seed):
    """One wheel, at which some of the seats bet on each round."""
    random = np.random.default_rng(seed)
    rounds, player = np.nonzero(random.random((spins // seats * 2, seats)) < 0.5)
    pocket = random.integers(37, size=rounds.max() + 1)[rounds]
    win = 2.0 * ((pocket > 0) & (pocket % 2 == random.integers(2, size=len(pocket))))
    return pd.DataFrame(
        {"round": rounds + 1, "player": player, "bet": 1, "win": win, "pocket": pocket}
    )


ROUNDED_TABLE = pd.DataFrame(
    {"win": [0, 0.15, 0.25, 0.75, 1.35, 2.5, 12.25], "weight": [480, 100, 100, 80, 80, 130, 30]}
)


def pay_in_cents(spins, seed, stakes, rounding=np.floor, table=ROUNDED_TABLE):
    """`stakes` are in cents, and so are the columns."""
    random = np.random.default_rng(seed)
    bet = random.choice(stakes, spins)
    prizes = random.choice(table.win, spins, p=table.weight / table.weight.sum())
    return pd.DataFrame({"bet": bet, "win": rounding((bet * prizes).round(6)).astype(np.int64)})
