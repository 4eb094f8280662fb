"""The scores that stand for a step's outcome, chosen from both runs pooled and without labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.profiles import grid
from gia_dist.profiles.crosstab import add_crosstabs
from gia_dist.profiles.sums import Sums
from gia_dist.runs.run import Run

BIG_SHARE = 0.02
CAPPED_SHARE = 0.001
# The scores: whether the step won, or else its percentile; its capped result; whether it was big.
LEVEL, CAPPED, BIG = range(3)


@dataclass(frozen=True)
class Scoring:
    step_spins: int
    in_stakes: bool
    prizes: Floats  # The keys of `grid.prize_of` that occur.
    counts: Floats
    values: Floats  # The mean net result of each.
    is_exact: np.ndarray  # Nearly all its steps have one amount, which `names` then gives.
    names: Floats
    by_hit: bool  # The first score is a win's indicator.
    won_above: float  # A loss, or else the median.
    big_above: float
    scores: Floats  # A row for each score, and a column for each prize.

    @property
    def single_spins(self) -> bool:
        return self.in_stakes and self.step_spins == 1

    @property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()

    @property
    def centre(self) -> Floats:
        return self.scores @ self.shares

    @property
    def variance(self) -> Floats:
        return np.maximum((self.scores - self.centre[:, None]) ** 2 @ self.shares, 1e-300)

    def of_classes(self, classes: np.ndarray) -> Floats:
        """A row for each outcome class: 1, then its mean of each score."""
        members = grid.class_of(self.prizes, self.single_spins) == classes[:, None]
        sums = members * self.counts @ np.vstack([np.ones(len(self.prizes)), self.scores]).T
        return sums / np.maximum(sums[:, :1], 1)


def choose_scoring(run: Run, sums: Sequence[Sums]) -> Scoring:
    single_spins = sums[0].single_spins
    amounts = add_crosstabs([part.tables["amounts"] for part in sums], float)
    exact, seen = amounts.axes["amount"], amounts.values[:, 0]
    prizes, prize = np.unique(grid.prize_of(exact, single_spins), return_inverse=True)
    counts = np.bincount(prize, seen).astype(float)
    values, shares = np.bincount(prize, seen * exact) / counts, counts / counts.sum()
    commonest = np.lexsort((seen, prize))[np.cumsum(np.bincount(prize)) - 1]
    is_exact = (seen[commonest] >= 0.99 * counts) & (not any(s.levels["amount"] for s in sums))
    below = np.cumsum(shares)

    def cut(top_share: float, allowed: np.ndarray) -> float:
        """The prize that has nearest this share above it, by ratio."""
        above = np.maximum(1 - below[allowed], 1e-300)
        return float(prizes[allowed][np.argmin(np.abs(np.log(above / top_share)))])

    ends_class = np.append(np.diff(grid.class_of(prizes, single_spins)) > 0, True)
    median, big_above = cut(0.5, np.ones(len(prizes), bool)), cut(BIG_SHARE, ends_class)
    by_hit = single_spins and bool(0 < shares[prizes > -1].sum() < 0.9 or median == -1)
    ends = np.minimum(np.searchsorted(below, [CAPPED_SHARE, 1 - CAPPED_SHARE]), len(prizes) - 1)
    # A game whose every win is rare keeps them all.
    floor, ceiling = values[ends[0]], values[max(ends[1], min(1, len(values) - 1))]
    level = prizes > -1 if by_hit else below - shares / 2
    return Scoring(
        step_spins=run.step_spins,
        in_stakes=run.in_stakes,
        prizes=prizes,
        counts=counts,
        values=values,
        is_exact=is_exact,
        names=np.where(is_exact, exact[commonest], prizes),
        by_hit=by_hit,
        won_above=-1.0 if by_hit else median,
        big_above=big_above,
        scores=np.array([level, np.clip(values, floor, ceiling), prizes > big_above]),
    )
