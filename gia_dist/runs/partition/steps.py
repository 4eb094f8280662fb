"""From rows to steps: one net result for each spin, or for each ten in the thesis layout."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, Integers, allocate, take_rows
from gia_dist.runs.logged import LoggedColumns
from gia_dist.runs.schema.balances import difference_balances
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows


@dataclass(frozen=True)
class Carry:
    """What a piece must know of the pieces around it."""

    continues: bool = False  # Its first session is the last one of the piece before,
    steps_before: int = 0
    last_order: int = 0  # whose last row had this order and amount.
    last_amount: float = 0.0
    is_continued: bool = False  # Its last session goes on in the next piece,
    late_wins: float = 0.0  # where its last spin wins this much more, at no stake.


@dataclass(frozen=True)
class Steps:
    offsets: Integers  # By fragment. A fragment may have no steps.
    net: Floats
    stake: Floats | None
    order: Integers | None
    by: pa.DictionaryArray | None
    draws: Integers | None
    logged: LoggedColumns | None
    counts: Counter[str]  # For `confirm_steps`.


def make_steps(rows: Rows, layout: Layout, carry: Carry) -> Steps:
    scale, counts = layout.scale, Counter[str]()
    if layout.amount == "balance":
        rows, counts = difference_balances(
            rows, layout, {0: carry.last_amount} if carry.continues else {}
        )
    amount = _increments(rows, carry) if scale.is_balance else rows.amount
    offsets, stake, order, by, draws = rows.offsets, rows.stake, rows.order, rows.by, rows.draws
    logged = rows.logged
    if len(others := _other_rows(rows, scale.is_balance, carry)):
        kept = np.delete(np.arange(len(rows)), others)
        offsets = offsets - np.searchsorted(others, offsets)
        columns = take_rows(kept, amount, stake, order, by, draws, logged)
        amount, stake, order, by, draws, logged = columns
        spin, fragment = others - np.arange(len(others)) - 1, rows.fragment_of(others)
        has_spin = spin >= offsets[fragment]
        is_carried = (fragment == 0) & (carry.steps_before > 0)
        counts["stranded"] += int(np.count_nonzero(~has_spin & ~is_carried))
        if stake is not None:
            np.add.at(amount, spin[has_spin], rows.amount[others[has_spin]] / stake[spin[has_spin]])
    if carry.late_wins and stake is not None:
        amount = amount.copy()
        amount[-1] += carry.late_wins / stake[-1]
    if scale.is_gross:
        amount = np.subtract(amount, scale.stake, out=allocate(len(amount), float))
    if scale.stake != 1:
        amount = np.divide(amount, scale.stake, out=allocate(len(amount), float))
    counts.update({"all rows": len(rows), "steps": len(amount)})
    return Steps(offsets, amount, stake, order, by, draws, logged, counts)


def _other_rows(rows: Rows, is_balance: bool, carry: Carry) -> Integers:
    """The rows that are no steps: those at no stake, or after a gap."""
    if not is_balance:
        return np.flatnonzero([] if rows.is_free is None else rows.is_free)
    assert rows.order is not None
    starts = rows.offsets[:-1]
    opens = rows.order[starts] == 1
    opens[0] = rows.order[0] == carry.last_order + 1
    if not rows.order_counts.leaps:
        return starts[~opens]
    follows = np.diff(rows.order, prepend=0) == 1
    follows[starts] = opens
    return np.flatnonzero(~follows)


def _increments(rows: Rows, carry: Carry) -> Floats:
    balance, starts = rows.amount, rows.offsets[:-1]
    increments = allocate(len(balance), float)
    np.subtract(balance[1:], balance[:-1], out=increments[1:])
    increments[starts] = balance[starts]
    increments[0] -= carry.last_amount
    return increments
