"""What the client learns of a piece: a few counts, and the sessions at its edges."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.runs.partition.steps import other_rows
from gia_dist.runs.schema.rows import Rows

# A piece with no more sessions than this reports them all, so that they may interleave.
FEW_FRAGMENTS = 8
MARKS = 32


@dataclass(frozen=True)
class Edge:
    """A fragment whose session may carry on in another piece."""

    fragment: int
    code: int
    id: str | None
    steps: int
    first: int  # The order of its first and last rows; 0 where the run has none.
    last: int
    first_step: int | None  # The order of its first step.
    row: int  # The origin of that step, or else of its first row.
    lead_rows: int  # Rows before its first step, and their amounts.
    lead_amount: float
    last_amount: float


@dataclass(frozen=True)
class Survey:
    rows: int
    fragments: int
    edges: list[Edge]
    inner_lengths: Integers  # The numbers of steps that the other fragments have,
    inner_counts: Integers  # and how many have each.
    inner_codes: tuple[int, int] | None  # Their least and greatest code.
    stranded: int  # Their rows at no stake that have no spin before them.
    widest_gap: int  # Between round numbers, where the piece is one fragment.
    marks: list[tuple[int, int]]  # The code, and the order or origin, of evenly spaced rows.


def survey_of(rows: Rows, is_balance: bool) -> Survey:
    lengths = np.diff(rows.offsets)
    others = other_rows(rows, is_balance, {})
    fragments = rows.fragment_of(others)
    np.subtract.at(lengths, fragments, 1)
    # Those that come before their fragment's first step.
    earlier = np.arange(len(others)) - np.searchsorted(fragments, fragments)
    leading = fragments[others - rows.offsets[fragments] == earlier]
    edges = _edge_fragments(rows)
    leads = np.searchsorted(leading, edges, "right") - np.searchsorted(leading, edges)
    counts = np.bincount(lengths)
    np.subtract.at(counts, lengths[edges], 1)
    seen = np.flatnonzero(counts[1:]) + 1
    marked = np.linspace(0, len(rows) - 1, MARKS + 2).astype(np.int64)[1:-1]
    places = _origins(rows, marked) if rows.order is None else rows.order[marked]
    return Survey(
        rows=len(rows),
        fragments=len(lengths),
        edges=[
            _edge(rows, *edge) for edge in np.transpose([edges, lengths[edges], leads]).tolist()
        ],
        inner_lengths=seen,
        inner_counts=counts[seen],
        inner_codes=_inner_codes(rows, edges),
        stranded=len(leading) - int(leads.sum()),
        widest_gap=_widest_gap(rows),
        marks=list(
            zip(rows.codes[rows.fragment_of(marked)].tolist(), places.tolist(), strict=True)
        ),
    )


def _edge_fragments(rows: Rows) -> Integers:
    count = len(rows.codes)
    if count <= FEW_FRAGMENTS:
        return np.arange(count)
    ends = [0, len(rows) - 1]
    if rows.origin is not None:
        ends += [int(rows.origin.argmin()), int(rows.origin.argmax())]
    return np.unique(rows.fragment_of(ends))


def _inner_codes(rows: Rows, edges: Integers) -> tuple[int, int] | None:
    parts = [rows.codes[a + 1 : b] for a, b in pairwise([-1, *edges, len(rows.codes)]) if b > a + 1]
    return (int(min(map(np.min, parts))), int(max(map(np.max, parts)))) if parts else None


def _widest_gap(rows: Rows) -> int:
    if (
        rows.order is None
        or not rows.is_numbered
        or len(rows.codes) > 1
        or not rows.order_counts.leaps
    ):
        return 1
    return int(np.diff(rows.order).max(initial=1))


def _edge(rows: Rows, fragment: int, steps: int, lead: int) -> Edge:
    start, stop = rows.offsets[fragment : fragment + 2].tolist()

    def order(row: int) -> int:
        return 0 if rows.order is None else int(rows.order[row])

    return Edge(
        fragment=fragment,
        code=int(rows.codes[fragment]),
        id=rows.session(fragment),
        steps=steps,
        first=order(start),
        last=order(stop - 1),
        first_step=order(start + lead) if steps else None,
        row=int(_origins(rows, np.array([start + lead if steps else start]))[0]),
        lead_rows=lead,
        lead_amount=float(rows.amount[start : start + lead].sum()),
        last_amount=float(rows.amount[stop - 1]),
    )


def _origins(rows: Rows, places: Integers) -> Integers:
    return places if rows.origin is None else rows.origin[places]
