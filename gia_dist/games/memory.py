"""Kernels for faults that change a spin's luck, often by what came before it.

Luck is a relative change in the hit rate. Bad luck leaves some wins unpaid, and good luck turns
some losses into ordinary wins, so the prizes keep their proportions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.jit import kernel


class Draws(NamedTuple):
    """Each spin's fair win, and what a fault needs to change it."""

    offsets: Integers
    fair: Floats
    spare: Floats  # The win that good luck would bring.
    chance: Floats  # From [0, 1).
    odds: float  # Of a win against a loss, in the fair game.


@kernel
def _lucky(fair: float, spare: float, chance: float, odds: float, luck: float) -> float:
    if chance < -luck:
        return min(fair, 0.0)
    return spare if chance < luck * odds and fair <= 0 else fair


@kernel
def with_luck(draws: Draws, luck: Floats) -> Floats:
    _, fair, spare, chance, odds = draws
    win = np.empty(len(fair))
    for spin in range(len(fair)):
        win[spin] = _lucky(fair[spin], spare[spin], chance[spin], odds, luck[spin])
    return win


@kernel
def after_wins(draws: Draws, luck: float, least_win: float, reach: int) -> Floats:
    """The luck holds for `reach` spins after each win of `least_win` or more."""
    offsets, fair, spare, chance, odds = draws
    win = fair.copy()
    for session in range(len(offsets) - 1):
        until = -1
        for spin in range(offsets[session], offsets[session + 1]):
            if spin <= until:
                win[spin] = _lucky(fair[spin], spare[spin], chance[spin], odds, luck)
            if win[spin] >= least_win:
                until = spin + reach
    return win


@kernel
def with_pity(draws: Draws, most_losses: int) -> Floats:
    offsets, fair, spare, _, _ = draws
    win = fair.copy()
    for session in range(len(offsets) - 1):
        losses = 0
        for spin in range(offsets[session], offsets[session + 1]):
            if losses == most_losses and fair[spin] <= 0:
                win[spin] = spare[spin]
            losses = (losses + 1) * (win[spin] <= 0)
    return win


@kernel
def compensate(draws: Draws, luck: float, rtp: float) -> Floats:
    """Luck pulls each session's return back towards the RTP."""
    offsets, fair, spare, chance, odds = draws
    win = np.empty(len(fair))
    for session in range(len(offsets) - 1):
        ahead = 0.0
        for spin in range(offsets[session], offsets[session + 1]):
            pull = luck * ((ahead < 0) - (ahead > 0))
            win[spin] = _lucky(fair[spin], spare[spin], chance[spin], odds, pull)
            ahead += win[spin] - rtp
    return win


@kernel
def hot_spins(
    chance: Floats, offsets: Integers, share: float, mean_spins: float
) -> NDArray[np.bool_]:
    """Hot phases start and end at random, so `share` of the spins are hot at any position."""
    ending = 1 / mean_spins
    starting = ending * share / (1 - share)
    hot = np.empty(len(chance), dtype=np.bool_)
    for session in range(len(offsets) - 1):
        hot_next = share
        for spin in range(offsets[session], offsets[session + 1]):
            hot[spin] = chance[spin] < hot_next
            hot_next = 1 - ending if hot[spin] else starting
    return hot
