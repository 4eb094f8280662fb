"""Paying the lines of a slot with five reels and three rows.

A reel that stops at position n shows the positions n - 2, n - 1 and n of its strip.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.games.configs import SYMBOL_NAMES, WILD, LineGame
from gia_dist.games.logs import Amount, Columns
from gia_dist.jit import kernel_with

REELS, ROWS, LINE_COUNT = 5, 3, 10

# A symbol's code is its place here. All that pay on no line share the code 0.
SYMBOLS = " " + "".join(SYMBOL_NAMES)

# What both slots log, and the places of those after the stops.
COLUMNS: Columns = {
    **{f"stop{reel + 1}": int for reel in range(REELS)},
    "symbol": ("none", *SYMBOL_NAMES.values()),
    "count": int,
    "scatters": int,
    "feature_triggered": bool,
    "free_spins": int,
    "multiplier": int,
    "base_win": Amount(LINE_COUNT),
    "feature_win": Amount(LINE_COUNT),
}
SYMBOL, COUNT, SCATTERS, TRIGGERED, FREE_SPINS, MULTIPLIER, BASE, FEATURE = range(5, len(COLUMNS))


class Machine(NamedTuple):
    """The rules as arrays. A set of paylines is a mask, with a bit for each."""

    first_symbols: Integers  # By stop and row.
    starting: Integers  # The lines that start in each row.
    matching: Integers  # By reel, stop and symbol: the lines that show the symbol or a wild.
    line_counts: Integers  # By mask.
    raises: Integers  # By symbol and reel: what matching one more reel adds to a line's win.


def list_windows(strips: tuple[str, ...]) -> list[list[str]]:
    """What each reel shows at each stop. Short strips go round again, to the longest's length."""
    stops = range(max(map(len, strips)))
    return [
        [(strip * 3)[len(strip) + stop - ROWS + 1 :][:ROWS] for stop in stops] for strip in strips
    ]


@lru_cache
def build_machine(game: LineGame) -> Machine:
    windows = list_windows(game.strips)
    pays = {symbol: amounts for symbol, *amounts in game.pays}

    def lines_through(reel: int, rows: list[int]) -> int:
        return sum(1 << bit for bit, line in enumerate(game.lines) if int(line[reel]) in rows)

    def matching(reel: int, window: str, symbol: str) -> int:
        return lines_through(reel, [row for row in range(ROWS) if window[row] in (symbol, WILD)])

    return Machine(
        np.array([[max(SYMBOLS.find(shown), 0) for shown in window] for window in windows[0]]),
        np.array([lines_through(0, [row]) for row in range(ROWS)]),
        np.array(
            [
                [[matching(reel, window, symbol) for symbol in SYMBOLS] for window in windows[reel]]
                for reel in range(REELS)
            ]
        ),
        np.array([mask.bit_count() for mask in range(1 << LINE_COUNT)]),
        np.diff([(0, 0, 0, *pays.get(symbol, (0, 0, 0))) for symbol in SYMBOLS]),
    )


@kernel_with(forceinline=True)
def pay_lines(stops: Integers, machine: Machine) -> int:
    """The line bets won on all the lines."""
    won = 0
    for row in range(ROWS):
        symbol, lines = machine.first_symbols[stops[0], row], machine.starting[row]
        for reel in range(1, REELS):
            lines &= machine.matching[reel, stops[reel], symbol]
            won += machine.line_counts[lines] * machine.raises[symbol, reel]
    return won


@kernel_with(forceinline=True)
def log_screen(log: Integers, spin: int, stops: Integers, machine: Machine) -> None:
    """Log the stops, and the symbol and count of the line that pays most."""
    for reel in range(REELS):
        log[spin, reel] = stops[reel]
    best = 0
    for row in range(ROWS):
        symbol, lines, pay = machine.first_symbols[stops[0], row], machine.starting[row], 0
        for reel in range(1, REELS):
            lines &= machine.matching[reel, stops[reel], symbol]
            pay += machine.raises[symbol, reel]
            if lines and pay > best:
                best, log[spin, SYMBOL], log[spin, COUNT] = pay, symbol, reel + 1


@kernel_with(forceinline=True)
def log_feature(log: Integers, spin: int, free_spins: int, multiplier: int, won: int) -> None:
    log[spin, TRIGGERED], log[spin, FREE_SPINS] = free_spins > 0, free_spins
    log[spin, MULTIPLIER], log[spin, FEATURE] = multiplier if free_spins else 1, won
