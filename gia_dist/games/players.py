"""What players decide: how long they play, in which mode, at what stake, and when they stop."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.games.recipe import Recipe
from gia_dist.games.spins import MODES, Spins
from gia_dist.games.streams import Purpose, Streams
from gia_dist.jit import kernel

_MODE_MIX = np.array([MODES.index(mode) for mode in ("normal", *MODES)], dtype=np.int8)


def planned_lengths(recipe: Recipe, streams: Streams) -> Integers:
    fewest, most = recipe.session_spins
    return fewest + (streams.per_session(Purpose.LENGTH) * (most - fewest + 1)).astype(np.int64)


def modes(streams: Streams) -> NDArray[np.int8]:
    return choose(_MODE_MIX, streams.per_session(Purpose.MODE))


def planned_stakes(recipe: Recipe, streams: Streams, offsets: Integers) -> Floats:
    stakes = np.array(recipe.stakes)
    if recipe.staking == "spin":
        return choose(stakes, streams.per_spin(Purpose.STAKE, offsets))
    return np.repeat(choose(stakes, streams.per_session(Purpose.STAKE)), np.diff(offsets))


def choose(choices: NDArray, fractions: Floats) -> NDArray:
    return choices[(fractions * len(choices)).astype(np.int64)]


def reacting(recipe: Recipe, spins: Spins) -> Spins:
    """The spins, once players have changed stakes and stopped by what they won."""
    if recipe.staking == "chase":
        rungs = _losses_before(spins.win, spins.offsets, len(recipe.stakes) - 1)
        spins = replace(spins, stake=np.array(recipe.stakes)[rungs])
    if recipe.players_stop:
        limits = recipe.loss_limit, recipe.win_target
        spins = spins.shorten(_played_until(spins.stake, spins.win, spins.offsets, *limits))
    return spins


@kernel
def _losses_before(win: Floats, offsets: Integers, most: int) -> Integers:
    losses = np.zeros(len(win), dtype=np.int64)
    for session in range(len(offsets) - 1):
        for spin in range(offsets[session] + 1, offsets[session + 1]):
            losses[spin] = min(losses[spin - 1] + 1, most) * (win[spin - 1] < 1)
    return losses


@kernel
def _played_until(
    stake: Floats, win: Floats, offsets: Integers, loss_limit: float, win_target: float
) -> Integers:
    lengths = np.zeros(len(offsets) - 1, dtype=np.int64)
    for session in range(len(lengths)):
        balance = 0.0
        for spin in range(offsets[session], offsets[session + 1]):
            balance += stake[spin] * (win[spin] - 1)
            lengths[session] += 1
            # Tenths are not exact in binary, and a limit that is just reached must count.
            if not -loss_limit < round(balance, 6) < win_target:
                break
    return lengths
