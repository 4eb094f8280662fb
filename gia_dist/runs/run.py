"""What is known of a run once it has been read. Profiles store it, so it holds plain values."""

import math
from dataclasses import dataclass, field
from typing import Any

from gia_dist.arrays import Floats
from gia_dist.results.base import Reading

# One run's rows surely depend on one another more than the other's past so many errors.
SURELY = 6


@dataclass(frozen=True)
class PrizeTable:
    """The distribution of one spin's net result: exact, or a sample with no order."""

    net: Floats  # Distinct and rising, in stakes of that mode's cost.
    probability: Floats  # Sums to 1.
    # The least and greatest probability that each stated figure may stand for. Both equal
    # `probability` where nothing was rounded.
    low: Floats
    high: Floats
    spins: int | None  # Set for a table of counts: a sample of so many spins.


@dataclass(frozen=True)
class DrawDependence:
    """How alike different sessions' results are within one round."""

    excess: float  # The design effect of the rounds, less 1.
    error: float
    rows_a_draw: float
    are_shared: bool

    def surely_exceeds(self, other: "DrawDependence") -> bool:
        """In the correlation of two rows, which does not depend on how many a round has."""
        own, others = (each.rows_a_draw - 1 for each in (self, other))
        gap = self.excess / own - other.excess / others
        error = math.hypot(self.error / own, other.error / others)
        return self.are_shared and not other.are_shared and gap > SURELY * error


@dataclass(frozen=True, kw_only=True)
class Run:
    reading: Reading
    steps: int = 0
    step_spins: int = 1  # 10 in the thesis layout.
    sessions: int | None = None  # None where the run has no sessions.
    units: int = 0
    in_stakes: bool = True  # False where the stake is unknown, and amounts are the file's own.
    # By the name of the mode, which is "" for a plain table. A run with tables has no spins.
    tables: dict[str, PrizeTable] = field(default_factory=dict)
    has_odds: bool = True  # False for Stake's books read alone, which are drawn by quota.
    is_whole_game: bool = False  # True for a Stake lookup table, even with equal weights.
    draws: DrawDependence | None = None
    columns: dict[str, str] = field(default_factory=dict)  # The names that were read, by role.
    terms: dict[str, list[str]] = field(default_factory=dict)  # Of a role that is a sum.
    unread: dict[str, str] = field(default_factory=dict)  # Why each further column was left.
    settings: dict[str, Any] = field(default_factory=dict)  # The reading settings that were given.

    @property
    def spins(self) -> int:
        return self.steps * self.step_spins

    def name_columns(self, *roles: str) -> list[str]:
        """The input columns that have these roles."""
        roles = tuple(role for role in roles if role in self.columns)
        return [name for role in roles for name in self.terms.get(role, [self.columns[role]])]

    @property
    def shares_draws(self) -> bool:
        return self.draws is not None and self.draws.are_shared
