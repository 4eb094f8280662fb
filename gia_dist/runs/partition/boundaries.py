"""What the client learns of a piece: its size, and the sessions at its two ends."""

from dataclasses import dataclass

import numpy as np

from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows

MARKS = 32


@dataclass(frozen=True)
class BoundarySession:
    """A piece's rows of a session that may carry on in the piece before or after."""

    code: int
    steps: int  # Not counting its first row, which may need the row before it to be a step.
    opens_staked: bool  # That row has a stake.
    first: int  # The order of its first and last rows; 0 where the run has none.
    last: int
    lead_amount: float  # Won at no stake before its first spin.
    last_amount: float


@dataclass(frozen=True)
class PieceStatistics:
    rows: int
    steps: int  # At least.
    sessions: int
    longest: int
    first: BoundarySession
    last: BoundarySession
    marks: list[tuple[int, int]]  # The code, and the order or origin, of evenly spaced rows.


def measure_piece(rows: Rows, layout: Layout) -> PieceStatistics:
    marked = np.linspace(0, len(rows) - 1, MARKS + 2).astype(np.int64)[1:-1]
    places = rows.order if rows.order is not None else rows.origin
    codes = rows.codes[rows.fragment_of(marked)].tolist()
    first = _describe(rows, 0, layout)
    others = 0 if rows.is_free is None else int(np.count_nonzero(rows.is_free))
    if layout.scale.is_balance or layout.amount == "balance":
        others += len(rows.codes) + rows.order_counts.leaps * layout.scale.is_balance
    return PieceStatistics(
        rows=len(rows),
        steps=max(len(rows) - others, 0),
        sessions=len(rows.codes),
        longest=int(np.diff(rows.offsets).max()),
        first=first,
        last=_describe(rows, len(rows.codes) - 1, layout) if len(rows.codes) > 1 else first,
        marks=list(
            zip(codes, (marked if places is None else places[marked]).tolist(), strict=True)
        ),
    )


def _describe(rows: Rows, fragment: int, layout: Layout) -> BoundarySession:
    start, stop = rows.offsets[fragment : fragment + 2].tolist()
    steps, lead = stop - start - 1, 0
    if layout.scale.is_balance and rows.order is not None and rows.order_counts.leaps:
        steps = int(np.count_nonzero(np.diff(rows.order[start:stop]) == 1))
    elif rows.is_free is not None:
        free = rows.is_free[start:stop]
        steps -= int(np.count_nonzero(free[1:]))
        lead = len(free) if free.all() else int(free.argmin())
    ends = (0, 0) if rows.order is None else rows.order[[start, stop - 1]].tolist()
    # A balance at no stake is no win.
    lead_amount = (
        0.0 if layout.amount == "balance" else float(rows.amount[start : start + lead].sum())
    )
    return BoundarySession(
        int(rows.codes[fragment]),
        steps,
        not lead,
        ends[0],
        ends[1],
        lead_amount,
        float(rows.amount[stop - 1]),
    )
