"""The one small type that every check returns, and the families of tests that give it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.lazy import cached
from gia_dist.results.base import Plot
from gia_dist.stats import significance

# One run's own effect counts as real past this many errors: about 1% by chance.
OWN_EFFECT = 2.6


@dataclass(frozen=True)
class Explanation:
    message: str
    plot: Plot | None = None
    columns: tuple[str, ...] = ()  # The input columns that it is about.
    # Explanations that share a key tell of the same spins, and only the first is listed.
    keys: tuple[object, ...] = ()
    is_cause: bool = False  # It leads the findings that merely follow from it.
    # Of a logged column: the rank of the cause that it is, or follows from. The wins' own findings
    # follow from the first cause that moves the win.
    cause: int | None = None
    moves_win: bool = False


@dataclass(frozen=True)
class Evidence:
    check: str
    p_value: float  # Corrected for the other tests of the same check.
    explanation: Explanation
    in_both_runs: bool = False  # Both runs show this pattern, and only its strength differs.
    is_robust: bool = False  # No difference in set-up could explain it.
    follows_pay_table: bool = False  # Although the rest of its check does not.
    is_of_amounts: bool = True  # Else no difference in stakes or units could explain it.


@dataclass(frozen=True)
class RatioSums:
    """One run's statistics, each a ratio of two sums. A row for each, and a column a group."""

    values: Floats
    exposure: Floats

    def z_scores(self, variance: Floats) -> Floats:
        """How many errors each statistic lies from zero."""
        squares = np.maximum((self.values**2).sum(axis=1), variance * self.exposure.sum(axis=1))
        return self.values.sum(axis=1) / np.sqrt(squares + 1e-18)


@dataclass(frozen=True)
class Family:
    """Tests of one kind, joined by weighted Bonferroni."""

    weight: float  # Against the other families of its check.
    baseline: RatioSums
    candidate: RatioSums
    shares: Floats  # Each test's part of the family's weight. They add up to 1 at most.
    explain: Callable[[int], Explanation]
    # Given for contrasts, which are zero in a game with no such pattern: the variance of one
    # step's score. A rare context in which nothing was won would otherwise look free of noise.
    step_variance: Floats | None = None
    most_findings: int = 1
    follows_pay_table: bool = False

    def test_unpaired(self, alike: bool = False) -> Floats:
        before, after = self.baseline, self.candidate
        floor = None if self.step_variance is None else self.step_variance / 2
        return significance.unpaired_test(
            before.values,
            before.exposure,
            after.values,
            after.exposure,
            alike=alike,
            least_variance=floor,
        )

    def test_paired(self) -> Floats:
        """Statistics whose exposures differ are taken about their pooled ratio."""
        before, after = self.baseline, self.candidate
        exposure = np.maximum((before.exposure + after.exposure).sum(axis=1), 1e-300)
        rates = (before.values + after.values).sum(axis=1) / exposure
        expected = rates[:, None] * (after.exposure - before.exposure)
        differences = after.values - before.values - expected
        # Sums of equal spins may differ in their last bits, and all in one direction.
        noise = 1e-11 * np.abs(before.values).max(axis=1, keepdims=True)
        return significance.paired_test(np.where(np.abs(differences) > noise, differences, 0))

    @cached
    def z_in_both_runs(self) -> Floats:
        """How many errors from zero each contrast lies in both runs, on the same side."""
        if self.step_variance is None:
            return np.zeros(len(self.shares))
        before, after = (
            run.z_scores(self.step_variance) for run in (self.baseline, self.candidate)
        )
        return np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)

    def strongest(self, check: str, p_values: Floats) -> list[Evidence]:
        """Patterns that both runs show are ranked apart, as a set-up may excuse them."""
        corrected = p_values / (self.weight * self.shares)
        in_both = self.z_in_both_runs > OWN_EFFECT
        order = np.argsort(corrected, kind="stable")
        best = [order[in_both[order] == kind][: self.most_findings] for kind in (False, True)]
        return [
            Evidence(
                check,
                min(1.0, float(corrected[test])),
                self.explain(int(test)) if corrected[test] < 1 else Explanation(""),
                bool(in_both[test]),
                follows_pay_table=self.follows_pay_table,
            )
            for test in np.concatenate(best)
        ]
