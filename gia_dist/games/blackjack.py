"""Blackjack from a shoe, played with basic strategy.

The dealer peeks for a natural and stands on soft 17. A natural pays 3 to 2. The player may double
on any two cards, also after a split, and may split once; split aces get one card each.
"""

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.configs import BlackjackConfig
from gia_dist.games.logs import Columns
from gia_dist.games.streams import States, below
from gia_dist.jit import kernel

DECKS = 6
PENETRATION = 0.75
ACE = 1

# The player's total is that of the last hand played. Every total over 21 is logged as it is.
COLUMNS: Columns = {
    "player_card1": int,
    "player_card2": int,
    "dealer_card": int,
    "player_total": int,
    "dealer_total": int,
    "doubled": bool,
    "split": bool,
    "result": ("loss", "push", "win", "natural"),
}
PLAYER_TOTAL, DEALER_TOTAL, DOUBLED, SPLIT, RESULT = range(3, len(COLUMNS))
NATURAL = 3

# By the player's total, against the dealer's A, 2, 3 ... 10. H hits and S stands; D doubles or
# else hits, and d doubles or else stands. Lower totals hit, and higher ones stand.
HARD = {
    9: "HHDDDDHHHH",
    10: "HDDDDDDDDH",
    11: "HDDDDDDDDD",
    12: "HHHSSSHHHH",
    13: "HSSSSSHHHH",
    14: "HSSSSSHHHH",
    15: "HSSSSSHHHH",
    16: "HSSSSSHHHH",
}
SOFT = {
    13: "HHHHDDHHHH",
    14: "HHHHDDHHHH",
    15: "HHHDDDHHHH",
    16: "HHHDDDHHHH",
    17: "HHDDDDHHHH",
    18: "HSddddSSHH",
}
# The dealer's cards against which each pair is split.
SPLITS = {
    ACE: range(1, 11),
    2: range(2, 8),
    3: range(2, 8),
    4: (5, 6),
    6: range(2, 7),
    7: range(2, 8),
    8: range(1, 11),
    9: (2, 3, 4, 5, 6, 8, 9),
}

_HIT, _DOUBLE = 1, 2
_MOVE_BITS = {"S": 0, "H": _HIT, "D": _DOUBLE | _HIT, "d": _DOUBLE}


def _moves(chart: dict[int, str]) -> list[list[int]]:
    rows = [chart.get(total, ("H" if total < min(chart) else "S") * 10) for total in range(32)]
    return [[_MOVE_BITS[move] for move in row] for row in rows]


_MOVES = np.array([_moves(HARD), _moves(SOFT)])
_SPLITS = np.array([[up in SPLITS.get(card, ()) for up in range(11)] for card in range(11)])


def play(
    states: States, offsets: Integers, bug: float, config: BlackjackConfig, log: Integers | None
) -> Floats:
    """`bug` is the share of the aces that are missing.

    A win is the opening bet plus the net result, so a lost double wins -1.
    """
    suits = 4 * DECKS
    counts = [round(suits * (1 - bug)), *[suits] * 8, config.ten_ranks * suits]
    cards = np.repeat(np.arange(1, 11), counts)
    return _play(states, offsets, cards, config.natural_pays, config.hits_soft_17, log)


@kernel
def _play(
    states: States,
    offsets: Integers,
    cards: Integers,
    natural_pays: float,
    hits_soft_17: bool,
    log: Integers | None,
) -> Floats:
    wins = np.empty(len(states))
    for session in range(len(offsets) - 1):
        shoe, dealt = cards.copy(), 0
        for spin in range(offsets[session], offsets[session + 1]):
            if dealt >= PENETRATION * len(shoe):
                dealt = 0
            net, dealt = _round(shoe, dealt, states[spin], natural_pays, hits_soft_17, log, spin)
            wins[spin] = 1 + net
    return wins


