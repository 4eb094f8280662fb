"""Testing that logged columns are uniform, and independent of one another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.columns.samples import LoggedRun
from gia_dist.checks.columns.variables import Categories
from gia_dist.errors import SettingError
from gia_dist.profiles.columns import COLUMN_GROUPS, STEPS, coarsen_keys
from gia_dist.runs.logged import BLANK, FIRST_TEXT, ROUND, Slot
from gia_dist.stats.estimates import binomial_test
from gia_dist.wording import amount, pluralize, share_of_spins

# More values than this are put in so many bins.
MOST_CATEGORIES = 256
# Whole numbers that fill this much of their range are taken to be meant to fill it all.
DENSE = 0.75
# Where the values come this often on average, none that is possible has gone unseen.
ALL_SEEN = 20
LEAST_EXPECTED = 5  # In each cell, for Pearson's statistic.
SUSPECT_CELLS = 32
FEWEST_STUCK = 100  # Spins of one value, that show a column not to be drawn.


def estimate_design_effect(run: LoggedRun, by_group: np.ndarray, codes: Integers) -> float:
    """How many rows are worth one independent draw of a column.

    Rows may be alike within a session, or within a round that sessions share. `by_group` are the
    column's counts, and `codes` its values in the sample.
    """
    rounds, size = run.column(ROUND).codes.astype(np.int64), int(codes.max()) + 1
    by_round = np.bincount(rounds * size + codes, minlength=COLUMN_GROUPS * size).reshape(-1, size)
    (within, _), (shared, is_clear) = _measure_dispersion(by_group), _measure_dispersion(by_round)
    if is_clear:
        # The sample has only some of each round's sessions.
        shared = 1 + (shared - 1) * run.steps.sum() / run.rows
    return max(within, shared)


def _measure_dispersion(counts: np.ndarray) -> tuple[float, bool]:
    """Of group x value: Pearson's estimate, and whether it is clearly above 1."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(float)
    if min(counts.shape) < 2:
        return 1.0, False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (len(counts) - 1) * (counts.shape[1] - 1)
    effect, noise = ((counts - expected) ** 2 / expected).sum() / freedom, math.sqrt(2 / freedom)
    is_clear = bool(effect > 1 + 3 * noise)
    return max(float(effect * (1 + 2 * noise * is_clear)), 1.0), is_clear


@dataclass(frozen=True)
class UniformColumn:
    """Blanks are left out."""

    name: str
    source: str
    categories: Categories
    chances: Floats
    counts: Floats  # Of the whole run, or of the sample where there are too many values.
    codes: Integers  # Of the sample; a blank has the number of categories.
    effect: float
    values: str  # Those that were taken to be possible, in words.

    @classmethod
    def of(cls, run: LoggedRun, slot: Slot, name: str) -> "UniformColumn":
        column, counts = run.column(slot), run.counts(slot)
        if counts.level:
            seen = np.unique(column.keys[column.keys != BLANK])
            draws = np.count_nonzero((column.keys != BLANK).take(column.codes))
        else:
            seen, draws = counts.table.axes["value"], counts.table.values[..., STEPS].sum()
        if not len(seen):
            raise SettingError(f"The column {name} is declared uniform, but it is always blank.")
        low, high, chances, step = _list_possible(seen, int(draws))
        keys = column.keys if counts.level else coarsen_keys(column.keys, 0)
        places = np.where(keys == BLANK, len(low), np.searchsorted(low, keys, "right") - 1)
        codes, size = places.take(column.codes), len(low) + 1
        if counts.level:
            cells = run.groups.astype(int) * size + codes
            by_group = np.bincount(cells, minlength=COLUMN_GROUPS * size).reshape(-1, size)[:, :-1]
        else:
            table = counts.table.rekey("value", low[np.searchsorted(low, seen, "right") - 1])
            by_group = table.on(value=low).values[..., STEPS]
        categories = Categories(low, high, column.labels)
        values = pluralize(len(seen), "value")
        if step is not None:
            digits = 12 if step else 3
            values = (
                f"{amount(seen[0], digits)} to {amount(seen[-1], digits)}"
                + f" in steps of {step}" * (step > 1)
            )
        effect = estimate_design_effect(run, by_group, codes)
        total = by_group.sum(axis=0, dtype=float)
        return cls(
            name, slot[0], categories, chances, total, codes.astype(np.uint16), effect, values
        )

    @property
    def is_thin(self) -> bool:
        """Too few draws for a value that never comes to stand out."""
        return bool(self.counts.sum() * self.chances.min() / self.effect < ALL_SEEN)

    def test(self) -> tuple[float, str]:
        """The p-value, and the words for a failure."""
        if len(self.counts) == 1:
            words = (
                f"the column {self.name} is not uniform: it is always {self.categories.spell([0])}"
            )
            return float(self.counts.sum() < FEWEST_STUCK), words
        p_value, worst = _test_fit(self.counts, self.chances, self.effect)
        rate = _compare(self.counts[worst] / self.counts.sum(), self.chances[worst])
        value = self.categories.spell([worst])
        return (
            p_value,
            f"the column {self.name} is not uniform: the value furthest off is {value}, {rate}",
        )


def _compare(seen: float, due: float) -> str:
    texts = share_of_spins(seen, due)
    return f"on {texts[0]} where {texts[1]} would be expected"


