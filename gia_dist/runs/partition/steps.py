"""From rows to steps: one net result for each spin, or for each ten in the thesis layout."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, Integers, picked, pooled
from gia_dist.runs.schema.layouts import Scale
from gia_dist.runs.schema.rows import Rows


@dataclass(frozen=True)
class SessionLink:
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


def other_rows(rows: Rows, is_balance: bool, links: Mapping[int, SessionLink]) -> Integers:
    """The rows that are no steps: those at no stake, or after a gap. `links` are by fragment."""
    if not is_balance:
        return np.flatnonzero([] if rows.is_free is None else rows.is_free)
    assert rows.order is not None
    starts = rows.offsets[:-1]
    opens = rows.order[starts] == 1
    for fragment, link in links.items():
        opens[fragment] = rows.order[starts[fragment]] == link.last_time + 1
    if not rows.order_counts.leaps:
        return starts[~opens]
    follows = np.diff(rows.order, prepend=0) == 1
    follows[starts] = opens
    return np.flatnonzero(~follows)


def steps_from(rows: Rows, scale: Scale, links: Mapping[int, SessionLink]) -> Steps:
    amount = _increments(rows, links) if scale.is_balance else rows.amount
    stake, rounds = rows.stake, rows.order if rows.is_numbered else None
    offsets, by = rows.offsets, rows.by
    if len(others := other_rows(rows, scale.is_balance, links)):
        kept = np.delete(np.arange(len(rows)), others)
        offsets = offsets - np.searchsorted(others, offsets)
        amount, stake, rounds, by = picked(kept, amount, stake, rounds, by)
        if stake is not None:
            _add_free_wins(amount, stake, rows, others, offsets)
    late = {offsets[i + 1] - 1: link.late_wins for i, link in links.items() if link.late_wins}
    if late and stake is not None:
        amount = amount.copy()
        amount[list(late)] += list(late.values()) / stake[list(late)]
    if scale.is_gross:
        amount = np.subtract(amount, scale.stake, out=pooled(len(amount), float))
    if scale.stake != 1:
        amount = np.divide(amount, scale.stake, out=pooled(len(amount), float))
    return Steps(offsets, amount, stake, rounds, by)


def _increments(rows: Rows, links: Mapping[int, SessionLink]) -> Floats:
    balance, starts = rows.amount, rows.offsets[:-1]
    increments = pooled(len(balance), float)
    np.subtract(balance[1:], balance[:-1], out=increments[1:])
    increments[starts] = balance[starts]
    for fragment, link in links.items():
        increments[starts[fragment]] -= link.last_balance
    return increments


def _add_free_wins(
    amount: Floats, stake: Floats, rows: Rows, free: Integers, offsets: Integers
) -> None:
    spin = free - np.arange(len(free)) - 1
    has_spin = spin >= offsets[rows.fragment_of(free)]
    np.add.at(amount, spin[has_spin], rows.amount[free[has_spin]] / stake[spin[has_spin]])
