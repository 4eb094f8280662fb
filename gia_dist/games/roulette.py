"""Single-zero roulette. Before each spin, the player spreads the stake over some bets."""

from collections.abc import Collection
from functools import cache

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.streams import States, below
from gia_dist.jit import kernel

POCKETS = 37

RED = (1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36)
BLACK = tuple(number for number in range(1, POCKETS) if number not in RED)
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


def play(states: States, offsets: Integers, bug: float) -> Floats:
    """The highest `bug` numbers never come up."""
    return _play(states, POCKETS - int(bug), _returns())


@cache
def _returns() -> Floats:
    """Stakes won, by spread and pocket. A bet on n numbers returns 36 / n times its chips."""
    chips_won = np.zeros((len(SPREADS), POCKETS))
    for spread, bets in enumerate(SPREADS):
        for chips, numbers in bets:
            chips_won[spread, list(numbers)] += chips * 36 / len(numbers)
    return chips_won / CHIPS


@kernel
def _play(states: States, live_pockets: int, returns: Floats) -> Floats:
    wins = np.empty(len(states))
    for spin in range(len(states)):
        pocket = below(states[spin], 1, POCKETS)
        if pocket >= live_pockets:
            pocket = below(states[spin], 2, live_pockets)
        wins[spin] = returns[below(states[spin], 0, len(returns)), pocket]
    return wins
