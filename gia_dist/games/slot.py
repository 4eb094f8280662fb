"""A slot with five reels, three rows, ten paylines, wilds and free games."""

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games import reels
from gia_dist.games.configs import SlotConfig
from gia_dist.games.reels import (
    BASE,
    LINE_COUNT,
    REELS,
    ROWS,
    SCATTERS,
    Machine,
    log_feature,
    log_screen,
    pay_lines,
)
from gia_dist.games.streams import States, below, fraction
from gia_dist.jit import kernel

STOPS = len(SlotConfig.strips[0])
BONUSES_NEEDED = 3


def play(
    states: States, offsets: Integers, bug: float, config: SlotConfig, log: Integers | None
) -> Floats:
    """`bug` makes the bonus symbol that much more likely to show, on each reel."""
    slip, machine = bug * ROWS / (STOPS - ROWS), reels.build_machine(config)
    return _play(states, slip, machine, config.free_games, config.free_multiplier, log)


@kernel
def _play(
    states: States,
    slip: float,
    machine: Machine,
    free_games: int,
    multiplier: int,
    log: Integers | None,
) -> Floats:
    wins = np.empty(len(states))
    stops = np.empty(REELS, dtype=np.int64)
    for spin in range(len(states)):
        won, game, games = 0, 0, 1
        while game < games:
            bonuses = 0
            for reel in range(REELS):
                stops[reel] = _stop(states[spin], game * REELS + reel, slip)
                # Each strip starts with its bonus symbol, so stops 0, 1 and 2 show it.
                bonuses += stops[reel] < ROWS
            won += pay_lines(stops, machine) * (multiplier if game else 1)
            if bonuses >= BONUSES_NEEDED:
                games = 1 + free_games
            if log is not None and game == 0:
                log_screen(log, spin, stops, machine)
                log[spin, SCATTERS], log[spin, BASE] = bonuses, won
            game += 1
        wins[spin] = won / LINE_COUNT
        if log is not None:
            log_feature(log, spin, games - 1, multiplier, won - log[spin, BASE])
    return wins


@kernel
def _stop(state: np.uint64, call: int, slip: float) -> int:
    """Where a reel stops. With the chance `slip`, it moves on to show its bonus symbol."""
    stop = below(state, call, STOPS)
    if slip > 0 and stop >= ROWS:
        # The fault's numbers lie far from the game's, which therefore stay as they were.
        chance = fraction(state, call + 2**32)
        if chance < slip:
            return int(chance / slip * ROWS)
    return stop
