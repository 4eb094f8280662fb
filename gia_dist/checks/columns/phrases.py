"""The words and the plot for a table that differs between the runs."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.columns.variables import Variable
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.prize_changes import PrizeRates
from gia_dist.results.base import Line, Plot
from gia_dist.runs.logged import BLANK, FIRST_TEXT
from gia_dist.stats.contingency import Contingency
from gia_dist.stats.estimates import Z95
from gia_dist.wording import share_of_spins

# Other values are named with the chief one if they moved by so many errors, and half as far as it.
MOVED = 3.0
MOST_PLOTTED = 40
# A value has gone if so little of it is left, and one that rose about as much took its place.
GONE, ALIKE = 0.02, 0.3


@dataclass(frozen=True)
class Phrase:
    message: str
    plot: Plot | None = None
    is_swap: bool = False  # One value has taken the place of another, as a typo makes it.


def describe_table(
    table: Contingency, target: Variable, given: Variable | None, is_whole: bool
) -> Phrase:
    """`is_whole` says that the table counts every spin."""
    squares = table.residuals**2
    stratum = int(np.argmax(np.maximum(squares - 4, 0).sum(axis=1) + 1e-6 * squares.max(axis=1)))
    moves = table.residuals[stratum]
    chief = int(np.argmax(np.abs(moves)))
    if target.spell_where and moves.max() > MOVED:
        chief = int(np.argmax(moves))
    signed = table.residuals * np.sign(moves[chief])
    least = max(MOVED, abs(moves[chief]) / 2)
    chosen, strata = np.union1d(np.flatnonzero(signed[stratum] >= least), [chief]), [stratum]
    if given and given.name:
        chosen = np.array([chief]) if len(chosen) > 3 else chosen
        strata = np.union1d(np.flatnonzero(signed[:, chief] >= least), strata).tolist()
    where = f"where {given.where(strata)}, " if given else ""
    counts = table.counts[:, strata].sum(axis=1)
    rates = counts / counts.sum(axis=1, keepdims=True)
    if swap := _find_swap(counts, rates, target, chief):
        return Phrase(where + swap, _plot(counts, target, where, [chief]), is_swap=True)
    if not given and (words := _move_prize(counts, rates, target, chief)):
        return Phrase(words, _plot(counts, target, where, [chief]))
    subject = target.where(chosen.tolist())
    tails = table.tail_residuals(stratum) if table.is_ordered else np.zeros(1)
    cut = int(np.argmax(np.abs(tails)))
    if abs(tails[cut]) > 1.2 * np.sqrt(squares[stratum, chosen].sum()) and rates[:, chief].all():
        chosen = np.arange(cut + 1, len(target))
        top = target.categories.high[cut]
        side = "is not blank" if top == BLANK else f"is above {target.categories.spell_key(top)}"
        subject = f"{target.name} {side}"
    elif not rates[:, chief].all():
        # Those that came or went are told of alone.
        chosen = chosen[counts[int(rates[0, chief] > 0), chosen] == 0]
        subject = target.where(chosen.tolist())
    before, after = rates[:, chosen].sum(axis=1)
    message = where + state_rates(subject, before, after, is_whole)
    return Phrase(message, _plot(counts, target, where, chosen.tolist()))


def state_rates(subject: str, before: float, after: float, is_whole: bool = True) -> str:
    texts = share_of_spins(before, after, spin="spin" if is_whole else "sampled spin")
    return f"{subject} on {texts[1]}, against {texts[0]} in the baseline"


def state_swap(target: Variable, old: float, new: float) -> str:
    before, after = map(target.categories.spell_key, (old, new))
    if target.series[0].is_amount and BLANK < min(old, new) <= max(old, new) < FIRST_TEXT:
        return f"{target.name} paid {before} and now pays {after}"
    return f"{target.name} was {before} and is now {after}"


def _find_swap(counts: Floats, rates: Floats, target: Variable, chief: int) -> str | None:
    change = rates[1] - rates[0]
    old, new = int(change.argmin()), int(change.argmax())
    old, new = (chief, new) if change[chief] < 0 else (old, chief)
    low, high = target.categories.low, target.categories.high
    is_exact = (low[[old, new]] == high[[old, new]]).all() and not target.spell_where
    # Else the value's share may just as well have been spread over all the others.
    is_taken = abs(change[new] + change[old]) <= ALIKE * change[new] and (
        change[new] > 0.2 * rates[0, new]
    )
    if is_exact and is_taken and rates[1, old] <= GONE * rates[0, old] and counts[0, old] >= 5:
        return state_swap(target, low[old], low[new])
    return None


def _move_prize(counts: Floats, rates: Floats, target: Variable, chief: int) -> str | None:
    low, high = target.categories.low, target.categories.high
    if target.series[0].kind != "part" or target.categories.suffix != "x":
        return None
    prizes = PrizeRates(low.clip(0) - 1, rates, counts.sum(axis=1), low == high, stakes_vary=False)
    other = prizes.partners.get(chief)
    if other is None or not prizes.is_exact[[chief, other]].all():
        return None
    return f"in {target.name}, {prizes.explain_prize(chief).message}"


def _plot(counts: Floats, target: Variable, where: str, marked: list[int]) -> Plot:
    near = np.argsort(np.abs(np.arange(len(target)) - marked[0]), kind="stable")
    shown = np.sort(near[counts.sum(axis=0)[near] > 0][:MOST_PLOTTED])
    # One value that most spins have would flatten the others.
    shown = shown[(counts[:, shown].sum(axis=0) < 0.5 * counts.sum()) | np.isin(shown, marked)]
    steps = counts.sum(axis=1, keepdims=True)
    rates = counts[:, shown] / steps
    errors = Z95 * np.sqrt(rates * (1 - rates) / steps)
    lines = [
        Line(name, rate.tolist(), error.tolist())
        for name, rate, error in zip(RUN_NAMES, rates, errors, strict=True)
    ]
    axis = " less ".join(own.name for own in target.series) if target.spell_where else target.name
    labels = [target.categories.spell([at]) for at in shown]
    places = np.flatnonzero(np.isin(shown, marked)).tolist()
    return Plot(f"{axis} {where}".rstrip(", "), axis, "share of spins", labels, lines, True, places)
