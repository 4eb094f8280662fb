"""From the rows of a prize table to its distribution."""

from collections import Counter
from dataclasses import dataclass
from math import fsum

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, join_parts
from gia_dist.runs.faults import DoubtError, column_option, quote
from gia_dist.runs.run import PrizeTable
from gia_dist.runs.schema.amounts import read_amounts
from gia_dist.runs.schema.chances import PLAIN, Figures, bound_figures, read_figures, says_percent
from gia_dist.runs.schema.ids import read_labels
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.schema.stakes import PLAUSIBLE_RTP
from gia_dist.runs.schema.validation import count_currencies

MAX_MODES = 1000
EXACT = 1e-12  # Probabilities that add up to 1 within this were not rounded.
FLOAT_ERROR = 1e-9  # What a long calculation of them may have lost.
# Weights with no losing row are of a game that always pays only if they return less than this.
MOST_RTP_WITHOUT_LOSS = 1.02


@dataclass(frozen=True)
class TableRows:
    net: Floats  # In stakes.
    stake: Floats | None
    figures: Figures
    modes: pa.Array | None
    counts: Counter[str]

    @staticmethod
    def concat(parts: list["TableRows"]) -> "TableRows":
        net, stake, modes = (
            join_parts([getattr(part, name) for part in parts])
            for name in ("net", "stake", "modes")
        )
        counts = sum((part.counts for part in parts), Counter())
        return TableRows(
            net, stake, Figures.concat([part.figures for part in parts]), modes, counts
        )


def load_table_rows(cells: RawColumns, layout: Layout) -> TableRows:
    money, scale = read_amounts(cells, layout), layout.scale
    net = (money.amount - scale.is_gross * scale.stake) / scale.stake
    name = layout.columns.get("by") or layout.columns.get("mode")
    modes = read_labels(cells.table[name], name).dictionary_decode() if name else None
    counts = money.counts + count_currencies(cells, layout)
    return TableRows(net, money.stake, read_figures(cells, layout), modes, counts)


def build_tables(rows: TableRows, layout: Layout) -> dict[str, PrizeTable]:
    tables = {}
    for mode, own in _split_modes(rows, layout).items():
        try:
            if rows.stake is not None and (len(set(rows.stake[own])) > 1 or not rows.stake[own[0]]):
                raise DoubtError(
                    f"the rows of a prize table must have one stake, above 0, but column "
                    f"{quote(layout.columns['stake'])} has others. If the rows are totals of many "
                    "spins, export the spins themselves. If each mode has a table and a stake of "
                    "its own, name their column with --column mode=NAME."
                )
            tables[mode] = _build_table(rows.net[own], rows.figures.take(own), layout)
        except DoubtError as error:
            raise DoubtError(
                f"in the mode {quote(mode)}, {error}" if mode else str(error)
            ) from None
    return tables


def merge_prizes(
    net: Floats, bounds: Floats, spins: int | None = None, total: float = 1.0
) -> PrizeTable:
    """`bounds` has each row's weight, and the least and most that it may be, out of `total`."""
    distinct, places = np.unique(net, return_inverse=True)
    chance, low, high = (np.bincount(places, column) / total for column in bounds)
    # Floating point must not leave a probability outside its own bounds.
    low, high = np.minimum(low, chance), np.maximum(high.clip(None, 1), chance)
    kept = high > 0
    return PrizeTable(distinct[kept], chance[kept], low[kept], high[kept], spins)


def _split_modes(rows: TableRows, layout: Layout) -> dict[str, np.ndarray]:
    whole = {"": np.arange(len(rows.net))}
    if rows.modes is None:
        return whole
    encoded = rows.modes.dictionary_encode()
    name = layout.columns.get("by") or layout.columns["mode"]
    if len(encoded.dictionary) > MAX_MODES:
        raise DoubtError(f"column {quote(name)} has more modes than the limit of {MAX_MODES:,}.")
    indices = encoded.indices.to_numpy()
    modes = {m: np.flatnonzero(indices == i) for i, m in enumerate(encoded.dictionary.to_pylist())}
    if "by" in layout.columns or layout.is_given("mode"):
        return modes
    bounds = _bound_probabilities(rows.figures, layout)
    if len(modes) == 1 or (bounds is not None and _adds_up(bounds)):
        return whole
    each = [_bound_probabilities(rows.figures.take(own), layout) for own in modes.values()]
    if all(bounds is not None and _adds_up(bounds) for bounds in each):
        return modes
    raise DoubtError(
        f"column {quote(name)} divides the prize table. If each of its values is a bet of its own, "
        f"add {column_option('mode', name)}. If they are parts of one bet, add --column mode=none."
    )


