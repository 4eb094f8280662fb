"""The columns of money: checking every value, and dividing by the stake."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, pooled
from gia_dist.jit import kernel, read_only
from gia_dist.runs.faults import bad_row, quote
from gia_dist.runs.formats.piece import RawColumns
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import parse_numbers

LARGEST_AMOUNT = 1e30


@dataclass(frozen=True)
class Amounts:
    amount: Floats  # As in `Rows`.
    stake: Floats | None
    counts: Counter[str]  # Of the results that were missing or negative, and the rows at no stake.


def read_amounts(
    cells: RawColumns, layout: Layout, na_is_loss: bool, usual_stake: float
) -> Amounts:
    stake = _column(cells, layout, "stake") if "stake" in layout.columns else None
    result, is_gross, missing = _column(cells, layout, layout.amount), layout.amount == "win", 0
    if na_is_loss and layout.name != "thesis":
        lost = np.isnan(result)
        at_stake = usual_stake if stake is None else stake
        result, missing = np.where(lost, 0.0 if is_gross else -at_stake, result), int(lost.sum())

    stakes = np.empty(0) if stake is None else stake
    net = pooled(len(stakes), float)
    unusable, negative, free = _scan(read_only(result), read_only(stakes), float(is_gross), net)
    if unusable or (negative and not _is_signed(layout, layout.amount)):
        _require_usable(stakes, cells, layout, "stake")
        _require_usable(result, cells, layout, layout.amount)
    if stake is not None and {"win", "net"} <= layout.columns.keys():
        _require_agreement(result - stake, stake, cells, layout)
    counts = Counter(missing=missing, negative=negative, free=free)
    return Amounts(result if stake is None else net, stake, counts)


def read_weights(cells: RawColumns, layout: Layout) -> Floats:
    weights = _column(cells, layout, "weight")
    _require_usable(weights, cells, layout, "weight")
    return weights


def _column(cells: RawColumns, layout: Layout, role: str) -> Floats:
    name = layout.columns[role]
    return parse_numbers(cells.table[name], name, cells.notation)


@kernel
def _scan(result: Floats, stake: Floats, gross: float, net: Floats) -> tuple[int, int, int]:
    """All in one pass, since each pass over a column costs a quarter as much as decoding it."""
    unusable = negative = free = 0
    for row in range(len(result)):
        unusable += not abs(result[row]) <= LARGEST_AMOUNT
        negative += result[row] < 0
        if len(stake):
            unusable += not ((stake[row] >= 0) & (stake[row] <= LARGEST_AMOUNT))
            free += stake[row] == 0
            # Subtracting first gives a gross file and its net twin the same bits.
            net[row] = (result[row] - gross * stake[row]) / (stake[row] + (stake[row] == 0))
    return unusable, negative, free


def _is_signed(layout: Layout, role: str) -> bool:
    return role in ("win", "net") and layout.name != "stake"


def _require_usable(values: Floats, cells: RawColumns, layout: Layout, role: str) -> None:
    least = -LARGEST_AMOUNT if _is_signed(layout, role) else 0.0
    usable = (values >= least) & (values <= LARGEST_AMOUNT)
    if usable.all():
        return
    row = int(usable.argmin())
    name = layout.columns[role]
    cell = cells.table[name][row].as_py()
    found = "is blank" if cell is None or not str(cell).strip() else f"has {quote(cell)}"
    if np.isnan(values[row]):
        may_be_loss = role == layout.amount and layout.name != "thesis"
        mend = "If that marks a lost bet, add --na-is-loss; if not, fill" if may_be_loss else "Fill"
        cause = f"so the amount is missing. {mend} it in or remove the row"
    elif abs(values[row]) > LARGEST_AMOUNT:
        cause = f"but an amount must be finite, and at most {LARGEST_AMOUNT:g}. Mend the value"
    else:
        what = "payout" if role == "win" else role
        cause = f"but a {what} cannot be negative. Write it without the sign, or remove the row"
    raise bad_row(row, f"column {quote(name)} {found}, {cause}.")


def _require_agreement(net: Floats, stake: Floats, cells: RawColumns, layout: Layout) -> None:
    """A `win` may be a flag, and a `profit` the house's. With all three columns, we can tell."""
    win_name, net_name = layout.columns["win"], layout.columns["net"]
    stated = parse_numbers(cells.table[net_name], net_name, cells.notation)
    # Each of them may have been rounded to a cent.
    differs = np.abs(net - stated) > 0.0151 + 1e-4 * (stake + np.abs(net))
    if differs.any():
        raise bad_row(
            int(differs.argmax()),
            f"{quote(net_name)} is not {quote(win_name)} less the stake. Say which one is the "
            "player's result, with --column win=NAME or --column net=NAME.",
        )