@kernel
def _round(
    shoe: Integers,
    dealt: int,
    state: np.uint64,
    natural_pays: float,
    hits_soft_17: bool,
    log: Integers | None,
    spin: int,
) -> tuple[float, int]:
    """The player's net result, and how many cards have now left the shoe."""
    first, up = _deal(shoe, dealt, state), _deal(shoe, dealt + 1, state)
    second, hole = _deal(shoe, dealt + 2, state), _deal(shoe, dealt + 3, state)
    dealt += 4
    natural, dealer_natural = _is_natural(first, second), _is_natural(up, hole)
    if log is not None:
        log[spin, 0], log[spin, 1], log[spin, 2] = first, second, up
        log[spin, PLAYER_TOTAL] = _total(first + second, first == ACE or second == ACE)
        log[spin, DEALER_TOTAL] = _total(up + hole, up == ACE or hole == ACE)
        log[spin, RESULT] = int(natural) if dealer_natural else NATURAL
    if natural or dealer_natural:
        return (natural - 1.0 if dealer_natural else natural_pays), dealt

    other_total, other_bet = 22, 0
    split = first == second and _SPLITS[first, up]
    if split:
        second = _deal(shoe, dealt, state)
        other_total, other_bet, dealt = _hand(shoe, dealt + 1, state, first, second, up, split)
        second = _deal(shoe, dealt, state)
        dealt += 1
    total, bet, dealt = _hand(shoe, dealt, state, first, second, up, split)

    points, has_ace = up + hole, up == ACE or hole == ACE
    while min(total, other_total) <= 21 and _total(points, has_ace) < 17 + (
        hits_soft_17 & (points == 7)
    ):
        card = _deal(shoe, dealt, state)
        points, has_ace, dealt = points + card, has_ace or card == ACE, dealt + 1
    dealer = _total(points, has_ace)
    net = bet * _result(total, dealer) + other_bet * _result(other_total, dealer)
    if log is not None:
        log[spin, PLAYER_TOTAL], log[spin, DEALER_TOTAL] = total, dealer
        log[spin, DOUBLED], log[spin, SPLIT] = max(bet, other_bet) == 2, split
        log[spin, RESULT] = 1 + np.sign(net)
    return float(net), dealt


@kernel
def _hand(
    shoe: Integers, dealt: int, state: np.uint64, first: int, second: int, up: int, split: bool
) -> tuple[int, int, int]:
    """Play out two cards: the final total, the bet, and the cards dealt."""
    points, has_ace = first + second, first == ACE or second == ACE
    if split and first == ACE:
        return _total(points, has_ace), 1, dealt
    move = _move(points, has_ace, up)
    bet = 2 if move & _DOUBLE else 1
    while move:
        card = _deal(shoe, dealt, state)
        points, has_ace, dealt = points + card, has_ace or card == ACE, dealt + 1
        move = 0 if bet == 2 else _move(points, has_ace, up) & _HIT
    return _total(points, has_ace), bet, dealt


@kernel
def _deal(shoe: Integers, dealt: int, state: np.uint64) -> int:
    # One step of a Fisher-Yates shuffle, so that only the cards in play are ever shuffled.
    chosen = dealt + below(state, dealt, len(shoe) - dealt)
    shoe[dealt], shoe[chosen] = shoe[chosen], shoe[dealt]
    return shoe[dealt]


@kernel
def _is_natural(first: int, second: int) -> bool:
    return first + second == 11 and first * second == 10


@kernel
def _total(points: int, has_ace: bool) -> int:
    return points + 10 * (has_ace & (points <= 11))


@kernel
def _move(points: int, has_ace: bool, up: int) -> int:
    total = _total(points, has_ace)
    return _MOVES[int(total > points), total, up - 1]


@kernel
def _result(total: int, dealer: int) -> int:
    if total > 21:
        return -1
    return 1 if dealer > 21 else (total > dealer) - (total < dealer)
