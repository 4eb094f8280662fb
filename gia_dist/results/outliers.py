"""The candidate's most abnormal sessions."""

from dataclasses import dataclass
from typing import ClassVar

from gia_dist.results.base import Reading, Result


@dataclass(frozen=True)
class AbnormalSession:
    session: str  # Its id, with the spins that are meant where it is a stretch of a longer one.
    spins: int
    baseline_rate: float  # How often a baseline session looks as odd: (count + 1) / (seen + 1).
    extreme: dict[str, float]  # The features that are extreme together, with their values.
    message: str
    curve_spins: list[int]  # Its balance curve, thinned.
    curve_balance: list[float]
    is_unmatched: bool = False  # No baseline session was as odd, so the rate is an upper bound.


@dataclass(frozen=True)
class BalanceRange:
    """Where 98% of the baseline's balances lie after so many spins."""

    spins: list[int]
    low: list[float]
    median: list[float]
    high: list[float]


@dataclass(frozen=True)
class Extremes:
    p_value: float | None  # For an excess of abnormal sessions, before its share of alpha.
    message: str
    sessions: list[AbnormalSession]
    baseline_range: BalanceRange
    mass: list[float]  # The scorer's mass-volume curve.
    volume: list[float]
    # The stake is unknown, or bets change within sessions, so sessions cannot be matched by their
    # bets. The p-value then holds only if both runs have the same mix of bets.
    assumes_same_bets: bool = False


@dataclass(frozen=True, kw_only=True)
class Outliers(Result):
    job: ClassVar[str] = "outliers"

    baseline: Reading
    candidate: Reading
    extremes: Extremes
