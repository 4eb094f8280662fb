"""What a run's amounts say of their own units, and what about them does not fit."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from gia_dist.runs.faults import quote
from gia_dist.runs.partition.sessions import Sessions
from gia_dist.runs.partition.steps import Scale
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows

BALANCE_ROWS = 50_000
ENOUGH_ROWS = 200
# From its fifth point on, a random walk changes sign at under 15% of its steps. Results that do
# not add up change sign at 35 to 50%.
MOST_SIGN_CHANGES = 0.25
# Wins are capped in judging their mean, since one jackpot could make it anything.
CAPPED_WIN, LARGEST_MEAN_WIN = 100, 4


def count_signs(rows: Rows, layout: Layout) -> Counter[str]:
    amount = rows.amount
    if layout.name == "thesis":
        return _balance_tally(rows)
    counts: dict[str, Any] = {"rows": len(amount)}
    if layout.name == "stake":
        counts["fractions"] = np.count_nonzero(amount != np.rint(amount))
    elif rows.stake is None and layout.amount == "win":
        counts["capped wins"] = np.rint(amount.clip(0, CAPPED_WIN)).sum()
    elif rows.stake is None:
        counts["lost one"] = np.count_nonzero(amount == -1)
        counts["lost more"] = np.count_nonzero(amount < -1)
    return Counter({name: int(count) for name, count in counts.items()})


def choose_scale(layout: Layout, counts: Counter[str], stake: float | None) -> Scale:
    is_gross = layout.amount == "win"
    if layout.name == "thesis":
        return Scale(is_balance=True, stake=stake or 1.0, in_stakes=stake is not None)
    if layout.name == "stake":
        return Scale(is_gross=True, stake=100 * (stake or 1.0))
    if "stake" in layout.columns:
        return Scale()
    if stake:
        return Scale(is_gross=is_gross, stake=stake)
    if is_gross:
        fits = counts["capped wins"] <= LARGEST_MEAN_WIN * counts["rows"]
    else:
        # A loss is of the whole stake, or part of it; or now and then more, after a double.
        fits = counts["lost one"] > counts["lost more"] or not counts["negative"]
    return Scale(is_gross=is_gross and fits, in_stakes=fits)


def questions(layout: Layout, counts: Counter[str], sessions: Sessions) -> Iterator[str]:
    if counts["empty"]:
        yield f"Skipped {_counted(counts['empty'], 'empty row')}."
    name = layout.columns[layout.amount]
    if counts["missing"]:
        missing = _counted(counts["missing"], "missing amount")
        yield f"Read {missing} in {quote(name)} as lost bets."
    if layout.unread_weight:
        yield (
            f"Each row was taken once, whatever its {quote(layout.unread_weight)}. To compare "
            "weighted outcomes, write rows of id,weight,payout, in hundredths of the stake."
        )
    if layout.name == "thesis":
        yield from _of_balances(layout, counts, sessions)
        return
    if layout.amount == "win" and counts["negative"]:
        yield (
            f"{quote(name)} was read as the gross win, yet is negative in "
            f"{_counted(counts['negative'], 'row')}. If it is the win less the stake, add "
            f"--column net={name}."
        )
    if layout.amount == "net" and not counts["negative"]:
        yield (
            f"{quote(name)} was read as the net result, yet is never negative. If it is the "
            f"gross win, add --column win={name}."
        )
    if counts["fractions"]:
        yield (
            f"{quote(name)} was read in hundredths of the stake, yet is not whole in "
            f"{_counted(counts['fractions'], 'row')}. If it is in stakes, add --stake 0.01."
        )
    if folded := sessions.rows - sessions.steps - sessions.stranded:
        yield f"Added {_counted(folded, 'row')} at no stake to the spin before."
    if sessions.stranded:
        yield f"Left out {_counted(sessions.stranded, 'row')} at no stake with no spin before."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _balance_tally(rows: Rows) -> Counter[str]:
    assert rows.order is not None
    balance, time = rows.amount[:BALANCE_ROWS], rows.order[:BALANCE_ROWS]
    signs = (np.sign(balance[1:]) * np.sign(balance[:-1]))[(np.diff(time) == 1) & (time[1:] >= 5)]
    counts: dict[str, Any] = {
        "rows": len(balance),
        "pairs": np.count_nonzero(signs),
        "sign changes": np.count_nonzero(signs < 0),
    }
    return Counter({name: int(count) for name, count in counts.items()})


def _of_balances(layout: Layout, counts: Counter[str], sessions: Sessions) -> Iterator[str]:
    name = layout.columns["net"]
    if gaps := sessions.rows - sessions.steps:
        yield (
            f"{quote(layout.columns['round'])} should count 1, 2, 3... in each session, but has "
            f"{_counted(gaps, 'gap')}. The balance was not compared across a gap, so that step is "
            "left out."
        )
    never_falls = counts["rows"] >= ENOUGH_ROWS and not counts["negative"]
    flips = counts["sign changes"] > MOST_SIGN_CHANGES * counts["pairs"]
    if never_falls or (flips and counts["pairs"] >= ENOUGH_ROWS):
        sign, role = ("is never negative", "win") if never_falls else ("keeps changing sign", "net")
        yield (
            f"{quote(name)} was read as a running balance (won less staked), yet it {sign}. If "
            f"each row holds a result of its own, add --layout rounds --column {role}={name}."
        )