def _build_table(net: Floats, figures: Figures, layout: Layout) -> PrizeTable:
    assert layout.weight is not None
    name, amounts = (quote(layout.columns[role]) for role in (layout.weight, layout.amount))
    if not figures.value.any():
        raise DoubtError(f"column {name} is 0 in every row, so no prize can be won. Fill it in.")
    bounds = _bound_probabilities(figures, layout)
    has_loss = bool((net <= -1).any())
    if bounds is None:
        table = _build_weighted(net, figures, layout)
        is_flat = layout.weight == "count" and len(set(figures.value)) == 1
        if not has_loss and (_rtp(table) > MOST_RTP_WITHOUT_LOSS or is_flat):
            raise DoubtError(
                f"the table has no row for a lost bet, and column {name} cannot say how frequent "
                "that is. Add the row, with 0 there if the game always pays. If the rows are "
                "totals of many spins, export the spins themselves."
            )
    elif _adds_up(bounds):
        table = merge_prizes(net, _fit_to_one(bounds))
    elif not has_loss and (total := bounds.sum(axis=1))[0] < 1:
        rest = np.maximum(1 - total[[0, 2, 1]], 0)
        table = merge_prizes(np.append(net, -1.0), np.column_stack([bounds, rest]))
        if not PLAUSIBLE_RTP[0] <= _rtp(table) <= PLAUSIBLE_RTP[1]:
            raise DoubtError(
                f"column {name} adds up to {total[0]:.6g}. If the rest were lost bets, the RTP "
                f"would be {_rtp(table):.1%}. Add a row for a lost bet, and check the stake "
                "(--stake)."
            )
    else:
        raise DoubtError(
            f"column {name} adds up to {bounds[0].sum():.10g} as probabilities, which is not 1 "
            "even allowing for rounding. Mend it, or add the rows that are missing. If it holds "
            "weights, "
            'counts or "1 in N", say so with --column ROLE=NAME and a role of weight, count or '
            "one_in."
        )
    if layout.amount == "net" and not layout.is_given("net") and not (net < 0).any() and 0 in net:
        raise DoubtError(
            f"{amounts} is read as the net result, yet is never negative. Say whether it is that "
            "or the gross win, with --column net=NAME or --column win=NAME."
        )
    if layout.scale.is_guessed and not PLAUSIBLE_RTP[0] <= _rtp(table) <= PLAUSIBLE_RTP[1]:
        raise DoubtError(
            f"the table does not state its stake, and a stake of 1 would give an RTP of "
            f"{_rtp(table):.1%}. Give the stake, in the units of {amounts}, with --stake X."
        )
    return table


def _bound_probabilities(figures: Figures, layout: Layout) -> Floats | None:
    """The stated probabilities with their least and most; None for weights or counts."""
    assert layout.weight is not None
    role, bounds = layout.weight, np.array(bound_figures(figures))
    if (figures.form != PLAIN).any():
        return bounds
    is_whole = not (figures.value % 1).any()
    if role in ("weight", "count") and is_whole:
        return None
    if role == "count" and layout.is_given(role):
        raise DoubtError(f"column {quote(layout.columns[role])} has counts that are not whole.")
    # Rounding must not be so coarse that the figures fit 1 and 100 alike.
    if (bounds[0].sum() > 50 and _adds_up(bounds / 100)) or says_percent(layout.columns[role]):
        bounds = bounds if _adds_up(bounds) and bounds[0].sum() < 2 else bounds / 100
    return bounds if role != "weight" or _adds_up(bounds) else None


def _build_weighted(net: Floats, figures: Figures, layout: Layout) -> PrizeTable:
    value, low, high = bound_figures(figures)
    total = fsum(value)
    if not (value % 1).any():
        spins = int(total) if layout.weight == "count" else None
        return merge_prizes(net, np.array([value] * 3), spins, total)
    least, most = low / (low + high.sum() - high), high / (high + low.sum() - low)
    return merge_prizes(net, np.array([value / total, np.nan_to_num(least, nan=1.0), most]))


def _adds_up(bounds: Floats) -> bool:
    return bool(bounds[1].sum() - FLOAT_ERROR <= 1 <= bounds[2].sum() + FLOAT_ERROR)


def _fit_to_one(bounds: Floats) -> Floats:
    """The likeliest rows make up the difference, within their bounds, as it moves them least."""
    stated, low, high = bounds
    lack = 1 - fsum(stated)
    if abs(lack) <= EXACT:
        return np.array([stated / fsum(stated)] * 3)
    order = np.argsort(-stated, kind="stable")
    room = (high - stated if lack > 0 else stated - low)[order]
    chance = stated.copy()
    chance[order] += np.sign(lack) * np.diff(np.minimum(np.cumsum(room), abs(lack)), prepend=0)
    chance = chance.clip(0) / fsum(chance.clip(0))
    return np.array([chance, low, high])


def _rtp(table: PrizeTable) -> float:
    return 1 + float(table.net @ table.probability)
