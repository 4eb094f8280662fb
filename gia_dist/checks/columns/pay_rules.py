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
# The columns must foretell so much of what the commonest amount alone does not; each adds so much.
DECIDED, GAIN = 0.6, 0.005
MOST_ENTRIES = 3


def find_deciding(amount: Variable, candidates: Sequence[Variable]) -> Variable | None:
    """By forward selection, on both runs pooled and without labels."""
    pays = amount.categories.high > 0
    rows = [np.flatnonzero(pays.take(own))[:LOOKED_AT] for own in amount.codes]

    def pick(variable: Variable) -> Integers:
        return np.concatenate(
            [own[at] for own, at in zip(variable.codes, rows, strict=True)]
        ).astype(int)

    amounts, columns = pick(amount), {own: pick(own) for own in candidates[-MOST_CANDIDATES:]}
    if len(amounts) < 50:
        return None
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
        return None
    return reduce(cross, sorted(chosen, key=candidates.index))  # type: ignore[arg-type]


def _foretell(strata: Integers, amounts: Integers) -> float:
    """The share of rows with their stratum's commonest amount, not counting the first of each."""
    cells, counts = np.unique(strata << 9 | amounts, return_counts=True)
    firsts = np.flatnonzero(np.diff(cells >> 9, prepend=-1))
    return float((np.maximum.reduceat(counts, firsts) - 1).sum() / len(amounts))


def test_rule(tester: Tester, amount: Variable, deciding: Variable) -> Difference | None:
    """Whether each stratum pays its usual amount as often in both runs."""
    counts = tester.count(deciding, amount).sum(axis=0)
    pays = amount.categories.high > 0
    usual = np.where((counts * pays).any(axis=1), (counts * pays).argmax(axis=1), -1)
    pairs = zip(amount.codes, deciding.codes, strict=True)
    is_usual = [(own == usual.take(strata)).astype(np.uint16) for own, strata in pairs]
    target = replace(amount, codes=is_usual, categories=number_categories(2), is_ordered=False)
    found = tester.test_samples("rule", target, deciding)
    if found is None or found.p_value >= WORTH_WORDS:
        return found
    squares = (Contingency(tester.count(deciding, target)).residuals ** 2).sum(axis=1)
    worst = np.argsort(-squares, kind="stable")[:MOST_ENTRIES]
    entries = [
        f"where {deciding.where([at])}, {words}"
        for at in worst[squares[worst] >= min(squares.max(), 25)].tolist()
        if (words := _state_entry(amount, deciding, at))
    ]
    if entries:
        return replace(found, phrase=Phrase("; ".join(entries), is_swap=True))
    plain = tester.test_samples("rule", amount, deciding)
    message = f"where {deciding.where([int(worst[0])])}, {amount.name} pays otherwise"
    has_words = plain is not None and plain.phrase.message
    return replace(found, phrase=plain.phrase if plain and has_words else Phrase(message))


def _state_entry(amount: Variable, deciding: Variable, stratum: int) -> str | None:
    """If the stratum's commonest amount has gone, and another is commonest."""
    paid = []
    for column, strata in zip(amount.series[0].columns, deciding.codes, strict=True):
        keys = column.keys[column.codes[strata == stratum]]
        paid.append(np.unique(keys[keys > 0] if (keys > 0).any() else keys, return_counts=True))
    old, new = (keys[counts.argmax()] for keys, counts in paid)
    is_rule = all(counts.max() >= 0.5 * counts.sum() for _, counts in paid)
    left = paid[1][1][paid[1][0] == old].sum() / paid[1][1].sum()
    return state_swap(amount, old, new) if is_rule and left <= 0.02 else None
