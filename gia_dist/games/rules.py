"""The games, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games import blackjack, dice, roulette, slot
from gia_dist.games.streams import Purpose, States, Streams, spin_states

SAMPLE_SPINS = 2**18


@dataclass(frozen=True)
class Rules:
    """How a game is played, and which of its prizes the faults act on, in stakes."""

    # From each spin's state, the sessions' offsets and the size of the game's own bug, to wins.
    play: Callable[[States, Integers, float], Floats]
    common_prize: float
    rare_prize: float
    big_win: float
    cap: float


RULES = {
    "slot": Rules(slot.play, common_prize=5, rare_prize=25, big_win=20, cap=100),
    "dice": Rules(dice.play, common_prize=5, rare_prize=100, big_win=10, cap=50),
    "blackjack": Rules(blackjack.play, common_prize=2.5, rare_prize=4, big_win=4, cap=3),
    "roulette": Rules(roulette.play, common_prize=3.6, rare_prize=0.9, big_win=5, cap=10),
}


@dataclass(frozen=True)
class Profile:
    """A game's usual play, from which faults take the wins that they add."""

    wins: Floats
    odds: float  # Of a win against a loss.
    rtp: float


@cache
def profile(game: str) -> Profile:
    offsets = np.array([0, SAMPLE_SPINS])
    # No run has a session 0.
    keys = Streams(0, np.array([0])).keys(Purpose.GAME)
    results = RULES[game].play(spin_states(keys, offsets), offsets, 0.0)
    wins = results[results > 0]
    return Profile(wins, len(wins) / (SAMPLE_SPINS - len(wins)), results.mean())
