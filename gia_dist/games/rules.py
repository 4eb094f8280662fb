"""The games, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games import blackjack, dice, reels, roulette, slot, volatile
from gia_dist.games.configs import FAIR, GameConfig, LineGame, VolatileConfig
from gia_dist.games.logs import Columns
from gia_dist.games.streams import Purpose, States, Streams, spin_states

SAMPLE_SPINS = 2**18
# Every prize of the table games comes up hundreds of times in this many.
TRIAL_SPINS = 4_000_000


@dataclass(frozen=True)
class Rules:
    """How a game is played, and which of its prizes the faults act on, in stakes."""

    # From each spin's state, the sessions' offsets, the size of the game's own bug and the
    # configuration, to wins. The last argument is None, or zeros to be filled with the log.
    play: Callable[[States, Integers, float, Any, Integers | None], Floats]
    columns: Columns
    common_prize: float
    rare_prize: float
    big_win: float
    cap: float


RULES = {
    "slot": Rules(slot.play, reels.COLUMNS, common_prize=5, rare_prize=25, big_win=20, cap=100),
    "dice": Rules(dice.play, dice.COLUMNS, common_prize=5, rare_prize=100, big_win=10, cap=50),
    "blackjack": Rules(
        blackjack.play, blackjack.COLUMNS, common_prize=2.5, rare_prize=4, big_win=4, cap=3
    ),
    "roulette": Rules(
        roulette.play, roulette.LOGGED, common_prize=3.6, rare_prize=0.9, big_win=5, cap=10
    ),
    "volatile-slot": Rules(
        volatile.play, reels.COLUMNS, common_prize=3, rare_prize=20, big_win=20, cap=2000
    ),
}


@dataclass(frozen=True)
class UsualPlay:
    """A game's usual play, from which faults take the wins that they add."""

    wins: Floats
    odds: float  # Of a win against a loss.
    rtp: float


@cache
def profile(game: str) -> UsualPlay:
    results = _play_sample(game, FAIR[game], SAMPLE_SPINS)
    wins = results[results > 0]
    return UsualPlay(wins, len(wins) / (SAMPLE_SPINS - len(wins)), results.mean())


@lru_cache
def list_prizes(game: str, config: GameConfig) -> Floats:
    """The wins of `TRIAL_SPINS` spins, with a slot's pay table and cap, in rising order."""
    wins = _play_sample(game, config, TRIAL_SPINS)
    declared = [config.cap * 1.0] if isinstance(config, VolatileConfig) else []
    if isinstance(config, LineGame):
        declared += [pay / reels.LINE_COUNT for _, *pays in config.pays for pay in pays if pay]
    return np.union1d(wins[wins > 0], declared)


def _play_sample(game: str, config: GameConfig, spins: int) -> Floats:
    offsets = np.array([0, spins])
    # No run has a session 0.
    keys = Streams(0, np.array([0])).keys(Purpose.GAME)
    return RULES[game].play(spin_states(keys, offsets), offsets, 0.0, config, None)
