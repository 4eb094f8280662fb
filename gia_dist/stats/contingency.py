"""Tests that a category has one distribution in two runs, within each stratum.

Pearson's statistics, which take the rows for independent, only screen. Whatever they pass is tested
again with groups of sessions as the units, so dependent rows raise no false alarm.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from gia_dist.arrays import Floats, Integers
from gia_dist.lazy import cached
from gia_dist.stats import significance

FEWEST = 6  # A cell with fewer rows in it, or beside it, could never reject.
SCREEN = 0.01
BEYOND_DOUBT = 1e-30
SUSPECTS = 8
MOST_CELLS = 8192  # That are counted by group.
_LEVELS = np.concatenate(
    [0.5 ** np.arange(2, 6), np.arange(3, 6) / 8, 1 - 0.5 ** np.r_[2:8, 8:24:0.5]]
)
_TINY = 1e-300

# For some strata, and for each way of grouping the rows: run x group x stratum x category.
GroupCounter = Callable[[Integers], Iterable[Floats]]


@dataclass(frozen=True)
class Contingency:
    counts: Floats  # Run x stratum x category.
    is_ordered: bool = False
    has_tails: bool = False  # Each stratum's upper tails are tested, as a lone one's always are.

    @cached
    def sizes(self) -> Floats:
        """Run x stratum."""
        return self.counts.sum(axis=2)

    @cached
    def shares(self) -> Floats:
        """Of both runs pooled, within each stratum."""
        return self.counts.sum(axis=0) / np.maximum(self.sizes.sum(axis=0), 1)[:, None]

    @cached
    def rates(self) -> Floats:
        return self.counts / np.maximum(self.sizes, 1)[..., None]

    @cached
    def _information(self) -> Floats:
        return self.sizes.prod(axis=0) / np.maximum(self.sizes.sum(axis=0), 1)

    @cached
    def _is_testable(self) -> np.ndarray:
        pooled = self.counts.sum(axis=0)
        least = np.minimum(pooled, self.sizes.sum(axis=0)[:, None] - pooled)
        return (least >= FEWEST) & (self._information[:, None] > 0)

    @cached
    def residuals(self) -> Floats:
        """Pearson's, by stratum and category: above 0 where the candidate has more."""
        scale = np.sqrt(self._information[:, None] / np.maximum(self.shares, _TINY))
        return (self.rates[1] - self.rates[0]) * scale * self._is_testable

    @cached
    def _cell_squares(self) -> Floats:
        return self.residuals**2 / np.maximum(1 - self.shares, _TINY)

    def tail_residuals(self, stratum: int) -> Floats:
        """For each category, of the share that lies above it."""
        below = self.shares[stratum].cumsum()
        gap = (self.rates[0, stratum] - self.rates[1, stratum]).cumsum()
        variance = below * (1 - below)
        is_testable = variance * self.sizes[:, stratum].sum() >= FEWEST - 1
        return is_testable * gap * np.sqrt(self._information[stratum] / np.maximum(variance, _TINY))

    @cached
    def _scores(self) -> tuple[Integers, Floats]:
        """Each score's stratum, and its values: mid-ranks, and perhaps tails."""
        strata = np.flatnonzero((self._is_testable.sum(axis=1) > 2) & self.is_ordered)
        below = self.shares[strata].cumsum(axis=1)
        ranks = below - self.shares[strata] / 2
        if not (self.has_tails or len(self.shares) == 1) or not len(strata):
            return strata, ranks
        cuts = [self._choose_cuts(stratum) for stratum in strata.tolist()]
        tails = np.arange(ranks.shape[1]) > np.concatenate(cuts)[:, None]
        return np.append(strata, strata.repeat(list(map(len, cuts)))), np.vstack([ranks, tails])

    def _choose_cuts(self, stratum: int) -> Integers:
        """The categories above which a tail is tested. They crowd towards the top."""
        levels = _LEVELS if len(self.shares) == 1 else _LEVELS[_LEVELS > 0.7]
        below = self.shares[stratum].cumsum()
        cuts = np.unique(np.searchsorted(below, levels).clip(max=len(below) - 1))
        return cuts[self.tail_residuals(stratum)[cuts] != 0]

    @cached
    def _score_squares(self) -> Floats:
        strata, scores = self._scores
        shares, gaps = self.shares[strata], self.rates[1, strata] - self.rates[0, strata]
        variance = (shares * scores**2).sum(axis=1) - (shares * scores).sum(axis=1) ** 2
        information = self._information[strata] / np.maximum(variance, _TINY)
        return (gaps * scores).sum(axis=1) ** 2 * information

    @cached
    def _pearson(self) -> tuple[float, float]:
        """The statistic and its degrees of freedom."""
        freedom = ((1 - self.shares) * self._is_testable).sum()
        return float((self.residuals**2).sum()), float(freedom)

    @cached
    def strength(self) -> float:
        """How much of a chi-square lies beyond chance. It ranks differences, and tests nothing."""
        statistic, freedom = self._pearson
        cells = _soft_sum(self._cell_squares, self._is_testable.sum())
        scores = _soft_sum(self._score_squares, len(self._score_squares))
        is_nested = self.has_tails or len(self.shares) == 1
        scores = self._score_squares.max(initial=0) if is_nested else scores
        return max(cells, float(scores), statistic - freedom - 3 * math.sqrt(2 * freedom))

    @cached
    def stratum_strengths(self) -> Floats:
        """Like `strength`, for each stratum."""
        chance = 2 * math.log(self._is_testable.sum() + 1)
        cells = np.maximum(self._cell_squares - chance, 0).sum(axis=1)
        freedom = ((1 - self.shares) * self._is_testable).sum(axis=1)
        noise = 2 * math.log(len(freedom))
        table = (self.residuals**2).sum(axis=1) - freedom - (3 + noise) * np.sqrt(2 * freedom)
        found = np.maximum(cells, table) + 1e-6 * self._cell_squares.max(axis=1)
        np.maximum.at(found, self._scores[0], self._score_squares - noise)
        return found

    @cached
    def density(self) -> float:
        """The strength for a share of the rows, where it lies. It is high if few strata hold it."""
        strengths, shares = self.stratum_strengths, self.sizes.sum(axis=0) / self.sizes.sum()
        return float(strengths**2 @ (1 / np.maximum(shares, _TINY)) / max(strengths.sum(), _TINY))

    @cached
    def strength_alone(self) -> float:
        """Without the strata; and then also without the commonest category, which dilutes it."""
        whole = self.collapse()
        rest = whole.counts * (np.arange(whole.shares.size) != whole.shares.argmax())
        return max(whole.strength, Contingency(rest, self.is_ordered).strength)

    def collapse(self) -> "Contingency":
        return Contingency(self.counts.sum(axis=1, keepdims=True), self.is_ordered)

    def test(self, count_groups: GroupCounter, as_table: bool = True) -> float:
        """One p-value for the worst cell, the worst score and, with `as_table`, the whole."""
        cells, scores = int(self._is_testable.sum()), len(self._score_squares)
        if not cells:
            return 1.0
        statistic, freedom = self._pearson
        has_table = as_table and freedom > 1.5
        kinds = 1 + bool(scores) + has_table
        suspect_cells = _screen(self._cell_squares.ravel(), cells)
        suspect_scores = _screen(self._score_squares, scores)
        p_table = float(chdtrc(freedom, statistic)) if has_table else 1.0
        strata, categories = np.divmod(suspect_cells, self.shares.shape[1])
        strata = np.append(strata, self._scores[0][suspect_scores])
        if not len(strata) and p_table >= SCREEN:
            return 1.0
        weights = np.vstack(
            [
                np.arange(self.shares.shape[1]) == categories[:, None],
                self._scores[1][suspect_scores],
            ]
        )
        tried = np.repeat([cells, scores], [len(suspect_cells), len(suspect_scores)])
        largest = np.argsort(-self._is_testable.sum(axis=1), kind="stable")
        largest = largest[: max(MOST_CELLS // self.shares.shape[1], 1)]
        counted = np.union1d(strata, largest) if p_table < SCREEN else np.unique(strata)
        places, p_value = np.searchsorted(counted, strata), 0.0
        for counts in count_groups(counted):
            own = float((_test_weights(counts, places, weights) * tried).min(initial=1))
            if p_table < min(SCREEN, own) and own > BEYOND_DOUBT:
                table = self._test_table(counts[:, :, np.isin(counted, largest)], np.sort(largest))
                own = min(own, max(p_table, table))
            p_value = max(p_value, own)
        return min(1.0, kinds * p_value)

    def _test_table(self, counts: Floats, strata: Integers) -> float:
        """Pearson's statistic, less each group's product with itself, against its own spread.

        The spread is the greater of that under random labels and that from the groups' variances.
        """
        shares, sizes, kept = self.shares[strata], self.sizes[:, strata], self._is_testable[strata]
        residuals = counts - counts.sum(axis=3, keepdims=True) * shares
        scale = 1 / np.sqrt(np.maximum(self._information[strata, None] * shares, _TINY))
        share = sizes[1] / np.maximum(sizes.sum(axis=0), 1)
        signs = np.array([-share, 1 - share])[:, None, :, None]
        terms = (residuals * scale * signs)[..., kept].reshape(-1, kept.sum())
        relabelled = (residuals * scale * np.sqrt(share * (1 - share))[:, None])[..., kept]
        statistic = float((terms.sum(axis=0) ** 2).sum() - (terms**2).sum())
        return max(_tail(statistic, own.reshape(terms.shape)) for own in (terms, relabelled))


def _soft_sum(squares: Floats, tried: int) -> float:
    return float(np.maximum(squares - 2 * math.log(tried + 1), 0).sum())


def _screen(squares: Floats, tried: int) -> Integers:
    found = np.flatnonzero(squares > 6)
    found = found[np.argsort(-squares[found], kind="stable")[:SUSPECTS]]
    return found[chdtrc(1, squares[found]) * tried < SCREEN]


def _test_weights(counts: Floats, strata: Integers, weights: Floats) -> Floats:
    own = counts[:, :, strata]
    values, exposure = np.einsum("rgtc,tc->rtg", own, weights), own.sum(axis=3).swapaxes(1, 2)
    return significance.unpaired_test(values[0], exposure[0], values[1], exposure[1])


def _tail(statistic: float, terms: Floats) -> float:
    """Of the sum of the rows' products, each row with a random sign: a weighted sum of chi-squares.

    It is a saddlepoint approximation, in Barndorff-Nielsen's form.
    """
    products = terms @ terms.T
    np.fill_diagonal(products, 0)
    spread = math.sqrt(2 * (products**2).sum())
    if statistic <= spread or not spread:
        return 1.0
    weights, statistic = np.linalg.eigvalsh(products / spread), statistic / spread
    low, high = 0.0, 0.5 / weights[-1]
    for _ in range(50):
        tilt = (low + high) / 2
        tilted = weights / (1 - 2 * tilt * weights)
        low, high = (tilt, high) if tilted.sum() < statistic else (low, tilt)
    root = math.sqrt(2 * tilt * statistic + np.log1p(-2 * tilt * weights).sum())
    z = root + math.log(tilt * math.sqrt(2 * tilted @ tilted) / root) / root
    return math.erfc(z / math.sqrt(2)) / 2


def measure_association(counts: Floats) -> tuple[float, float]:
    """Of run x row x column: Pearson's p-value for independence in each run, and phi squared."""
    rows, columns = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    totals = np.maximum(rows.sum(axis=1, keepdims=True), 1)
    expected = rows * columns / totals
    # The cells that are too small to count alone still show a rare value that follows another.
    kept = (expected >= 5) | (counts >= 10 + 10 * expected)
    statistic = float(((counts - expected)[kept] ** 2 / expected[kept]).sum())
    freedom = float(((1 - rows / totals) * (1 - columns / totals))[kept].sum())
    if freedom < 1e-9:
        return 1.0, 0.0
    return float(chdtrc(max(freedom, 1), statistic)), max(statistic - freedom, 0) / totals.sum()
