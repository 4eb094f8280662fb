"""From a running balance to each spin's result, without taking a top-up for a win."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import log

import numpy as np

from gia_dist.runs.faults import DoubtError, quote
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import round_noise
from gia_dist.runs.schema.rows import Rows

LARGE_WINS = (10, 100, 1000)  # In stakes.
# A game does not know the balance. Large rises that keep to the lowest balances are top-ups, if
# they are so many times too frequent there, and chance would give that less often than this.
TOP_UP_EXCESS, TOP_UP_CHANCE = 5, 1e-9
_LEVELS = 64  # Of the balance in stakes, by powers of two.

_MEND = (
    "Add a column with each spin's win, or start a new session wherever money is paid in or out."
)


def difference_balances(
    rows: Rows, layout: Layout, earlier: Mapping[int, float]
) -> tuple[Rows, Counter[str]]:
    """The same rows with net results, and the counts for `find_top_ups`.

    `earlier` has the balance before each fragment that does not start its session. A session's
    first row has no balance before it, so it becomes a row at no stake that wins nothing.
    """
    balance, starts = rows.amount, rows.offsets[:-1]
    stake = np.full(len(rows), layout.settings.stake) if rows.stake is None else rows.stake.copy()
    before = np.roll(balance, 1)
    before[starts] = np.nan
    before[starts[list(earlier)]] = list(earlier.values())
    opens = np.isnan(before)
    openings = int(np.count_nonzero(stake[opens]))
    before[opens], stake[opens] = balance[opens], 0
    win = round_noise(balance - before + stake, np.abs([balance, before, stake]).max(axis=0))
    if (unfit := (win < 0) | ((stake == 0) & (win > 0))).any():
        raise _transfer_error(rows, layout, int(unfit.argmax()), before, stake)

    is_spin = stake > 0
    net = (win - stake) / np.where(is_spin, stake, 1)
    counts = Counter(openings=openings, short=int(np.count_nonzero(is_spin & (before < stake))))
    levels = np.log2((before[is_spin] / stake[is_spin]).clip(1, 2.0 ** (_LEVELS - 1))).astype(int)
    for size in (0, *LARGE_WINS):
        spins = np.bincount(levels[net[is_spin] + 1 >= size])
        counts.update({f"rises {size} {level}": int(count) for level, count in enumerate(spins)})
    return replace(rows, amount=net, stake=stake, has_free=True), counts


def find_top_ups(counts: Counter[str], name: str) -> str | None:
    """What shows that the run's balance was topped up, if anything does."""
    # A balance that may be negative is a running total, from which any stake can be paid.
    if counts["short"] and not counts["negative"]:
        return (
            f"{counts['short']:,} of the stakes are more than the balance before them, so {name} "
            f"was topped up, and a top-up cannot be told from a win. {_MEND}"
        )
    spins, *large = (
        np.cumsum([counts[f"rises {size} {level}"] for level in range(_LEVELS)])
        for size in (0, *LARGE_WINS)
    )
    for rises in large:
        for seen, low in zip(rises.tolist(), spins.tolist(), strict=True):
            expected = rises[-1] * low / max(spins[-1], 1)
            # Chernoff's bound on the Poisson tail.
            is_excess = seen > TOP_UP_EXCESS * expected
            if is_excess and seen - expected - seen * log(seen / expected) < log(TOP_UP_CHANCE):
                return (
                    f"{name} rises most where it is lowest, so it seems to have been topped up, "
                    f"and a top-up cannot be told from a win. {_MEND}"
                )
    return None


def _transfer_error(
    rows: Rows, layout: Layout, row: int, before: np.ndarray, stake: np.ndarray
) -> DoubtError:
    session = rows.session(rows.fragment_of(row))
    where = "" if session is None else f" in session {quote(session)}"
    where += f" at round {rows.order[row]}" if rows.is_numbered and rows.order is not None else ""
    cause = (
        "That is more than the spin can have lost, so money was paid out, rows are missing, or "
        "the balance is not the one after each spin"
        if stake[row]
        else "That may be a free game or a transfer"
    )
    return DoubtError(
        f"{quote(layout.columns['balance'])} goes from {before[row]:.12g} to "
        f"{rows.amount[row]:.12g}{where}, on a stake of {stake[row]:.12g}. {cause}. {_MEND}"
    )
