"""The one small type that every check returns, and the batteries of tests that give it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks import significance
from gia_dist.results.base import Plot

Explanation = tuple[str, Plot | None]

# One run's own effect counts as real past this many errors: about 1% by chance.
OWN_EFFECT = 2.6


@dataclass(frozen=True)
class Evidence:
    check: str
    p_value: float  # Corrected for the other tests of the same check.
    message: str
    plot: Plot | None = None
    shared: bool = False  # Both runs show this pattern, and only its strength differs.
    totals: tuple[float, ...] = ()  # Equal totals mean the same spins under another name.
    robust: bool = False  # No difference in set-up could explain it.


@dataclass(frozen=True)
class Sums:
    """One run's statistics, each a ratio of two sums. A row for each, and a column a group."""

    values: Floats
    exposure: Floats

    def z_scores(self, variance: Floats) -> Floats:
        """How many errors each statistic lies from zero."""
        squares = np.maximum((self.values**2).sum(axis=1), variance * self.exposure.sum(axis=1))
        return self.values.sum(axis=1) / np.sqrt(squares + 1e-18)


@dataclass(frozen=True)
class Battery:
    """Tests of one kind, which share a part of one check's budget."""

    check: str
    baseline: Sums
    candidate: Sums
    weights: Floats
    explain: Callable[[int], Explanation]
    # Given for contrasts, which are zero in a game with no such pattern: the variance of one
    # step's score. A rare context in which nothing was won would otherwise look free of noise.
    step_variance: Floats | None = None
    most_findings: int = 1

    def unpaired(self, alike: bool = False) -> Floats:
        before, after = self.baseline, self.candidate
        floor = None if self.step_variance is None else self.step_variance / 2
        return significance.unpaired(
            before.values,
            before.exposure,
            after.values,
            after.exposure,
            alike=alike,
            least_variance=floor,
        )

    def paired(self) -> Floats:
        return significance.paired(self.candidate.values - self.baseline.values)

    @cached_property
    def shared_z(self) -> Floats:
        """How many errors from zero each contrast lies in both runs, on the same side."""
        if self.step_variance is None:
            return np.zeros(len(self.weights))
        before, after = (
            run.z_scores(self.step_variance) for run in (self.baseline, self.candidate)
        )
        return np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)

    def evidence(self, p_values: Floats) -> list[Evidence]:
        """The strongest tests. Shared patterns are ranked apart, as a set-up may excuse them."""
        corrected, shared = p_values / self.weights, self.shared_z > OWN_EFFECT
        order = np.argsort(corrected, kind="stable")
        best = [order[shared[order] == kind][: self.most_findings] for kind in (False, True)]
        found = []
        for test in np.concatenate(best):
            p_value = min(1.0, float(corrected[test]))
            message, plot = self.explain(int(test)) if p_value < 1 else ("", None)
            totals = tuple(
                run.values[test].sum().round(6) for run in (self.baseline, self.candidate)
            )
            found.append(Evidence(self.check, p_value, message, plot, bool(shared[test]), totals))
        return found
