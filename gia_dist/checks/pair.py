"""Two runs' tallies, side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Sums
from gia_dist.checks.plan import Plan
from gia_dist.checks.tally import Tally, class_tiers

RUN_NAMES = ("baseline", "candidate")


@dataclass(frozen=True)
class Pair:
    plan: Plan
    runs: tuple[Tally, Tally]
    strata: tuple[int, ...] = ()  # The axes of `plan.cells` that the runs are compared within.

    def column(self, which: int) -> Floats:
        """The combination of a tally's columns that picks one amount."""
        return np.eye(1, self.width, self.width - kernels.AMOUNTS + which)[0]

    def over_classes(self, weights: np.ndarray) -> Floats:
        """Combinations that weigh the outcome classes, one a row."""
        return np.pad(np.atleast_2d(weights).astype(float), ((0, 0), (0, kernels.AMOUNTS)))

    @property
    def width(self) -> int:
        return self.runs[0].by_cell.shape[1]

    @cached_property
    def scores(self) -> Floats:
        """The combinations that give the contexts' three scores."""
        level, big = self.over_classes(
            np.array([self.plan.outcomes.level, class_tiers(self.plan) == 2])
        )
        return np.array([level, self.column(kernels.CLIPPED_NET), big])

    def by_stratum(self, cells: np.ndarray, strata: tuple[int, ...]) -> np.ndarray:
        """Each cell's row replaced by the total of its stratum."""
        grid = cells.reshape(*self.plan.cells, -1)
        others = tuple(axis for axis in range(3) if axis not in strata)
        totals = np.broadcast_to(grid.sum(axis=others, keepdims=True), grid.shape)
        return totals.reshape(cells.shape)

    @cached_property
    def stratum_means(self) -> Floats:
        """For each cell, the mean of each column over its stratum, in both runs pooled."""
        totals = self.by_stratum(self.runs[0].by_cell + self.runs[1].by_cell, self.strata)
        return totals / np.maximum(totals[:, : -kernels.AMOUNTS].sum(axis=1, keepdims=True), 1)

    def cell_scores(self) -> Floats:
        means = self.stratum_means @ self.scores.T
        steps = sum(run.cell_steps.sum(axis=0) for run in self.runs)
        return np.ascontiguousarray(means - np.average(means, axis=0, weights=steps))

    def rates(self, combinations: Floats) -> list[Floats]:
        """Each run's plain mean a step."""
        return [combinations @ means for means in self._means]

    @cached_property
    def _means(self) -> list[Floats]:
        return [run.by_cell.sum(axis=0) / run.steps.sum() for run in self.runs]

    def sums(self, combinations: Floats) -> tuple[Sums, Sums]:
        """Each run's sums by group, less what the strata that its players chose explain."""

        def of(run: Tally) -> Sums:
            values = combinations @ run.by_group.T
            if self.strata:
                values -= combinations @ self.stratum_means.T @ run.cell_steps.T
            return Sums(values, np.broadcast_to(run.steps, values.shape))

        return of(self.runs[0]), of(self.runs[1])
