"""Simulated spins as the rows of a file, or as the block that reading that file would give."""

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, Integers, offsets_of
from gia_dist.games.logs import DECIMALS, Amount, decode_log
from gia_dist.games.recipe import Recipe
from gia_dist.games.rules import RULES
from gia_dist.games.spins import MODES, Spins, numbers_within
from gia_dist.hashing import mix
from gia_dist.jit import kernel
from gia_dist.runs.block import THESIS_STEP_SPINS, Block

# The thesis notes the balance to the nearest ten.
BALANCE_UNIT = 10


def table(recipe: Recipe, spins: Spins) -> pa.Table:
    if recipe.layout == "thesis":
        offsets, balances = _points(spins)
        rows = pa.table(
            {
                "Gip_id": np.repeat(spins.sessions, np.diff(offsets)),
                "Time": numbers_within(offsets),
                "Win_ratio": balances,
            }
        )
    else:
        offsets = spins.offsets
        rows = pa.table(
            {
                "session": spins.each_spin(spins.sessions),
                "spin": spins.numbers,
                "stake": spins.stake,
                "win": np.round(spins.win * spins.stake, DECIMALS),
                **_decode_outcomes(recipe, spins),
            }
        )
    return rows.append_column("mode", _modes(spins, np.diff(offsets))) if recipe.modes else rows


def block(recipe: Recipe, spins: Spins) -> Block:
    if recipe.layout == "thesis":
        offsets, balances = _points(spins)
        rounds, stake = numbers_within(offsets), None
        net = np.where(rounds == 1, balances, np.diff(balances, prepend=0)).astype(np.float64)
    else:
        offsets, rounds, stake = spins.offsets, spins.numbers, spins.stake
        net = np.round(spins.win - 1, DECIMALS)
    lengths = np.diff(offsets)
    # A session of under ten spins has no point in the thesis layout.
    sessions = spins.sessions[lengths > 0]
    return Block(
        ids=pa.array(sessions).cast(pa.string()),
        codes=sessions.astype(np.uint64),
        keys=mix(sessions.astype(np.uint64)),
        starts=np.zeros(len(sessions), dtype=np.int64),
        offsets=offsets_of(lengths[lengths > 0]),
        net=net,
        stake=stake,
        rounds=rounds,
        by=_modes(spins, lengths) if recipe.modes else None,
    )


def _decode_outcomes(recipe: Recipe, spins: Spins) -> dict[str, pa.Array]:
    if spins.log is None:
        return {}
    jackpot = {"jackpot_win": Amount(1 / recipe.jackpot)} if recipe.jackpot else {}
    return decode_log(spins.log, RULES[recipe.game].columns | jackpot, spins.stake)


def _modes(spins: Spins, lengths: Integers) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(np.repeat(spins.modes.astype(np.int32), lengths), MODES)


def _points(spins: Spins) -> tuple[Integers, Integers]:
    """The sessions' offsets among the points, and the balance at each point."""
    offsets = offsets_of(spins.lengths // THESIS_STEP_SPINS)
    balances = _balances(spins.stake, spins.win, spins.offsets, offsets).round(DECIMALS)
    return offsets, BALANCE_UNIT * np.rint(balances / BALANCE_UNIT).astype(np.int64)


@kernel
def _balances(stake: Floats, win: Floats, offsets: Integers, point_offsets: Integers) -> Floats:
    balances = np.empty(point_offsets[-1])
    for session in range(len(offsets) - 1):
        balance, start = 0.0, offsets[session]
        for point in range(point_offsets[session], point_offsets[session + 1]):
            for spin in range(start, start + THESIS_STEP_SPINS):
                balance += stake[spin] * (win[spin] - 1)
            balances[point] = balance
            start += THESIS_STEP_SPINS
    return balances
