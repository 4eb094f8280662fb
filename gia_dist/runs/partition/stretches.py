"""Cutting sessions into units, by one rule that depends on the run and never on its pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gia_dist.arrays import Integers, allocate
from gia_dist.hashing import GOLDEN, mix
from gia_dist.jit import kernel, read_only
from gia_dist.runs.block import BY_UNIT, Block
from gia_dist.runs.partition.draws import measure_dependence
from gia_dist.runs.partition.steps import Carry, Steps, make_steps
from gia_dist.runs.run import DrawDependence
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows

# The rule is chosen on so many of the run's first rows.
HEAD_ROWS = 2_000_000
ENOUGH_SESSIONS = 20
LONGEST_SESSION = 100_000
# Stretches begin short, so that a small run has many, and double after so many.
SHORTEST_STRETCH, LONGEST_STRETCH_SPINS, STRETCHES_A_LENGTH = 25, 5000, 128
DENSE_ROUNDS = 1000


@dataclass(frozen=True)
class Cutting:
    # What stretches are ranges of. By `round`, a missing row moves no other. By `draw`, each
    # step is a unit, since the ids of the draws have no order.
    by: Literal["position", "round", "draw"]
    longest: int  # Steps or rounds in a stretch.
    kept_whole: int = 0  # A session's first so many steps are one unit.
    first_round: int = 0
    clusters: bool = False  # All sessions' stretches of one range are one cluster.
    draws: DrawDependence | None = None


def choose_cutting(head: Rows, layout: Layout, is_whole_run: bool) -> Cutting:
    longest = LONGEST_STRETCH_SPINS // layout.step_spins
    if "session" not in layout.columns:
        first = head.order[:DENSE_ROUNDS] if head.is_numbered and head.order is not None else None
        if first is not None and first[-1] - first[0] < 2 * len(first):
            return Cutting("round", longest, first_round=int(first[0]))
        return Cutting("position", longest)
    steps = make_steps(head, layout, Carry())
    draws = measure_dependence(steps, layout.step_spins == 1 and layout.scale.in_stakes)
    if draws and draws.are_shared:
        if steps.draws is not None or not head.is_numbered or steps.order is None:
            return Cutting("draw", longest, clusters=True, draws=draws)
        longest = int(np.clip(LONGEST_SESSION / draws.rows_a_draw, SHORTEST_STRETCH, longest))
        return Cutting("round", longest, 0, int(steps.order.min()), True, draws)
    sessions = np.count_nonzero(np.diff(steps.offsets))
    if sessions >= ENOUGH_SESSIONS:
        return Cutting("position", longest, LONGEST_SESSION, draws=draws)
    # Where one session fills the head, others may yet turn out to have sat at its table.
    return Cutting("position", longest, clusters=sessions == 1 and not is_whole_run, draws=draws)


def cut(rows: Rows, steps: Steps, cutting: Cutting, carry: Carry) -> Block:
    """The rows as units, of which the first and the last may lack steps that other pieces have."""
    lengths, before = np.diff(steps.offsets), np.zeros(len(rows.codes), np.int64)
    before[0] = carry.steps_before
    rounds = steps.order if rows.is_numbered else None
    columns: dict[str, Any] = {
        "net": steps.net,
        "stake": steps.stake,
        "rounds": rounds,
        "by": steps.by,
        "logged": steps.logged,
    }
    if lengths.all() and (before + lengths).max() <= cutting.kept_whole:
        keys = mix(rows.codes)
        return Block(
            ids=rows.ids,
            codes=rows.codes,
            keys=keys,
            starts=before,
            offsets=steps.offsets,
            **columns,
        )
    if cutting.by == "draw":
        firsts = np.arange(len(steps.net))
    else:
        firsts, numbers = allocate(len(steps.net), np.int64), allocate(len(steps.net), np.int64)
        places = rounds if cutting.by == "round" and rounds is not None else np.empty(0, np.int64)
        sizes = cutting.first_round, cutting.kept_whole, cutting.longest
        found = _find_stretches(
            read_only(steps.offsets), before, read_only(places), *sizes, firsts, numbers
        )
        firsts, numbers = firsts[:found], numbers[:found]
    fragments = np.searchsorted(steps.offsets, firsts, "right") - 1
    starts = before[fragments] + firsts - steps.offsets[fragments]
    ranges = (
        numbers if cutting.by != "draw" else steps.order if steps.draws is None else steps.draws
    )
    assert ranges is not None
    return Block(
        ids=rows.ids.take(fragments),
        codes=rows.codes[fragments],
        keys=_unit_keys(rows.codes[fragments], starts if cutting.by == "draw" else numbers),
        starts=starts,
        offsets=np.append(firsts, len(steps.net)),
        clusters=mix(ranges.view(np.uint64) + GOLDEN) if cutting.clusters else None,
        **columns,
    )


def join_units(blocks: Sequence[Block]) -> Block:
    """The blocks end to end, with each run of units that have one key made one."""
    block = Block.concat(blocks)
    firsts = np.flatnonzero(np.append(True, block.keys[1:] != block.keys[:-1]))
    if len(firsts) == len(block):
        return block
    columns = {
        name: own.take(firsts) for name in BY_UNIT if (own := getattr(block, name)) is not None
    }
    return replace(block, offsets=np.append(block.offsets[firsts], block.offsets[-1]), **columns)


def _unit_keys(codes: Codes, numbers: Integers) -> Codes:
    keys = mix(codes)
    later = np.flatnonzero(numbers)
    keys[later] = mix(mix(~codes[later]) + numbers[later].view(np.uint64))
    return keys


@kernel
def _find_stretches(
    offsets: Integers,
    before: Integers,
    rounds: Integers,
    first_round: int,
    kept_whole: int,
    longest: int,
    firsts: Integers,
    numbers: Integers,
) -> int:
    """The first step of each stretch, and its number. With no rounds, they go by position."""
    found = 0
    for fragment in range(len(before)):
        step, stop = offsets[fragment], offsets[fragment + 1]
        while step < stop:
            place = (
                rounds[step] - first_round
                if len(rounds)
                else before[fragment] + step - offsets[fragment]
            )
            number, base, length = 0, 0, SHORTEST_STRETCH
            if kept_whole:
                number, base, length = (
                    (0, 0, kept_whole) if place < kept_whole else (1, kept_whole, longest)
                )
            while length < longest and place >= base + STRETCHES_A_LENGTH * length:
                number, base = number + STRETCHES_A_LENGTH, base + STRETCHES_A_LENGTH * length
                length = min(2 * length, longest)
            further = (place - base) // length
            firsts[found], numbers[found] = step, number + further
            found += 1
            end = base + (further + 1) * length
            if len(rounds):
                while step < stop and rounds[step] - first_round < end:
                    step += 1
            else:
                step += end - place
    return found