def _list_possible(seen: Floats, draws: int) -> tuple[Floats, Floats, Floats, int | None]:
    """The least and greatest key of each category, its chance, and the step of a range.

    The step is None where only the values seen count, and 0 for real numbers.
    """
    is_numeric = len(seen) > 1 and seen[-1] < FIRST_TEXT
    is_sparse = len(seen) > MOST_CATEGORIES and draws < ALL_SEEN * len(seen)
    if is_numeric and not (seen % 1).any() and seen[-1] - seen[0] < 2**53:
        step = int(np.gcd.reduce((seen - seen[0]).astype(np.int64)))
        values = int(seen[-1] - seen[0]) // step + 1
        if is_sparse or len(seen) >= DENSE * values:
            edges = _cut_evenly(values)
            low, high = seen[0] + step * edges[:-1], seen[0] + step * (edges[1:] - 1)
            return low, high, np.diff(edges) / values, step
    if is_numeric and draws < 1.1 * len(seen) and is_sparse:
        cuts = np.linspace(seen[0], seen[-1], MOST_CATEGORIES + 1)
        return cuts[:-1], cuts[1:], np.full(MOST_CATEGORIES, 1 / MOST_CATEGORIES), 0
    edges = _cut_evenly(len(seen))
    return seen[edges[:-1]], seen[edges[1:] - 1], np.diff(edges) / len(seen), None


def _cut_evenly(values: int) -> Integers:
    return np.linspace(0, values, min(values, MOST_CATEGORIES) + 1).round().astype(np.int64)


def find_short_range(columns: Sequence[UniformColumn]) -> tuple[UniformColumn, int] | None:
    """A column that lacks one end of the whole numbers that all the others have; and that end."""
    for column in columns if len(columns) > 2 else ():
        others = {tuple(own.categories.low) for own in columns if own is not column}
        values, own = others.pop(), tuple(column.categories.low)
        if others or column.is_thin or len(values) < 3 or (np.diff(values) != 1).any():
            continue
        if own in (values[:-1], values[1:]):
            return column, int(values[-1] if own == values[:-1] else values[0])
    return None


def test_independence(columns: Sequence[UniformColumn]) -> tuple[float, str, tuple[str, ...]]:
    """Of the pair that fits worst: a p-value that allows for all pairs, words, and its columns."""
    tested = [(*_test_pair(*pair), pair) for pair in combinations(columns, 2)]
    p_value, words, (first, second) = min(tested, key=lambda own: own[0])
    words = f"the columns {first.name} and {second.name} are not independent: {words}"
    return p_value * len(tested), words, tuple(dict.fromkeys((first.source, second.source)))


def _test_pair(first: UniformColumn, second: UniformColumn) -> tuple[float, str]:
    """In their whole table, and in their difference, where linked reels show soonest."""
    shape = len(first.counts) + 1, len(second.counts) + 1
    cells = first.codes.astype(np.int64) * shape[1] + second.codes
    table = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)[:-1, :-1].astype(float)
    used = np.count_nonzero(table.any(axis=1)), np.count_nonzero(table.any(axis=0))
    if min(used) < 2:
        return 1.0, ""
    total, effect, steps = table.sum(), max(first.effect, second.effect), min(table.shape)
    chances = np.outer(table.sum(axis=1), table.sum(axis=0)) / total**2
    # Reels of unequal length that share a random number stop equally far along their strips.
    rows, columns = (
        own * steps // size for own, size in zip(np.indices(table.shape), table.shape, strict=True)
    )
    apart = ((columns - rows) % steps).ravel()
    sums = [np.bincount(apart, own.ravel()).astype(float) for own in (table, chances)]
    p_table, cell = _test_fit(table.ravel(), chances.ravel(), effect, fitted=int(sum(used)) - 2)
    p_apart, step = _test_fit(sums[0], sums[1], effect)
    row, column = divmod(cell, table.shape[1])
    values = first.categories.spell([row]), second.categories.spell([column])
    words = f"the pair of values furthest off is {values[0]} and {values[1]},"
    rate = _compare(table.flat[cell] / total, chances.flat[cell])
    is_same = np.array_equal(first.categories.low, second.categories.low)
    is_ordered = max(own.categories.low[-1] for own in (first, second)) < FIRST_TEXT
    if p_apart <= p_table and (is_ordered or (is_same and not step)):
        words = "they lie equally far along their ranges"
        if step:
            words = f"{second.name} lies {step}/{steps} of its range further along, wrapping round,"
        elif is_same and steps < MOST_CATEGORIES:
            words = "they are equal"
        rate = _compare(sums[0][step] / total, sums[1][step])
    return 2 * min(p_table, p_apart), f"{words} {rate}"


def _test_fit(counts: Floats, chances: Floats, effect: float, fitted: int = 0) -> tuple[float, int]:
    """One p-value for the worst cell and for Pearson's statistic; and that cell."""
    cells = np.flatnonzero(chances)
    counts, chances = counts[cells] / effect, chances[cells]
    trials, freedom = counts.sum(), len(cells) - 1 - fitted
    expected = trials * chances
    squares = (counts - expected) ** 2 / expected
    suspects = np.argsort(-squares, kind="stable")[:SUSPECT_CELLS]
    single = binomial_test(counts[suspects], trials, chances[suspects], chances[suspects])
    whole = 1.0
    if expected.min() >= LEAST_EXPECTED and freedom > 0:
        # Small cells widen the statistic's distribution: match its variance, as Satterthwaite does.
        scale = 1 + float((1 / expected).sum()) / (2 * freedom)
        whole = float(chdtrc(freedom / scale, squares.sum() / scale))
    p_value = 2 * min(whole, float(single.min()) * len(cells))
    return min(p_value, 1.0), int(cells[suspects[single.argmin()]])
