"""A slot with five reels, three rows, ten paylines, wilds and free games."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.streams import States, below, fraction
from gia_dist.jit import kernel

WILD, BONUS = "W", "B"

# The first reel has no wild, so its symbol names the line's win.
STRIPS = (
    "BJQAJKCQJ7KQJADQKJCAQJKDQJAKQCJA",
    "BQJKWAJQCJK7QJAQDKJWQAJCKQJDAKQJ",
    "BKJQAWJCQKJ7AQJKDQJAWKQCJQADKJCQ",
    "BAQJKCWQJA7KJQDAKQJCWAJKQDJACKQ7",
    "BCJKQA7JDQKCAJWQKDAJCQ7KAJQDCKAJ",
)
# The row that each payline takes on each reel.
LINES = ("11111", "00000", "22222", "01210", "21012", "00122", "22100", "10001", "12221", "01110")
# Line bets won by three, four and five of a kind from the left. A line bet is a tenth of a stake.
PAYS = {
    "7": (200, 500, 2000),
    "D": (60, 250, 1000),
    "C": (25, 120, 500),
    "A": (10, 60, 150),
    "K": (10, 30, 100),
    "Q": (5, 15, 40),
    "J": (0, 15, 50),
}
# Three bonus symbols anywhere start the free games, which do not start again.
BONUSES_NEEDED = 3
FREE_GAMES = 10
FREE_MULTIPLIER = 3

REELS, ROWS, STOPS = len(STRIPS), 3, len(STRIPS[0])
LINE_COUNT = len(LINES)


class Machine(NamedTuple):
    """The rules as arrays. A set of paylines is a mask, with a bit for each."""

    first_symbols: Integers  # By stop and row.
    starting: Integers  # The lines that start in each row.
    matching: Integers  # By reel, stop and symbol: the lines that show the symbol or a wild.
    line_counts: Integers  # By mask.
    raises: Integers  # By symbol and reel: what matching one more reel adds to a line's win.


def play(states: States, offsets: Integers, bug: float) -> Floats:
    """`bug` makes the bonus symbol that much more likely to show, on each reel."""
    return _play(states, bug * ROWS / (STOPS - ROWS), *machine())


@cache
def machine() -> Machine:
    symbols = [*PAYS, BONUS]
    # Each strip starts with its bonus symbol, so stops 0, 1 and 2 are those that show it.
    windows = [
        [[strip[(stop + row - ROWS + 1) % STOPS] for row in range(ROWS)] for stop in range(STOPS)]
        for strip in STRIPS
    ]

    def lines_through(reel: int, rows: list[int]) -> int:
        return sum(1 << bit for bit, line in enumerate(LINES) if int(line[reel]) in rows)

    def matching(reel: int, window: list[str], symbol: str) -> int:
        return lines_through(reel, [row for row in range(ROWS) if window[row] in (symbol, WILD)])

    return Machine(
        np.array([[symbols.index(shown) for shown in window] for window in windows[0]]),
        np.array([lines_through(0, [row]) for row in range(ROWS)]),
        np.array(
            [
                [[matching(reel, window, symbol) for symbol in symbols] for window in windows[reel]]
                for reel in range(REELS)
            ]
        ),
        np.array([mask.bit_count() for mask in range(1 << LINE_COUNT)]),
        np.diff([(0, 0, 0, *PAYS.get(symbol, (0, 0, 0))) for symbol in symbols]),
    )


@kernel
def _play(
    states: States,
    slip: float,
    first_symbols: Integers,
    starting: Integers,
    matching: Integers,
    line_counts: Integers,
    raises: Integers,
) -> Floats:
    wins = np.empty(len(states))
    stops = np.empty(REELS, dtype=np.int64)
    for spin in range(len(states)):
        won, game, games = 0, 0, 1
        while game < games:
            bonuses = 0
            for reel in range(REELS):
                stops[reel] = _stop(states[spin], game * REELS + reel, slip)
                bonuses += stops[reel] < ROWS
            for row in range(ROWS):
                symbol, lines = first_symbols[stops[0], row], starting[row]
                for reel in range(1, REELS):
                    lines &= matching[reel, stops[reel], symbol]
                    line_bets = line_counts[lines] * raises[symbol, reel]
                    won += line_bets * (FREE_MULTIPLIER if game else 1)
            if bonuses >= BONUSES_NEEDED:
                games = 1 + FREE_GAMES
            game += 1
        wins[spin] = won / LINE_COUNT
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
