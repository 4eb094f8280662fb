"""Counts over the whole run, which confirm how it was read or refuse it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.runs.faults import DoubtError, column_option, quote
from gia_dist.runs.schema.balances import find_top_ups
from gia_dist.runs.schema.ids import read_labels
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.schema.rows import Rows
from gia_dist.runs.schema.stakes import (
    LEAST_STAKE_RTP,
    STAKE_UNITS,
    are_raised_bets,
    fits_unit_stake,
    sum_amounts,
)

BALANCE_ROWS = 50_000
ENOUGH_ROWS = 200
# From its fifth point on, a random walk changes sign at under 15% of its steps. Results that do
# not add up change sign at 35 to 50%.
MOST_SIGN_CHANGES = 0.25
# A gross win is negative only in a refund, or where a raised bet is lost.
MOST_NEGATIVE_WINS = 0.25
CURRENCIES_SHOWN = 4
_CURRENCY = "currency "  # It starts the name of each currency's count.


@dataclass(frozen=True)
class StepCounts:
    """What became of the rows, once they were in whole sessions."""

    rows: int
    steps: int
    stranded: int  # Rows that are no steps, and come before their session's first step.


def count_rows(rows: Rows, layout: Layout) -> Counter[str]:
    if layout.name == "thesis":
        return _count_sign_changes(rows)
    amount, counts = rows.amount, Counter(rows=len(rows))
    if layout.name == "stake":
        counts.update(count_payouts(amount))
    elif layout.amount == "multiplier":
        gross = amount if rows.stake is None else amount + 1
        counts.update(sum_amounts(gross, True), losses=int(np.count_nonzero(gross < 1)))
    elif layout.scale.is_guessed:
        counts.update(sum_amounts(amount, layout.amount == "win"))
    return counts


def count_payouts(payout: Floats, weight: Floats | None = None) -> Counter[str]:
    """Of the stake layout."""
    return Counter(
        fractions=int(np.count_nonzero(payout != np.rint(payout))),
        payouts=(payout if weight is None else payout * weight).sum().item(),
        weights=len(payout) if weight is None else weight.sum().item(),
    )


def count_currencies(cells: RawColumns, layout: Layout) -> Counter[str]:
    if (name := layout.columns.get("currency")) is None:
        return Counter()
    names = read_labels(cells.table[name], name)
    used = names.dictionary.take(names.indices.unique()[: 2 * CURRENCIES_SHOWN]).to_pylist()
    return Counter(_CURRENCY + currency.upper() for currency in used if currency)


def confirm_reading(layout: Layout, counts: Counter[str]) -> None:
    """Raise the first doubt that the counts give."""
    doubts = {"thesis": _doubt_balances, "stake": _doubt_payouts, "rounds": _doubt_amounts}
    found = [*_doubt_currencies(layout, counts)]
    if layout.name in doubts:
        found += doubts[layout.name](layout, counts)
    if found:
        raise DoubtError(found[0])


def confirm_steps(layout: Layout, counts: Counter[str], steps: StepCounts) -> list[str]:
    """The notes on what was skipped or added up, of which there is no doubt."""
    name, notes = quote(layout.columns[layout.amount]), []
    others, stranded = steps.rows - steps.steps, steps.stranded
    if layout.name == "thesis":
        time = quote(layout.columns["round"])
        if steps.steps < steps.rows / 2:
            raise DoubtError(
                f"column {time} must count each session's points 1, 2, 3..., but most rows follow "
                "a gap. Number them so."
            )
        gaps = f"{time} should count 1, 2, 3... in each session, but has {_count(others, 'gap')}."
        left = "The balance was not compared across a gap, so that step is left out."
        return [f"{gaps} {left}"] if others else []
    if layout.amount == "balance":
        if problem := find_top_ups(counts, name):
            raise DoubtError(problem)
        if not steps.steps:
            raise DoubtError(f"no session has two rows, so {name} gives no result. Add the wins.")
        first = f"Left out {_count(counts['openings'], 'spin')} with no balance before it"
        return [f"{first}: the first of a session."] if counts["openings"] else []
    if not steps.steps:
        raise DoubtError(
            f"there are no spins: every stake in column {quote(layout.columns['stake'])} is 0. "
            "Name the right column with --column stake=NAME."
        )
    if stranded > max(others - stranded, steps.rows / 100, 1):
        raise DoubtError(
            f"{stranded:,} rows have no stake and no spin before them in their session, so their "
            "wins would be lost. Give each the session of the spin that won it, or remove them."
        )
    if others > stranded:
        notes.append(f"Added {_count(others - stranded, 'row')} at no stake to the spin before.")
        notes += ["Of those rows, only the wins are compared."] * bool(layout.logged)
    if stranded:
        notes.append(f"Left out {_count(stranded, 'row')} at no stake with no spin before.")
    return notes


def note_rows(layout: Layout, counts: Counter[str]) -> list[str]:
    notes = [f"Skipped {_count(counts['empty'], 'empty row')}."] if counts["empty"] else []
    if counts["missing"]:
        name = quote(layout.columns[layout.amount])
        notes.append(f"Read {_count(counts['missing'], 'missing amount')} in {name} as lost bets.")
    return notes


def _doubt_currencies(layout: Layout, counts: Counter[str]) -> Iterator[str]:
    found = sorted(key.removeprefix(_CURRENCY) for key in counts if key.startswith(_CURRENCY))
    if len(found) > 1:
        yield (
            f"column {quote(layout.columns['currency'])} has several currencies, such as "
            f"{', '.join(map(quote, found[:CURRENCIES_SHOWN]))}, and their amounts cannot be added "
            "up. Keep the rows of one currency; or convert every amount to one, and then add "
            "--column currency=none."
        )


def _doubt_amounts(layout: Layout, counts: Counter[str]) -> Iterator[str]:
    role, negative = layout.amount, counts["negative"]
    name, is_given = layout.columns[role], layout.is_given(role)
    if role == "win" and negative:
        found = (
            f"{quote(name)} is read as the gross win, yet is negative in {_count(negative, 'row')}."
        )
        if negative > MOST_NEGATIVE_WINS * counts["rows"]:
            yield f"{found} If it is the win less the stake, add {column_option('net', name)}."
        elif not (is_given or are_raised_bets(counts)):
            yield (
                f"{found} Remove any refunds. Then say what it is: --column win=NAME if a lost "
                "bet is 0 in it, or --column net=NAME if it is the win less the stake."
            )
    if role == "net" and not negative and not is_given and not counts["missing"]:
        yield (
            f"{quote(name)} is read as the net result, yet is never negative. If it is the gross "
            f"win, add {column_option('win', name)}. If it is the win less the stake, say so with "
            "--column net=NAME."
        )
    if role == "multiplier":
        never_loses = not counts["losses"] and counts["rows"] >= 20
        if never_loses or not (is_given or fits_unit_stake(counts, True)):
            yield (
                f"{quote(name)} is read as each spin's win divided by its stake, yet "
                f"{'no spin loses' if never_loses else 'the RTP would be far from 100%'}. Add a "
                "column with each spin's win."
                + ("" if never_loses else " If it is so, say it with --column multiplier=NAME.")
            )
    if layout.scale.is_guessed and not fits_unit_stake(counts, role == "win"):
        yield (
            f"there is no column of stakes. The first rows of {quote(name)} fit a stake of 1, but "
            "the whole run does not. Give the stake with --stake X, or --column stake=NAME."
        )


def _doubt_payouts(layout: Layout, counts: Counter[str]) -> Iterator[str]:
    if layout.settings.stake or layout.settings.layout:
        return
    is_tiny = 0 < counts["payouts"] < LEAST_STAKE_RTP * STAKE_UNITS * counts["weights"]
    if counts["fractions"] or is_tiny:
        name = layout.columns["win"]
        sign = f"is not whole in {_count(counts['fractions'], 'row')}"
        yield (
            f"{quote(name)} is read in hundredths of the stake, as Stake writes it, yet "
            f"{sign if counts['fractions'] else 'is too small for that'}. If it is in stakes, add "
            f"{column_option('multiplier', name)}. If it is in hundredths, add --layout stake."
        )


def _count_sign_changes(rows: Rows) -> Counter[str]:
    assert rows.order is not None
    balance, time = rows.amount[:BALANCE_ROWS], rows.order[:BALANCE_ROWS]
    signs = (np.sign(balance[1:]) * np.sign(balance[:-1]))[(np.diff(time) == 1) & (time[1:] >= 5)]
    pairs, changes = int(np.count_nonzero(signs)), int(np.count_nonzero(signs < 0))
    return Counter({"rows": len(balance), "pairs": pairs, "sign changes": changes})


def _doubt_balances(layout: Layout, counts: Counter[str]) -> Iterator[str]:
    if layout.settings.layout:
        return
    name = layout.columns["net"]
    never_falls = counts["rows"] >= ENOUGH_ROWS and not counts["negative"]
    flips = counts["sign changes"] > MOST_SIGN_CHANGES * counts["pairs"]
    if never_falls or (flips and counts["pairs"] >= ENOUGH_ROWS):
        sign, role = ("is never negative", "win") if never_falls else ("keeps changing sign", "net")
        yield (
            f"{quote(name)} is read as a running balance (won less staked, from 0), yet it {sign}. "
            "If each row holds a result of its own, add --layout rounds "
            f"{column_option(role, name)}. If it is a balance, take any opening amount off it, and "
            "add --layout thesis."
        )


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
