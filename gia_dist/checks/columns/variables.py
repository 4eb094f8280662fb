"""The samples' columns as categories that both runs share, and what is derived from those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.columns.roles import Series
from gia_dist.profiles.columns import coarsen_keys
from gia_dist.profiles.kernels import Codes
from gia_dist.runs.logged import BLANK, FIRST_TEXT, Column
from gia_dist.wording import amount

MOST_CATEGORIES = 256
# Past that many, the commonest values stay apart, and those between them are put in bands.
COMMONEST, FEWEST_APART = 80, 12
_CUTS = np.concatenate([np.arange(1, 16) / 16, 1 - 0.5 ** np.arange(4.5, 20, 0.5)])
MOST_NAMED = 6


@dataclass(frozen=True)
class Categories:
    """Ranges of keys, in rising order."""

    low: Floats
    high: Floats
    labels: Mapping[float, str]
    suffix: str = ""

    def __len__(self) -> int:
        return len(self.low)

    def spell_key(self, key: float) -> str:
        if key in self.labels:
            return self.labels[key] if key < FIRST_TEXT else repr(self.labels[key])
        if abs(key) >= FIRST_TEXT:
            return "blank" if key == BLANK else "one of some other texts"
        # An amount that was divided by an odd stake has endless digits.
        is_endless = self.suffix and amount(key, 5) != amount(key) and abs(key) < 100
        return amount(key, 4 if is_endless else 6) + self.suffix

    def spell(self, chosen: Sequence[int] | Integers) -> str:
        """Of rising categories, such as "3 to 5 or 9"."""
        spans: list[list[int]] = []
        for at in chosen:
            if (
                spans
                and spans[-1][-1] == at - 1
                and self._is_number(at - 1)
                and self._is_number(at)
            ):
                spans[-1].append(at)
            else:
                spans.append([at])
        words = list(dict.fromkeys(word for span in spans for word in self._spell_span(span)))
        if len(words) > MOST_NAMED:
            words[MOST_NAMED - 1 :] = [f"one of {len(words) - MOST_NAMED + 1} others"]
        return " or ".join([", ".join(words[:-1]), words[-1]] if len(words) > 2 else words)

    def _is_number(self, at: int) -> bool:
        return (
            self.low[at] > BLANK and self.high[at] < FIRST_TEXT and self.low[at] not in self.labels
        )

    def _spell_span(self, span: list[int]) -> list[str]:
        low, high = self.low[span], self.high[span]
        if len(span) <= 2 and (low == high).all():
            return [self.spell_key(key) for key in low]
        if high[-1] >= FIRST_TEXT:
            return ["one of some other texts"]
        return [f"{self.spell_key(low[0])} to {self.spell_key(high[-1])}"]


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    series: tuple[Series, ...]  # What it is made of.
    codes: list[Codes]  # Each run's sample.
    categories: Categories
    is_ordered: bool = False
    spell_where: Callable[[Sequence[int]], str] | None = None  # In place of "NAME is VALUES".

    def __len__(self) -> int:
        return len(self.categories)

    def where(self, chosen: Sequence[int]) -> str:
        if self.spell_where:
            return self.spell_where(chosen)
        return f"{self.name} is {self.categories.spell(chosen)}"


def categorize(
    series: Series, suffix: str = "", most: int = MOST_CATEGORIES, columns: Sequence[Column] = ()
) -> Variable:
    """From both runs pooled, without labels. `columns` stand in for the series' own."""
    columns = columns or series.columns
    rounded = [coarsen_keys(column.keys, 0) for column in columns]
    keys = np.unique(np.concatenate(rounded))
    places = [np.searchsorted(keys, own) for own in rounded]
    firsts = np.arange(len(keys))
    if len(keys) > most:
        counts = sum(
            np.bincount(own, np.bincount(column.codes, minlength=len(own)), len(keys))
            for own, column in zip(places, columns, strict=True)
        )
        firsts = _choose_bands(keys, np.asarray(counts), COMMONEST * most // MOST_CATEGORIES)
    bands = [(np.searchsorted(firsts, own, "right") - 1).astype(np.uint16) for own in places]
    labels = {key: text for column in columns for key, text in column.labels.items()}
    categories = Categories(
        keys[firsts], keys[np.append(firsts[1:], len(keys)) - 1], labels, suffix
    )
    codes = [own.take(column.codes) for own, column in zip(bands, columns, strict=True)]
    return Variable(series.name, (series,), codes, categories, bool(keys[-1] < FIRST_TEXT))


def _choose_bands(keys: Floats, counts: Floats, commonest: int) -> Integers:
    """The first key of each. The bands narrow towards the top, where a cap or a top prize lies."""
    apart = np.argsort(-counts, kind="stable")[:commonest]
    apart = apart[counts[apart] >= FEWEST_APART]
    rest = counts.copy()
    rest[apart] = 0
    cuts = np.searchsorted(np.cumsum(rest), _CUTS * rest.sum()) + 1
    kinds = np.searchsorted(keys, [BLANK / 2, FIRST_TEXT])
    firsts = np.unique(np.concatenate([[0], apart, apart + 1, cuts, kinds]))
    return firsts[firsts < len(keys)]


def number_categories(size: int) -> Categories:
    return Categories(np.arange(float(size)), np.arange(float(size)), {})


def cross(first: Variable | None, second: Variable | None) -> Variable | None:
    """With a category for each pair of theirs that occurs. Past 65,536, the rarest are joined."""
    if first is None or second is None:
        return first or second
    cells = [
        a.astype(np.int32) * len(second) + b for a, b in zip(first.codes, second.codes, strict=True)
    ]
    counts = np.sum([np.bincount(own, minlength=len(first) * len(second)) for own in cells], axis=0)
    pairs = np.flatnonzero(counts)
    pairs = pairs[np.argsort(-counts[pairs], kind="stable")[: 2**16]]
    places = np.full(len(counts), len(pairs) - 1, np.uint16)
    places[pairs] = np.arange(len(pairs))

    def spell(chosen: Sequence[int]) -> str:
        major, minor = divmod(int(pairs[chosen[0]]), len(second))
        return f"{first.where([major])} and {second.where([minor])}"

    codes, series = [places.take(own) for own in cells], first.series + second.series
    return Variable("", series, codes, number_categories(len(pairs)), spell_where=spell)


def lag(variable: Variable, follows: Sequence[np.ndarray]) -> Variable:
    """Its value in the spin before. The last category is for the spins that have none."""
    size = len(variable)
    codes = [
        np.where(has, np.roll(own, 1), np.uint16(size))
        for own, has in zip(variable.codes, follows, strict=True)
    ]

    def spell(chosen: Sequence[int]) -> str:
        if chosen[0] == size:
            return "no spin came before"
        known = [at for at in chosen if at < size]
        return f"{variable.name} was {variable.categories.spell(known)} in the spin before"

    name = f"{variable.name} of the spin before"
    return Variable(name, variable.series, codes, number_categories(size + 1), spell_where=spell)


def subtract(variable: Variable, other: Variable) -> Variable:
    """How many values apart the two lie, going round. Linked reels show in that soonest."""
    size = max(len(variable), len(other) - bool(other.spell_where))
    steps = (np.arange(-size, size + 1) % size).astype(np.uint16)
    codes = [
        steps.take(a + np.uint16(size) - b)
        for a, b in zip(variable.codes, other.codes, strict=True)
    ]

    def spell(chosen: Sequence[int]) -> str:
        if list(chosen) == [0] and (other.spell_where or len(other) == len(variable)):
            return f"{variable.name} equals {other.name}"
        return f"{variable.name} is {numbers.spell(chosen)} on from {other.name}, counting round,"

    numbers = number_categories(size)
    return Variable(variable.name, variable.series + other.series, codes, numbers, False, spell)


def mark_paying(variable: Variable) -> Variable:
    pays = (variable.categories.high > 0).astype(np.uint16)
    codes, words = [pays.take(own) for own in variable.codes], {0.0: "0", 1.0: "above 0"}
    categories = replace(number_categories(2), labels=words)
    return replace(variable, codes=codes, categories=categories)
