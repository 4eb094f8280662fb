"""From a piece's cells to checked rows."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.runs.block import Floats, mix
from gia_dist.runs.faults import bad_row, quoted
from gia_dist.runs.formats.piece import Cells, Piece
from gia_dist.runs.ids import spans_of
from gia_dist.runs.layouts import Layout
from gia_dist.runs.numerals import numbers, trimmed
from gia_dist.runs.ordering import Kind, order_of
from gia_dist.runs.rows import Rows

LARGEST_AMOUNT = 1e30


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


def loaded(cells: Cells, piece: Piece, options: Options) -> Loaded:
    layout = piece.layout
    stake = _amounts(cells, layout, "stake") if "stake" in layout.columns else None
    amount, missing = _results(cells, layout, stake, options)
    order, kind = None, None
    if "round" in layout.columns:
        order, kind = order_of(cells.table[layout.columns["round"]], layout, cells.notation)
    if "session" in layout.columns:
        name = layout.columns["session"]
        ids, codes, starts = spans_of(cells.table[name], name)
    else:
        ids, codes, starts = pa.nulls(1, pa.string()), np.zeros(1, np.uint64), np.zeros(1, np.int64)
    by = _labels(cells, layout.columns["by"]) if "by" in layout.columns else None
    offsets = np.append(starts, len(amount))
    rows = Rows(ids, codes, offsets, amount, stake, order, by, is_numbered=kind == "round numbers")
    rows = rows.arranged()
    rows = replace(rows, ids=rows.ids.cast(pa.string()))
    return Loaded(
        _within_file(rows, piece) if options.per_file else rows,
        kind,
        Counter(missing=missing),
        *_weights(cells, layout, amount),
    )


def _results(
    cells: Cells, layout: Layout, stake: Floats | None, options: Options
) -> tuple[Floats, int]:
    """Each row's win, net or balance, and how many of them were missing."""
    name = layout.columns[layout.amount]
    amount, missing = numbers(cells.table[name], name, cells.notation), 0
    if options.na_is_loss and layout.name != "thesis":
        lost = np.isnan(amount)
        at_stake = (options.stake or 1.0) if stake is None else stake
        amount = np.where(lost, 0.0 if layout.amount == "win" else -at_stake, amount)
        missing = int(lost.sum())
    _require_usable(amount, cells, layout, layout.amount)
    if stake is not None and {"win", "net"} <= layout.columns.keys():
        _require_agreement(amount - stake, stake, cells, layout)
    return amount, missing


def _amounts(cells: Cells, layout: Layout, role: str) -> Floats:
    name = layout.columns[role]
    values = numbers(cells.table[name], name, cells.notation)
    _require_usable(values, cells, layout, role)
    return values


def _require_usable(values: Floats, cells: Cells, layout: Layout, role: str) -> None:
    is_signed = role in ("win", "net") and layout.name != "stake"
    least = -LARGEST_AMOUNT if is_signed else 0.0
    if values.min() >= least and values.max() <= LARGEST_AMOUNT:
        return
    row = int((~((values >= least) & (values <= LARGEST_AMOUNT))).argmax())
    name = layout.columns[role]
    cell = cells.table[name][row].as_py()
    found = "is blank" if cell is None or not str(cell).strip() else f"has {quoted(cell)}"
    if np.isnan(values[row]):
        may_be_loss = role == layout.amount and layout.name != "thesis"
        mend = "If that marks a lost bet, add --na-is-loss; if not, fill" if may_be_loss else "Fill"
        cause = f"so the amount is missing. {mend} it in or remove the row"
    elif abs(values[row]) > LARGEST_AMOUNT:
        cause = f"but an amount must be finite, and at most {LARGEST_AMOUNT:g}. Mend the value"
    else:
        what = "payout" if role == "win" else role
        cause = f"but a {what} cannot be negative. Write it without the sign, or remove the row"
    raise bad_row(row, f"column {quoted(name)} {found}, {cause}.")


def _require_agreement(net: Floats, stake: Floats, cells: Cells, layout: Layout) -> None:
    """A `win` may be a flag, and a `profit` the house's. With all three columns, we can tell."""
    win_name, net_name = layout.columns["win"], layout.columns["net"]
    stated = numbers(cells.table[net_name], net_name, cells.notation)
    # Each of them may have been rounded to a cent.
    differs = np.abs(net - stated) > 0.0151 + 1e-4 * (stake + np.abs(net))
    if differs.any():
        raise bad_row(
            int(differs.argmax()),
            f"{quoted(net_name)} is not {quoted(win_name)} less the stake. Say which one is the "
            "player's result, with --column win=NAME or --column net=NAME.",
        )


def _labels(cells: Cells, name: str) -> pa.DictionaryArray:
    column = cells.table[name].combine_chunks()
    if column.null_count or pa.types.is_nested(column.type):
        column = trimmed(column, name).fill_null("")
    raw = pc.dictionary_encode(column)
    tidy = pc.dictionary_encode(trimmed(raw.dictionary, name))
    return pa.DictionaryArray.from_arrays(tidy.indices.take(raw.indices), tidy.dictionary)


def _within_file(rows: Rows, piece: Piece) -> Rows:
    # By the file's place in the run, not its name, so that two runs' twins still match.
    codes = mix(rows.codes) + np.uint64(piece.file_number)
    ids = pc.binary_join_element_wise(posixpath.basename(piece.name), rows.ids, ":")
    return replace(rows, ids=ids, codes=codes)


def _weights(
    cells: Cells, layout: Layout, payout: Floats
) -> tuple[dict[float, float], tuple[float, float]]:
    if "weight" not in layout.columns:
        return {}, (1.0, 1.0)
    weight = _amounts(cells, layout, "weight")
    distinct = np.unique(payout)
    sums = np.bincount(np.searchsorted(distinct, payout), weight)
    return dict(zip(distinct.tolist(), sums.tolist(), strict=True)), (weight.min(), weight.max())
