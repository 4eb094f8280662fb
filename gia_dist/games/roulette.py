"""Single-zero roulette. Before each spin, the player spreads the stake over some bets."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.configs import RouletteConfig
from gia_dist.games.logs import Columns
from gia_dist.games.streams import States, below
from gia_dist.jit import kernel

POCKETS = 37

NUMBERS = range(1, POCKETS)
RED = RouletteConfig.red
BLACK = tuple(number for number in NUMBERS if number not in RED)
ODD, EVEN = range(1, 37, 2), range(2, 37, 2)
LOW, HIGH = range(1, 19), range(19, 37)
DOZENS = range(1, 13), range(13, 25), range(25, 37)
COLUMNS = range(1, 37, 3), range(2, 37, 3), range(3, 37, 3)

CHIPS = 10

# The spreads that players choose from, with equal chances: chips, and the numbers they cover.
SPREADS: tuple[tuple[tuple[int, Collection[int]], ...], ...] = (
    ((10, RED),),
    ((10, BLACK),),
    ((5, ODD), (5, HIGH)),
    ((5, EVEN), (5, LOW)),
    ((5, DOZENS[1]), (5, DOZENS[2])),
    ((6, DOZENS[0]), (4, COLUMNS[1])),
    ((6, BLACK), (3, COLUMNS[2]), (1, (17,))),
    ((6, RED), (2, range(31, 37)), (2, (0,))),
    ((4, (25, 26, 28, 29)), (4, (13, 14, 15)), (2, (8, 11))),
    ((4, COLUMNS[0]), (3, (7,)), (3, (23,))),
)


# A name for each spread, for the log.
BET_TYPES = (
    "red",
    "black",
    "odd_high",
    "even_low",
    "two_dozens",
    "dozen_column",
    "black_17",
    "red_zero",
    "inside",
    "column_7_23",
)
LOGGED: Columns = {"bet_type": BET_TYPES, "pocket": int, "colour": ("green", "red", "black")}


def play(
    states: States, offsets: Integers, bug: float, config: RouletteConfig, log: Integers | None
) -> Floats:
    """The highest `bug` numbers never come up."""
    slots = POCKETS + config.zeros - 1
    wins = _play(states, slots, POCKETS - int(bug), _returns(config), log)
    if log is not None:
        log[:, 2] = np.array([0, *(1 if n in config.red else 2 for n in NUMBERS)])[log[:, 1]]
    return wins


@lru_cache
def _returns(config: RouletteConfig) -> Floats:
    """Stakes won, by spread and pocket. A bet on n numbers returns 36 / n times its chips."""
    colours = {RED: config.red, BLACK: tuple(n for n in NUMBERS if n not in config.red)}
    chips_won = np.zeros((len(SPREADS), POCKETS))
    for spread, bets in enumerate(SPREADS):
        for chips, numbers in bets:
            returns = config.single_returns if len(numbers) == 1 else 36
            covered = colours.get(tuple(numbers), numbers)
            chips_won[spread, list(covered)] += chips * returns / len(numbers)
    return chips_won / CHIPS


@kernel
def _play(
    states: States, slots: int, live_pockets: int, returns: Floats, log: Integers | None
) -> Floats:
    wins = np.empty(len(states))
    for spin in range(len(states)):
        pocket = below(states[spin], 1, slots)
        if pocket >= live_pockets:
            pocket = 0 if pocket >= POCKETS else below(states[spin], 2, live_pockets)
        spread = below(states[spin], 0, len(returns))
        wins[spin] = returns[spread, pocket]
        if log is not None:
            log[spin, 0], log[spin, 1] = spread, pocket
    return wins
