"""From a piece's cells to checked rows."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.hashing import mix
from gia_dist.runs.formats.piece import RawColumns, SourcePiece
from gia_dist.runs.schema.amounts import read_amounts, read_weights
from gia_dist.runs.schema.ids import find_spans
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import trim_text
from gia_dist.runs.schema.ordering import LARGEST_ROUND, Kind, read_order, too_large
from gia_dist.runs.schema.rows import Rows


@dataclass(frozen=True)
class Options:
    """The settings that workers need. The others may hold a frame or an estimator."""

    stake: float | None
    na_is_loss: bool
    per_file: bool
    block_rows: int


@dataclass(frozen=True)
class Loaded:
    rows: Rows
    kind: Kind | None
    counts: Counter[str]
    weights: dict[float, float]  # Of each payout in a Stake table.
    weight_range: tuple[float, float]


def load_rows(cells: RawColumns, piece: SourcePiece, options: Options) -> Loaded:
    layout = piece.layout
    money = read_amounts(cells, layout, options.na_is_loss, options.stake or 1.0)
    order, kind = None, None
    if "round" in layout.columns:
        order, kind = read_order(cells.table[layout.columns["round"]], layout, cells.notation)
    if "session" in layout.columns:
        name = layout.columns["session"]
        ids, codes, offsets = find_spans(cells.table[name], name)
    else:
        ids, codes = pa.nulls(1, pa.string()), np.zeros(1, np.uint64)
        offsets = np.array([0, len(money.amount)])
    by = _labels(cells, layout.columns["by"]) if "by" in layout.columns else None
    rows = Rows(
        *(ids, codes, offsets, money.amount, money.stake, order, by),
        is_numbered=kind == "round numbers",
        has_free=money.counts["free"] > 0,
    )
    if rows.is_numbered and rows.order_counts.reach >= LARGEST_ROUND:
        raise too_large(cells.table[layout.columns["round"]], layout)
    rows = rows.sort()
    return Loaded(
        _within_file(rows, piece) if options.per_file else rows,
        kind,
        money.counts,
        *_weights(cells, layout, money.amount),
    )


def _labels(cells: RawColumns, name: str) -> pa.DictionaryArray:
    column = cells.table[name].combine_chunks()
    if column.null_count or pa.types.is_nested(column.type):
        column = trim_text(column, name).fill_null("")
    raw = pc.dictionary_encode(column)
    tidy = pc.dictionary_encode(trim_text(raw.dictionary, name))
    return pa.DictionaryArray.from_arrays(tidy.indices.take(raw.indices), tidy.dictionary)


def _within_file(rows: Rows, piece: SourcePiece) -> Rows:
    # By the file's place in the run, not its name, so that two runs' twins still match.
    codes = mix(rows.codes) + np.uint64(piece.file_number)
    ids = pc.binary_join_element_wise(
        posixpath.basename(piece.name), rows.ids.cast(pa.string()), ":"
    )
    return replace(rows, ids=ids, codes=codes)


def _weights(
    cells: RawColumns, layout: Layout, payout: Floats
) -> tuple[dict[float, float], tuple[float, float]]:
    if "weight" not in layout.columns:
        return {}, (1.0, 1.0)
    weight = read_weights(cells, layout)
    distinct = np.unique(payout)
    sums = np.bincount(np.searchsorted(distinct, payout), weight)
    return dict(zip(distinct.tolist(), sums.tolist(), strict=True)), (weight.min(), weight.max())
