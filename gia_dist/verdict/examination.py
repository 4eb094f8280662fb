"""All that was found in two runs, before it is judged."""

from dataclasses import dataclass, field, replace
from typing import Any

from gia_dist.results.outliers import Extremes
from gia_dist.results.verdict import Replay, RunFigures
from gia_dist.stats.estimates import Estimate
from gia_dist.verdict.confounding import Confounders
from gia_dist.verdict.findings import Filed
from gia_dist.verdict.margin import SampleSize

BOUND = "\0"


@dataclass(frozen=True)
class Gap:
    """A difference in return that must lie within the margin."""

    difference: Estimate
    size: SampleSize
    basis: str | None = None  # Why it is not the plain difference of the runs' RTPs.


@dataclass(frozen=True, kw_only=True)
class Examination:
    """It is small, and holds no spins."""

    figures: list[RunFigures]
    filed: list[Filed]
    gaps: list[Gap]  # One for each mode.
    facts: dict[str, str]
    not_run: dict[str, str]  # Why a check may have no evidence.
    subjects: dict[str, str] = field(default_factory=dict)  # Where a check looked at less.
    passed: str = (
        ""  # The words for `unchanged`, if not the usual ones. BOUND stands for the bound.
    )
    columns: dict[str, list[str]] = field(default_factory=dict)  # That each check is about.
    notes: list[str] = field(default_factory=list)
    is_exact: bool = False
    confounders: Confounders | None = None
    replay: Replay | None = None
    extremes: Extremes | None = None
    details: dict[str, Any] = field(default_factory=dict)  # Further fields of the result.
    # The buckets of the digests that differ, where the samples do not hold those units.
    unexamined: list[int] = field(default_factory=list)

    def with_replay(self, replay: Replay) -> "Examination":
        """The same evidence, with a fuller account of the replay."""
        assert self.replay is not None
        facts = {
            code: replay.message if words == self.replay.message else words
            for code, words in self.facts.items()
        }
        return replace(self, replay=replay, facts=facts)
