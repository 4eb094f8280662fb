"""The one small type that every check returns, and the batteries of tests that give it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gia_dist.checks import significance
from gia_dist.results.base import Plot
from gia_dist.runs.block import Floats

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
    robust: bool = False  # No difference in set-up could explain it.


@dataclass(frozen=True)
class Sums:
    """One run's statistics, each a ratio of two sums. A row for each, and a column a group."""

    values: Floats
    exposure: Floats

    @cached_property
    def own_z(self) -> Floats:
        """How many errors each statistic lies from zero."""
        return self.values.sum(axis=1) / np.sqrt((self.values**2).sum(axis=1) + 1e-18)


@dataclass(frozen=True)
class Battery:
    """Tests of one kind, which share a part of one check's budget."""

    check: str
    baseline: Sums
    candidate: Sums
    weights: Floats
    explain: Callable[[int], Explanation]
    contrasts: bool = False  # The statistics are zero in a game with no such pattern.
    most_findings: int = 1

    def unpaired(self) -> Floats:
        before, after = self.baseline, self.candidate
        return significance.unpaired(before.values, before.exposure, after.values, after.exposure)

    def paired(self) -> Floats:
        return significance.paired(self.candidate.values - self.baseline.values)

    def shared(self, z: float = OWN_EFFECT) -> np.ndarray:
        before, after = self.baseline.own_z, self.candidate.own_z
        both = (np.minimum(np.abs(before), np.abs(after)) > z) & (before * after > 0)
        return both & self.contrasts

    def evidence(self, p_values: Floats) -> list[Evidence]:
        """The strongest tests. Shared patterns are ranked apart, as a set-up may excuse them."""
        corrected, shared = p_values / self.weights, self.shared()
        order = np.argsort(corrected, kind="stable")
        best = [order[shared[order] == kind][: self.most_findings] for kind in (False, True)]
        found = []
        for test in np.concatenate(best):
            p_value = min(1.0, float(corrected[test]))
            message, plot = self.explain(int(test)) if p_value < 1 else ("", None)
            found.append(Evidence(self.check, p_value, message, plot, bool(shared[test])))
        return found
