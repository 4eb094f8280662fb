"""A volatile slot: scatters start free spins on richer strips, and a wheel multiplies them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.games.configs import SCATTER, Generator, LineGame, VolatileConfig
from gia_dist.games.reels import (
    BASE,
    LINE_COUNT,
    REELS,
    SCATTERS,
    Machine,
    build_machine,
    list_windows,
    log_feature,
    log_screen,
    pay_lines,
)
from gia_dist.games.streams import States, below, fraction
from gia_dist.hashing import mix_one
from gia_dist.jit import kernel, kernel_with

RETRIGGER_SCATTERS = 3

# These calls of the generator lie far from the reels', so that a fault moves no other number.
WHEEL_CALL, LINK_CALL, STALE_CALL = 2**32, 2**33, 2**34


class ReelSet(NamedTuple):
    machine: Machine
    lengths: Integers
    scatters: Integers  # By reel and stop.


class FeatureRules(NamedTuple):
    """Amounts are in line bets."""

    scatter_pays: Integers
    free_spins: Integers
    retrigger_spins: int
    wheel: Integers  # Each multiplier, as many times as its weight.
    multiplies_base: bool
    cap: int


def play(
    states: States, offsets: Integers, bug: float, config: VolatileConfig, log: Integers | None
) -> Floats:
    """The thesis has no such game, and so no `bug` for it."""
    base, free = (
        build_reels(LineGame(strips, config.pays, config.lines))
        for strips in (config.strips, config.free_strips)
    )
    rules = FeatureRules(
        np.array(config.scatter_pays) * LINE_COUNT,
        np.array(config.free_spins),
        config.retrigger_spins,
        np.repeat(config.multipliers, config.weights),
        config.multiplies_base,
        config.cap * LINE_COUNT,
    )
    return _play(states, offsets, base, free, rules, config.generator, log)


@lru_cache
def build_reels(game: LineGame) -> ReelSet:
    scatters = [[SCATTER in window for window in reel] for reel in list_windows(game.strips)]
    lengths = np.array([len(strip) for strip in game.strips])
    return ReelSet(build_machine(game), lengths, np.array(scatters, dtype=np.int64))


@kernel
def _play(
    states: States,
    offsets: Integers,
    base: ReelSet,
    free: ReelSet,
    rules: FeatureRules,
    generator: Generator,
    log: Integers | None,
) -> Floats:
    wins = np.empty(len(states))
    stops, free_stops = np.zeros(REELS, dtype=np.int64), np.zeros(REELS, dtype=np.int64)
    # Taking an array from a tuple inside the loop would count a reference for every spin.
    machine, lengths, shown = base
    scatter_pays, awards, _, wheel, multiplies_base, cap = rules
    for session in range(len(offsets) - 1):
        for spin in range(offsets[session], offsets[session + 1]):
            state, before = states[spin], stops[0]
            if generator.states:
                state = mix_one(state % np.uint64(generator.states))
            _stop_reels(stops, state, 0, lengths, generator)
            if spin > offsets[session] and _happens(generator.stale, state, STALE_CALL):
                stops[0] = before
            scatters = _count_scatters(stops, shown)
            won = pay_lines(stops, machine) + scatter_pays[scatters]
            spins, feature, multiplier = awards[scatters], 0, 1
            if spins:
                spins, feature = _play_free_spins(free_stops, state, spins, free, rules, generator)
                call = 2 if generator.wheel_linked else WHEEL_CALL
                multiplier = wheel[below(state, call, len(wheel))]
            won = min(won * (multiplier if multiplies_base else 1), cap)
            feature = min(feature * multiplier, cap - won)
            wins[spin] = (won + feature) / LINE_COUNT
            if log is not None:
                log_screen(log, spin, stops, machine)
                log[spin, SCATTERS], log[spin, BASE] = scatters, won
                log_feature(log, spin, spins, multiplier, feature)
    return wins


@kernel
def _play_free_spins(
    stops: Integers,
    state: np.uint64,
    spins: int,
    free: ReelSet,
    rules: FeatureRules,
    generator: Generator,
) -> tuple[int, int]:
    """How many were played, and the line bets that they won. Scatters pay nothing in them."""
    played, won = 0, 0
    while played < spins:
        played += 1
        _stop_reels(stops, state, played * REELS, free.lengths, generator)
        won += pay_lines(stops, free.machine)
        if _count_scatters(stops, free.scatters) >= RETRIGGER_SCATTERS:
            spins += rules.retrigger_spins
    return played, won


@kernel_with(forceinline=True)
def _stop_reels(
    stops: Integers, state: np.uint64, first_call: int, lengths: Integers, generator: Generator
) -> None:
    linked = _happens(generator.linked, state, LINK_CALL + first_call)
    for reel in range(REELS):
        call = first_call + reel - (linked and reel == 3)
        length = lengths[reel] - generator.lost_stops * (reel == REELS - 1)
        if generator.values:
            stops[reel] = below(state, call, generator.values) % length
        else:
            stops[reel] = below(state, call, length)


@kernel
def _happens(chance: float, state: np.uint64, call: int) -> bool:
    return chance > 0 and fraction(state, call) < chance


@kernel_with(forceinline=True)
def _count_scatters(stops: Integers, scatters: Integers) -> int:
    count = 0
    for reel in range(REELS):
        count += scatters[reel, stops[reel]]
    return count
