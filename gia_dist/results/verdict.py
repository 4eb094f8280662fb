"""The results of `verify` and `summary`."""

from dataclasses import dataclass, field
from typing import ClassVar

from gia_dist.results.base import Plot, Reading, Result, Verdict
from gia_dist.results.classifier import Classification
from gia_dist.results.columns import (
    ColumnReplay,
    ColumnUse,
    DeclaredFigure,
    PartFigures,
    PrizeCount,
    SpinsNeeded,
)
from gia_dist.results.looks import Look
from gia_dist.results.outliers import Extremes


@dataclass(frozen=True)
class Bucket:
    """Wins above `low` stakes and up to `high`."""

    label: str
    low: float
    high: float | None
    count: int | None  # An exact table has no counts.
    rate: float
    rtp: float  # The part of the return that these wins pay.


@dataclass(frozen=True)
class LevelFigures:
    """One value of `--by`, or one mode of a table."""

    value: str
    spins: int | None
    rtp: float
    rtp_interval: tuple[float, float] | None


@dataclass(frozen=True)
class RunFigures:
    """One run. Amounts are in stakes, or in the file's units where `rtp` is None."""

    reading: Reading
    spins: int | None  # None for an exact table.
    sessions: int | None  # None where the run has no sessions.
    rtp: float | None
    rtp_interval: tuple[float, float] | None  # All intervals are at 95%.
    mean_net: float
    deviation: float
    volatility_index: float  # At 95%: 1.96 deviations.
    hit_rate: float | None  # The thesis layout does not show single spins.
    hit_rate_interval: tuple[float, float] | None
    largest_win: float | None
    buckets: list[Bucket]
    levels: list[LevelFigures] = field(default_factory=list)
    parts: list[PartFigures] = field(default_factory=list)  # The columns that add up to the win.
    digest: str | None = None  # Of the spins themselves, whatever file held them.


@dataclass(frozen=True)
class CheckResult:
    """One family of tests. Its p-value allows for its share of alpha: compare the two directly."""

    name: str
    p_value: float | None  # None where it could not run.
    gates: bool  # False where it is information only.
    message: str


@dataclass(frozen=True)
class Finding:
    check: str
    p_value: float
    message: str
    plot: Plot | None = None
    columns: list[str] = field(default_factory=list)  # The input columns that it is about.
    cause: str | None = None  # For one that does not gate: why not.
    unchecked: bool = False  # Nothing explains it, but a declared change keeps it from gating.
    follows: int | None = None  # The place in the same list of the cause that it follows from.


@dataclass(frozen=True)
class Sensitivity:
    """What the data could show about the return: RTP, or net a spin where `in_stakes` is False."""

    in_stakes: bool
    difference: float  # The candidate less the baseline, or less the declared RTP.
    interval: tuple[float, float] | None  # At 95%, widened for prizes that may have gone unseen.
    margin: float
    detectable: float | None  # The smallest shift that would be found 4 times in 5.
    unseen_rate: float | None  # A prize this rare could have been missed.
    spins_needed: int | None  # A side, to settle an inconclusive verdict.
    message: str
    basis: str | None = None  # Why `difference` is not that of the two runs' own figures.


@dataclass(frozen=True)
class DifferingSpin:
    session: str | None
    round: int
    baseline: float
    candidate: float


@dataclass(frozen=True)
class Replay:
    """Two runs of one random stream, compared spin by spin."""

    compared: int
    differing: int
    higher: int
    lower: int
    identical: bool
    first: list[DifferingSpin]
    message: str
    missing: int = 0  # The baseline's spins that the candidate lacks,
    extra: int = 0  # and the other way round.
    parted: bool = False  # The streams do not meet again after a difference.
    differing_units: int | None = None  # By their digests, where only samples were compared.
    columns: ColumnReplay | None = None  # Where the runs have logged columns, and spins differ.


@dataclass(frozen=True, kw_only=True, repr=False)
class Judged(Result):
    verdict: Verdict | None  # None for a summary with no declared RTP.
    reason: str | None = None  # A stable code for why it is inconclusive.
    message: str  # The verdict and its reason.
    p_value: float | None
    alpha: float
    findings: list[Finding]  # Causes first, and else the strongest.
    checks: list[CheckResult]
    sensitivity: Sensitivity | None
    looks: list[Look] = field(default_factory=list)  # Where a simulator was run.
    columns: list[ColumnUse] = field(default_factory=list)  # How each further column was taken.

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict or 'no verdict'}; {self.message}>"


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Judged):
    job: ClassVar[str] = "verify"

    verdict: Verdict
    p_value: float
    information: list[Finding]  # Differences that the set-up or `expect_rtp` explains.
    exact: bool  # The verdict has no sampling error.
    verdict_without_findings: Verdict | None = None  # What the rules give if they are chance.
    baseline: RunFigures
    candidate: RunFigures
    classifier: Classification | None
    replay: Replay | None
    extremes: Extremes | None
    prizes: list[PrizeCount] = field(default_factory=list)  # Of a run against an exact table.


@dataclass(frozen=True, kw_only=True, repr=False)
class Summary(Judged):
    job: ClassVar[str] = "summary"

    run: RunFigures
    declared: list[DeclaredFigure] = field(default_factory=list)  # By `--par`, beside the RTP.
    spins_needed: SpinsNeeded | None = None
