"""From a piece's columns to checked rows. Nothing here depends on any other piece."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.hashing import mix
from gia_dist.runs.schema.amounts import read_amounts
from gia_dist.runs.schema.ids import find_spans, read_codes, read_labels
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.logged_values import read_logged
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.schema.ordering import LARGEST_ROUND, Kind, read_order, too_large_error
from gia_dist.runs.schema.rows import Rows
from gia_dist.runs.schema.validation import count_currencies, count_rows


@dataclass(frozen=True)
class CheckedRows:
    rows: Rows
    kind: Kind | None  # Of the order.
    counts: Counter[str]  # Added up over the run, they are what `confirm_reading` needs.


def load_rows(cells: RawColumns, layout: Layout, file_name: str, file_number: int) -> CheckedRows:
    """There must be a row. The file matters only where each has sessions of its own."""
    table, columns = cells.table, layout.columns
    money = read_amounts(cells, layout)
    order, kind = None, None
    if "round" in columns:
        order, kind = read_order(table[columns["round"]], layout, cells.notation)
    if "session" in columns:
        ids, codes, offsets = find_spans(table[columns["session"]], columns["session"])
    else:
        ids, codes = pa.nulls(1, pa.string()), np.zeros(1, np.uint64)
        offsets = np.array([0, len(money.amount)])
    by = read_labels(table[columns["by"]], columns["by"]) if "by" in columns else None
    draws = read_codes(table[columns["draw"]], columns["draw"]) if "draw" in columns else None
    shared = None if "session" not in columns else order if draws is None else draws
    rows = Rows(
        *(ids, codes, offsets, money.amount, money.stake, order, by, draws),
        logged=read_logged(cells, layout, shared),
        has_several_bets=layout.has_several_bets,
        is_numbered=kind == "round numbers",
        has_free=money.counts["free"] > 0,
    )
    if rows.is_numbered and rows.order_counts.reach >= LARGEST_ROUND:
        raise too_large_error(table[columns["round"]], layout)
    rows = rows.sort()
    counts = count_rows(rows, layout)
    counts.update(money.counts)
    counts.update(count_currencies(cells, layout))
    if layout.settings.ids == "per-file":
        rows = _scope_to_file(rows, file_name, file_number)
    return CheckedRows(rows, kind, counts)


def _scope_to_file(rows: Rows, name: str, number: int) -> Rows:
    # By the file's place in the run, not its name, so that two runs' matched pairs still match.
    codes = mix(rows.codes) + np.uint64(number)
    ids = pc.binary_join_element_wise(posixpath.basename(name), rows.ids.cast(pa.string()), ":")
    return replace(rows, ids=ids, codes=codes)
