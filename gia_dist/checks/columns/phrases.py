"""The words and the plot for a table that differs between the runs."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.columns.roles import WIN
from gia_dist.checks.columns.variables import Variable
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.prize_changes import PrizeRates
from gia_dist.results.base import Line, Plot
from gia_dist.runs.logged import BLANK, FIRST_TEXT
from gia_dist.stats.contingency import Contingency
from gia_dist.stats.estimates import Z95
from gia_dist.wording import amount, frequency_moved, share_of_spins

# Other values are named with the chief one if they moved by so many errors, and half as far as it.
MOVED = 3.0
NEARLY_ALL = 0.95
MOST_PLOTTED, MOST_LISTED = 40, 4
# A value has gone if so little of it is left, and one that rose about as much took its place.
GONE, ALIKE = 0.02, 0.3


@dataclass(frozen=True)
class Phrase:
    message: str
    plot: Plot | None = None
    is_swap: bool = False  # One value has taken the place of another, as a typo makes it.
    is_rough: bool = False  # Its values are rounded ranges.


def describe_table(
    table: Contingency, target: Variable, given: Variable | None, is_whole: bool
) -> Phrase:
    """`is_whole` says that the table counts every spin."""
    stratum = int(table.stratum_strengths.argmax())
    chief, chosen = _choose_moved(table.residuals[stratum], bool(target.spell_where))
    strata = [stratum]
    if given and given.name:
        signed = table.residuals[:, chief] * np.sign(table.residuals[stratum, chief])
        strata = np.union1d(
            np.flatnonzero(signed >= max(MOVED, signed[stratum] / 2)), strata
        ).tolist()
    if table.sizes[:, strata].sum() > NEARLY_ALL * table.sizes.sum() and len(strata) > 1:
        given, strata = None, list(range(table.sizes.shape[1]))
    where = f"where {given.where(strata)}, " if given else ""
    part = Contingency(table.counts[:, strata], table.is_ordered).collapse()
    counts, rates = part.counts[:, 0], part.rates[:, 0]
    if swap := _find_swap(counts, rates, target, chief):
        return Phrase(where + swap, _plot(counts, target, where, [chief]), is_swap=True)
    if not given and (words := _move_prize(counts, rates, target, chief)):
        return Phrase(words, _plot(counts, target, where, [chief]))
    values = ""
    if (cut := _choose_cut(part, chosen)) is not None:
        chosen, top = np.arange(cut + 1, len(target)), target.categories.high[cut]
        values = "filled" if top == BLANK else f"above {target.categories.spell_key(top)}"
    elif not rates[:, chief].all():
        # Those that came or went are told of alone.
        chosen = chosen[counts[int(rates[0, chief] > 0), chosen] == 0]
    before, after = rates[:, chosen].sum(axis=1)
    values = values or target.categories.spell(chosen)
    if target.spell_where:
        message = state_rates(target.where(chosen.tolist()), before, after, is_whole)
    elif before and after:
        message = state_rates(f"{target.name} is {values}", before, after)
    else:
        message = _state_absence(target.name, values, before, after, is_whole)
    return Phrase(where + message, _plot(counts, target, where, chosen.tolist()))


def describe_items(table: Contingency, target: Variable) -> Phrase:
    """Of several columns' values pooled."""
    chief, chosen = _choose_moved(table.residuals[0], False)
    counts = table.counts[:, 0]
    if not counts[:, chief].all():
        chosen = chosen[counts[int(counts[0, chief] > 0), chosen] == 0]
    before, after = table.rates[:, 0, chosen].sum(axis=1)
    values = target.categories.spell(chosen)
    message = frequency_moved(f"in {target.name}, the share of {values}", before, after)
    if not (before and after):
        odds = amount(1 / max(before, after), 3)
        change = "has appeared, as" if after else "never comes up; in the baseline it was"
        message = f"in {target.name}, {values} {change} 1 value in {odds}"
    return Phrase(message, _plot(counts, target, "", chosen.tolist(), "values"))


def _choose_moved(moves: Floats, prefers_rise: bool) -> tuple[int, Integers]:
    """The category that moved most, and all that moved with it."""
    chief = int(np.argmax(moves if prefers_rise and moves.max() > MOVED else np.abs(moves)))
    alike = moves * np.sign(moves[chief]) >= max(MOVED, abs(moves[chief]) / 2)
    return chief, np.union1d(np.flatnonzero(alike), [chief])


def _choose_cut(table: Contingency, chosen: Integers) -> int | None:
    """The category above which the spins tell more than the chosen ones do, if there is one."""
    if not table.is_ordered:
        return None
    tails, counts = np.abs(table.tail_residuals(0)), table.counts[:, 0]
    moved = np.sqrt((table.residuals[0, chosen] ** 2).sum())
    # A cap piles spins up at one run's greatest value, which the other run passes.
    top = min(int(np.flatnonzero(own).max()) for own in counts)
    if (
        top in chosen
        and tails[top] > max(MOVED, moved / 2)
        and counts[:, top].min() < counts[:, top].max() / 2
    ):
        return top
    cut = int(tails.argmax())
    is_scattered = len(chosen) > MOST_LISTED and counts[:, chosen].all()
    return cut if tails[cut] > (0.6 if is_scattered else 1.2) * moved else None


def state_rates(subject: str, before: float, after: float, is_whole: bool = True) -> str:
    texts = share_of_spins(before, after, spin="spin" if is_whole else "sampled spin")
    return f"{subject} on {texts[1]}, against {texts[0]} in the baseline"


def _state_absence(name: str, values: str, before: float, after: float, is_whole: bool) -> str:
    rate = share_of_spins(before, after)[int(after > 0)]
    if after:
        seen = "the baseline" if is_whole else "the baseline's sample"
        return f"{name} is {values} on {rate}, and never was in {seen}"
    seen = "" if is_whole else " in the candidate's sample"
    return f"{name} is never {values}{seen}; in the baseline it was, on {rate}"


def state_swap(target: Variable, old: float, new: float) -> str:
    before, after = map(target.categories.spell_key, (old, new))
    if target.series[0].unit and BLANK < min(old, new) <= max(old, new) < FIRST_TEXT:
        name = "the game" if target.name == WIN else target.name
        return f"{name} paid {before} and now pays {after}"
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


def _plot(
    counts: Floats, target: Variable, where: str, marked: list[int], noun: str = "spins"
) -> Plot:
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
    return Plot(
        f"{axis} {where}".rstrip(", "), axis, f"share of {noun}", labels, lines, True, places
    )
