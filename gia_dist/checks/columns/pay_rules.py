"""Pay rules: where a few columns decide an amount, a changed amount is an entry of a pay table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.checks.columns.phrases import Phrase, state_swap
from gia_dist.checks.columns.testing import WORTH_WORDS, Difference, Tester
from gia_dist.checks.columns.variables import Variable, cross, number_categories
from gia_dist.stats.contingency import Contingency

LOOKED_AT = 3000  # Paying spins of each run.
MOST_DECIDING = 3
MOST_CANDIDATES = 48
LEFT = 0.1  # Wins on several lines may still add up to an amount that has gone.
# The columns must foretell so much of what the commonest amount alone does not; each adds so much.
DECIDED, GAIN = 0.6, 0.005
# So many entries are named. Past the first, each needs this chi-square.
MOST_ENTRIES, CLEAR_SQUARE = 3, 25


def find_deciding(amount: Variable, candidates: Sequence[Variable]) -> list[Variable]:
    """By forward selection, on both runs pooled and without labels."""
    pays = amount.categories.high > 0
    rows = [np.flatnonzero(pays.take(own))[:LOOKED_AT] for own in amount.codes]

    def pick(variable: Variable) -> Integers:
        return np.concatenate(
            [own[at] for own, at in zip(variable.codes, rows, strict=True)]
        ).astype(int)

    amounts, columns = pick(amount), {own: pick(own) for own in candidates[-MOST_CANDIDATES:]}
    if len(amounts) < 50:
        return []
    strata = np.zeros(len(amounts), np.int64)
    chosen: list[Variable] = []
    accuracy = blind = _foretell(strata, amounts)
    while columns and len(chosen) < MOST_DECIDING:
        scores = {own: _foretell(strata << 9 | codes, amounts) for own, codes in columns.items()}
        # Of columns that do about as well, the earliest is nearest the pay table.
        best = next(own for own in scores if scores[own] >= max(scores.values()) - GAIN / 2)
        if scores[best] < accuracy + GAIN:
            break
        strata, accuracy = strata << 9 | columns.pop(best), scores[best]
        chosen.append(best)
    if not chosen or accuracy - blind < DECIDED * (1 - blind):
        return []
    return sorted(chosen, key=candidates.index)


def _foretell(strata: Integers, amounts: Integers) -> float:
    """The share of rows with their stratum's commonest amount, not counting the first of each."""
    cells, counts = np.unique(strata << 9 | amounts, return_counts=True)
    firsts = np.flatnonzero(np.diff(cells >> 9, prepend=-1))
    return float((np.maximum.reduceat(counts, firsts) - 1).sum() / len(amounts))


def test_rule(
    tester: Tester, amount: Variable, deciding: Sequence[Variable], held: Variable | None
) -> Difference | None:
    """Whether each stratum pays its usual amount as often in both runs."""
    strata = _cross_all([*deciding, held] if held and held not in deciding else deciding)
    target = _mark_usual(tester, amount, strata)
    found = tester.test_samples("rule", target, strata)
    if found is None or found.p_value >= WORTH_WORDS:
        return found
    if entries := _list_entries(tester, amount, deciding):
        named = [own for own in deciding if any(own in used for used in entries.values())]
        given = tuple(series for own in named for series in own.series)
        return replace(found, given=given, phrase=Phrase("; ".join(entries), is_swap=True))
    plain = tester.test_samples("rule", amount, strata)
    if plain is not None and plain.phrase.message:
        return replace(found, phrase=plain.phrase)
    worst = Contingency(tester.count(strata, target)).stratum_strengths.argmax()
    return replace(
        found, phrase=Phrase(f"where {strata.where([int(worst)])}, {amount.name} pays otherwise")
    )


def _cross_all(variables: Sequence[Variable]) -> Variable:
    return reduce(cross, variables)  # type: ignore[arg-type]


def _mark_usual(tester: Tester, amount: Variable, strata: Variable) -> Variable:
    paid = tester.count(strata, amount).sum(axis=0) * (amount.categories.high > 0)
    usual = np.where(paid.any(axis=1), paid.argmax(axis=1), -1)
    pairs = zip(amount.codes, strata.codes, strict=True)
    is_usual = [(own == usual.take(places)).astype(np.uint16) for own, places in pairs]
    return replace(amount, codes=is_usual, categories=number_categories(2), is_ordered=False)


def _list_entries(
    tester: Tester, amount: Variable, deciding: Sequence[Variable]
) -> dict[str, list[Variable]]:
    """The words for each entry of the pay table that changed, with the columns that they name."""
    strata = _cross_all(deciding)
    table = Contingency(tester.count(strata, _mark_usual(tester, amount, strata)))
    squares = (table.residuals**2).sum(axis=1)
    worst = np.argsort(-squares, kind="stable")[:MOST_ENTRIES]
    entries = {}
    for at in worst[squares[worst] >= max(min(squares.max(), CLEAR_SQUARE), 1)].tolist():
        row = int(np.argmax(strata.codes[0] == at))
        conditions = _drop_needless({own: int(own.codes[0][row]) for own in deciding})
        if words := _state_entry(amount, [own == at for own in strata.codes]):
            where = " and ".join(own.where([code]) for own, code in conditions.items())
            entries[f"where {where}, {words}"] = list(conditions)
    return entries


def _drop_needless(conditions: dict[Variable, int]) -> dict[Variable, int]:
    """Those that the others imply."""

    def count(some: dict[Variable, int]) -> int:
        return int(np.all([own.codes[0] == code for own, code in some.items()], axis=0).sum())

    spins = count(conditions)
    for variable in reversed(list(conditions)):
        others = {own: code for own, code in conditions.items() if own is not variable}
        if others and count(others) == spins:
            conditions = others
    return conditions


def _state_entry(amount: Variable, rows: Sequence[np.ndarray]) -> str | None:
    """If the commonest amount of each run's rows has gone, and another is commonest."""
    paid = []
    for column, own in zip(amount.series[0].columns, rows, strict=True):
        keys = column.keys[column.codes[own]]
        paid.append(np.unique(keys[keys > 0] if (keys > 0).any() else keys, return_counts=True))
    old, new = (keys[counts.argmax()] for keys, counts in paid)
    is_rule = all(counts.max() >= 0.5 * counts.sum() for _, counts in paid)
    left = paid[1][1][paid[1][0] == old].sum() / paid[1][1].sum()
    return state_swap(amount, old, new) if is_rule and left <= LEFT else None
