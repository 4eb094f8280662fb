"""The columns of money: checking every value, and dividing by the stake."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, allocate
from gia_dist.jit import kernel, read_only
from gia_dist.runs.faults import bad_row, quote
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns, parse_numbers, round_noise
from gia_dist.runs.schema.stakes import count_raised_bets

LARGEST_AMOUNT = 1e30
MONEY_ROLES = ("stake", "win", "net", "balance")


@dataclass(frozen=True)
class Amounts:
    amount: Floats  # As in `Rows`.
    stake: Floats | None
    counts: Counter[str]  # Of the results that were missing or negative, and the rows at no stake.


def read_amounts(cells: RawColumns, layout: Layout) -> Amounts:
    role = layout.amount
    stake = _read_role(cells, layout, "stake") if "stake" in layout.columns else None
    result, is_gross, missing = _read_role(cells, layout, role), role != "net", 0
    if layout.settings.na_is_loss and _may_mark_loss(layout, role):
        lost = np.isnan(result)
        missing = int(lost.sum())
        if is_gross:
            result = _read_role(cells, layout, role, missing_as=0.0)
        else:
            result = np.where(lost, -(layout.scale.stake if stake is None else stake), result)
    if role == "multiplier" and stake is not None:
        result = _multiply(result, stake, cells, layout)

    stakes = np.empty(0) if stake is None else stake
    net = allocate(len(stakes), float)
    unusable, negative, free = _scan(read_only(result), read_only(stakes), float(is_gross), net)
    if unusable or (negative and not _is_signed(layout, role)):
        require_usable(stakes, cells, layout, "stake")
        require_usable(result, cells, layout, role)
        problem = f"the result is over the limit of {LARGEST_AMOUNT:g} stakes. Mend the stake."
        raise bad_row(int(np.abs(net).argmax()), problem)
    if stake is not None and {"win", "net"} <= layout.columns.keys():
        _require_agreement(result - stake, stake, cells, layout)
    counts = Counter(missing=missing, negative=negative, free=free)
    if role == "win" and negative and stake is not None:
        counts.update(count_raised_bets(result, stake))
    return Amounts(result if stake is None or role == "balance" else net, stake, counts)


def require_usable(values: Floats, cells: RawColumns, layout: Layout, role: str) -> None:
    least = -LARGEST_AMOUNT if _is_signed(layout, role) else 0.0
    usable = (values >= least) & (values <= LARGEST_AMOUNT)
    if usable.all():
        return
    row = int(usable.argmin())
    name = layout.columns[role]
    cell = values[row] if role in layout.sums else cells.table[name][row].as_py()
    is_blank = cell is None or not str(cell).strip()
    found = "is blank" if is_blank else f"has {quote(cell)}"
    if np.isnan(values[row]):
        found = "has a part with no value" if role in layout.sums else found
        may_be_loss = _may_mark_loss(layout, role)
        mend = "If that marks a lost bet, add --na-is-loss; if not, fill" if may_be_loss else "Fill"
        cause = f"so the amount is missing. {mend} it in or remove the row"
    elif abs(values[row]) > LARGEST_AMOUNT:
        cause = f"but an amount must be finite, and at most {LARGEST_AMOUNT:g}. Mend the value"
    else:
        what = {"win": "payout", "one_in": "chance"}.get(role, role)
        cause = f"but a {what} cannot be negative. Mend the value, or remove the row"
    raise bad_row(row, f"column {quote(name)} {found}, {cause}.")


def _read_role(cells: RawColumns, layout: Layout, role: str, missing_as: float = np.nan) -> Floats:
    terms = layout.terms(role)
    parts = [parse_numbers(cells.table[name], name, cells.notation) for _, name in terms]
    if not np.isnan(missing_as):
        parts = [np.where(np.isnan(part), missing_as, part) for part in parts]
    unit = layout.settings.unit if role in MONEY_ROLES and layout.name != "stake" else None
    if len(parts) == 1 and unit is None:
        return parts[0]
    with np.errstate(all="ignore"):
        total = sum(sign * part for (sign, _), part in zip(terms, parts, strict=True))
        size = np.abs(parts).max(axis=0)
        return round_noise(np.multiply(total, unit or 1), size * (unit or 1))


def _multiply(multiplier: Floats, stake: Floats, cells: RawColumns, layout: Layout) -> Floats:
    require_usable(stake, cells, layout, "stake")
    require_usable(multiplier, cells, layout, "multiplier")
    if (unknown := (stake == 0) & (multiplier > 0)).any():
        raise bad_row(
            int(unknown.argmax()),
            f"column {quote(layout.columns['multiplier'])} multiplies a stake of 0, so the win is "
            "unknown. Add it to the multiplier of the spin that won it, or write wins in money.",
        )
    win = multiplier * stake
    return round_noise(win, win)


@kernel
def _scan(result: Floats, stake: Floats, gross: float, net: Floats) -> tuple[int, int, int]:
    """All in one pass, since each pass over a column costs a quarter as much as decoding it."""
    unusable = negative = free = 0
    for row in range(len(result)):
        unusable += not abs(result[row]) <= LARGEST_AMOUNT
        negative += result[row] < 0
        if len(stake):
            free += stake[row] == 0
            # Subtracting first gives a gross file and its net twin the same bits.
            value = (result[row] - gross * stake[row]) / (stake[row] + (stake[row] == 0))
            net[row] = value
            is_sound = (stake[row] >= 0) & (stake[row] <= LARGEST_AMOUNT)
            unusable += not (is_sound & (abs(value) <= LARGEST_AMOUNT))
    return unusable, negative, free


def _is_signed(layout: Layout, role: str) -> bool:
    return role in ("net", "balance") or (role == "win" and layout.name == "rounds")


def _may_mark_loss(layout: Layout, role: str) -> bool:
    is_difference = role == "net" and role in layout.sums
    return role == layout.amount != "balance" and layout.name != "thesis" and not is_difference


def _require_agreement(net: Floats, stake: Floats, cells: RawColumns, layout: Layout) -> None:
    """A `win` may be a flag, and a `profit` the house's. With all three columns, we can tell."""
    stated = _read_role(cells, layout, "net")
    # Each of them may have been rounded to a cent.
    differs = np.abs(net - stated) > 0.0151 + 1e-4 * (stake + np.abs(net))
    if differs.any():
        raise bad_row(
            int(differs.argmax()),
            f"{quote(layout.columns['net'])} is not {quote(layout.columns['win'])} less the stake. "
            "Say which one is the player's result, with --column win=NAME or --column net=NAME.",
        )
