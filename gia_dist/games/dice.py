"""Poker dice: one throw of five dice, paid by the hand."""

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.streams import States, below
from gia_dist.jit import kernel

DICE = 5

# Stakes won.
FIVE_SIXES = 100.0
FIVE_OF_A_KIND = 50.0
FOUR_OF_A_KIND = 10.0
STRAIGHT = 5.0
FULL_HOUSE = 4.0
THREE_OF_A_KIND = 2.0
TWO_PAIRS = 0.5

# How many of the ten pairs of dice match tells the hand.
_BY_MATCHES = np.zeros(11)
_BY_MATCHES[[2, 3, 4, 6, 10]] = (
    TWO_PAIRS,
    THREE_OF_A_KIND,
    FULL_HOUSE,
    FOUR_OF_A_KIND,
    FIVE_OF_A_KIND,
)


def play(states: States, offsets: Integers, bug: float) -> Floats:
    """The thesis's dice bug is in the stream of wins, not the dice, so `faults` holds it."""
    return _play(states)


@kernel
def _play(states: States) -> Floats:
    wins = np.empty(len(states))
    faces = np.empty(DICE, dtype=np.int64)
    for spin in range(len(states)):
        matches, total = 0, 0
        for die in range(DICE):
            faces[die] = 1 + below(states[spin], die, 6)
            total += faces[die]
            for earlier in range(die):
                matches += faces[earlier] == faces[die]
        wins[spin] = _BY_MATCHES[matches]
        if total == 6 * DICE:
            wins[spin] = FIVE_SIXES
        elif matches == 0 and (total == 15 or total == 20):
            wins[spin] = STRAIGHT
    return wins
