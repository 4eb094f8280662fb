"""From rows to steps: one net result for each spin, or for each ten in the thesis layout."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gia_dist.runs.arrays import picked, pooled
from gia_dist.runs.block import Floats, Integers
from gia_dist.runs.rows import Rows


@dataclass(frozen=True)
class Scale:
    """How a row's amount becomes a net result."""

    is_balance: bool = False
    is_gross: bool = False
    stake: float = 1.0  # In the file's units, where it has no column of stakes.
    in_stakes: bool = True


@dataclass(frozen=True)
class Link:
    """What a fragment must know of the rest of its session."""

    before: int  # Steps in earlier fragments.
    total: int
    late_wins: float  # Won at no stake at the head of later fragments, by this one's last spin.
    last_time: int  # The row before this fragment, in the thesis layout.
    last_balance: float


@dataclass(frozen=True)
class Steps:
    offsets: Integers  # By fragment. A fragment may have no steps.
    net: Floats
    stake: Floats | None
    rounds: Integers | None
    by: pa.DictionaryArray | None


def step_rows(rows: Rows, is_balance: bool, links: Mapping[int, Link]) -> NDArray[np.bool_] | None:
    """Which rows are steps, unless all are. `links` are by fragment."""
    if not is_balance:
        return None if (free := rows.is_free) is None else ~free
    assert rows.order is not None
    starts, ends = rows.offsets[:-1], rows.offsets[1:] - 1
    follows = np.ones(len(rows), np.bool_)
    # Times rise, so the ends of each fragment show whether it has a gap.
    if (rows.order[ends] - rows.order[starts] != ends - starts).any():
        follows[1:] = np.diff(rows.order) == 1
    follows[starts] = rows.order[starts] == 1
    for fragment, link in links.items():
        follows[starts[fragment]] = rows.order[starts[fragment]] == link.last_time + 1
    return None if follows.all() else follows


def steps_from(rows: Rows, scale: Scale, links: Mapping[int, Link]) -> Steps:
    amount = _increments(rows, links) if scale.is_balance else rows.amount
    stake, rounds = rows.stake, rows.order if rows.is_numbered else None
    offsets, by = rows.offsets, rows.by
    if (is_step := step_rows(rows, scale.is_balance, links)) is not None:
        kept = np.flatnonzero(is_step)
        offsets = np.searchsorted(kept, rows.offsets)
        amount, stake, rounds, by = picked(kept, amount, stake, rounds, by)
        if not scale.is_balance:
            _add_free_wins(amount, rows, is_step, offsets)
    if late := {offsets[i + 1] - 1: link.late_wins for i, link in links.items() if link.late_wins}:
        amount = amount.copy()
        amount[list(late)] += list(late.values())
    divisor = scale.stake if stake is None else stake
    if scale.is_gross:
        # Subtracting first gives a gross file and its net twin the same bits.
        amount = np.subtract(amount, divisor, out=pooled(len(amount), float))
        amount /= divisor
    elif stake is not None or scale.stake != 1:
        amount = np.divide(amount, divisor, out=pooled(len(amount), float))
    return Steps(offsets, amount, stake, rounds, by)


def _increments(rows: Rows, links: Mapping[int, Link]) -> Floats:
    balance, starts = rows.amount, rows.offsets[:-1]
    increments = pooled(len(balance), float)
    np.subtract(balance[1:], balance[:-1], out=increments[1:])
    increments[starts] = balance[starts]
    for fragment, link in links.items():
        increments[starts[fragment]] -= link.last_balance
    return increments


def _add_free_wins(
    amount: Floats, rows: Rows, is_step: NDArray[np.bool_], offsets: Integers
) -> None:
    free = np.flatnonzero(~is_step)
    spin = free - np.arange(len(free)) - 1
    has_spin = spin >= offsets[rows.fragment_of(free)]
    np.add.at(amount, spin[has_spin], rows.amount[free[has_spin]])
