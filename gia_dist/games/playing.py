"""Playing a recipe: the players' plans, the game, the fault, then the players' reactions."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Integers, offsets_of
from gia_dist.errors import SettingError
from gia_dist.games import faults, layouts, players
from gia_dist.games.names import FAULTS
from gia_dist.games.recipe import Recipe
from gia_dist.games.rules import RULES
from gia_dist.games.spins import Spins, numbers_within
from gia_dist.games.streams import STEP, Purpose, States, Streams, spin_states
from gia_dist.parsers import count, parse_option
from gia_dist.runs.block import Block

# Arrays of this many spins stay in the processor's cache.
BATCH_SPINS = 100_000
# Sessions up to this length are played whole, even if their players stop sooner.
SHORT_SESSION = 1000
PILOT_SESSIONS = 32


def play(
    game: str,
    spins: int,
    seed: int = 0,
    fault: str | None = None,
    *,
    layout: str = "rounds",
    **setup: Any,
) -> Block:
    """The run that `simulate` would write, in memory and without Dask."""
    recipe = Recipe.parse(game, parse_option("seed", count(0), seed), layout, fault, setup)
    if recipe.log_outcomes:
        raise SettingError("`play` gives no outcome columns. Call `play_rows` for them.")
    return Block.concat([layouts.block(recipe, batch) for batch in _play_run(recipe, spins)])


def play_rows(
    game: str,
    spins: int,
    seed: int = 0,
    fault: str | None = None,
    *,
    layout: str = "rounds",
    **setup: Any,
) -> pa.Table:
    """The rows that `simulate` would write, as an Arrow table and without Dask."""
    recipe = Recipe.parse(game, parse_option("seed", count(0), seed), layout, fault, setup)
    return pa.concat_tables(layouts.table(recipe, batch) for batch in _play_run(recipe, spins))


def _play_run(recipe: Recipe, spins: int) -> Iterator[Spins]:
    spins = parse_option("spins", count(1), spins)
    return play_batches(recipe, range(1, spins + 1), spins)


def bugged_sessions(sessions: int, seed: int, share: float) -> Integers:
    """Which of a run's sessions a fault of the `sessions` kind strikes, at this size."""
    numbers = np.arange(1, sessions + 1)
    return numbers[faults.mark_bugged(Streams(seed, numbers), share)]


def play_batches(recipe: Recipe, sessions: range, most_spins: int) -> Iterator[Spins]:
    """These sessions, a batch at a time, until they end or have given `most_spins`."""
    size = sessions_for(recipe, min(most_spins, BATCH_SPINS))
    for start in range(0, len(sessions), size):
        some = sessions[start : start + size]
        numbers = np.arange(some.start, some.stop)
        batch = _batch(recipe, numbers, _needed_lengths(recipe, numbers)).first(most_spins)
        yield batch
        most_spins -= len(batch)
        if not most_spins:
            return


def sessions_for(recipe: Recipe, spins: int) -> int:
    """About how many sessions it takes to play this many spins."""
    planned = sum(recipe.session_spins) / 2
    if recipe.players_stop and planned > SHORT_SESSION:
        return math.ceil(spins / max(_pilot_length(recipe), SHORT_SESSION))
    return math.ceil(spins / planned)


@lru_cache
def _pilot_length(recipe: Recipe) -> float:
    total = 0
    for session in range(1, PILOT_SESSIONS + 1):
        total += _needed_lengths(recipe, np.array([session]))[0]
        if total > BATCH_SPINS:
            break
    return total / session


def _needed_lengths(recipe: Recipe, sessions: Integers) -> Integers:
    """The planned lengths. Long sessions that end early are found by playing ever more of them."""
    lengths = players.planned_lengths(recipe, Streams(recipe.seed, sessions))
    reach = SHORT_SESSION
    while recipe.players_stop and (longer := lengths > reach).any():
        tried = _batch(recipe, sessions[longer], np.full(longer.sum(), reach)).lengths
        lengths[longer] = np.where(tried < reach, tried, lengths[longer])
        reach *= 4
    return lengths


def _batch(recipe: Recipe, sessions: Integers, lengths: Integers) -> Spins:
    streams = Streams(recipe.seed, sessions)
    offsets = offsets_of(lengths)
    own_bug = recipe.size if recipe.fault and FAULTS[recipe.fault].game else None
    rules, states = RULES[recipe.game], _states(recipe, streams, offsets)
    log = np.zeros((len(states), len(rules.columns)), np.int64) if recipe.log_outcomes else None
    spins = Spins(
        sessions,
        players.modes(streams),
        offsets,
        players.planned_stakes(recipe, streams, offsets),
        rules.play(states, offsets, float(own_bug or 0), recipe.config, log),
        log,
    )
    spins = faults.with_fault(recipe, streams, spins)
    if recipe.jackpot:
        falls = streams.per_spin(Purpose.JACKPOT, offsets) < 1 / recipe.jackpot_odds
        log = None if log is None else np.column_stack([log, falls])
        spins = replace(spins, win=spins.win + recipe.jackpot * falls, log=log)
    return players.reacting(recipe, spins)


def _states(recipe: Recipe, streams: Streams, offsets: Integers) -> States:
    if recipe.fault == "shared-stream":
        sharing = faults.mark_bugged(streams, recipe.size or 0)
        streams = replace(streams, sessions=np.where(sharing, -1, streams.sessions))
    states = spin_states(streams.keys(Purpose.GAME), offsets)
    if recipe.reorder_from:
        # One more call before every spin moves all later numbers along.
        extra_calls = np.maximum(numbers_within(offsets) - recipe.reorder_from + 1, 0)
        states += extra_calls.astype(np.uint64) * STEP
    return states
