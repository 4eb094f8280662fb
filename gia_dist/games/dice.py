"""Poker dice: one throw of five dice, paid by the hand."""

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.configs import DiceConfig
from gia_dist.games.logs import Columns
from gia_dist.games.streams import States, below
from gia_dist.jit import kernel

DICE = 5

HANDS = (
    "nothing",
    "pair",
    "two_pairs",
    "three_of_a_kind",
    "full_house",
    "four_of_a_kind",
    "five_of_a_kind",
    "straight",
    "five_sixes",
)
STRAIGHT, FIVE_SIXES = HANDS.index("straight"), HANDS.index("five_sixes")
COLUMNS: Columns = {**{f"die{die + 1}": int for die in range(DICE)}, "hand": HANDS}

# How many of the ten pairs of dice match tells the hand.
_BY_MATCHES = np.zeros(11, dtype=np.int64)
_BY_MATCHES[[0, 1, 2, 3, 4, 6, 10]] = range(STRAIGHT)


def play(
    states: States, offsets: Integers, bug: float, config: DiceConfig, log: Integers | None
) -> Floats:
    """The thesis's dice bug is in the stream of wins, not the dice, so `faults` holds it."""
    pays = np.array([getattr(config, hand, 0.0) for hand in HANDS])
    # numba compiles the branch for the faulty generator away where this is None.
    values = config.generator_values or None
    return _play(states, pays, DICE * (config.lowest_straight + 2), values, log)


@kernel
def _play(
    states: States, pays: Floats, lowest_total: int, values: int | None, log: Integers | None
) -> Floats:
    wins = np.empty(len(states))
    faces = np.empty(DICE, dtype=np.int64)
    for spin in range(len(states)):
        matches, total = 0, 0
        for die in range(DICE):
            if values is None:
                faces[die] = 1 + below(states[spin], die, 6)
            else:
                faces[die] = 1 + below(states[spin], die, values) % 6
            total += faces[die]
            for earlier in range(die):
                matches += faces[earlier] == faces[die]
        hand = np.uint64(_BY_MATCHES[matches])
        if total == 6 * DICE:
            hand = np.uint64(FIVE_SIXES)
        elif (matches == 0) & ((total == lowest_total) | (total == 20)):
            hand = np.uint64(STRAIGHT)
        wins[spin] = pays[hand]
        if log is not None:
            for die in range(DICE):
                log[spin, die] = faces[die]
            log[spin, DICE] = hand
    return wins
