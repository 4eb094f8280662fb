"""What a result says of a run's logged columns, and of the figures that were declared for it."""

from dataclasses import dataclass
from typing import Literal

# An `outcome` or a `part` gates. An `other` that differs makes the verdict inconclusive.
ColumnKind = Literal["outcome", "part", "other", "left out"]


@dataclass(frozen=True)
class ColumnUse:
    name: str
    kind: ColumnKind
    reason: str
    expected: bool = False  # It was named with `--expect-change`.


@dataclass(frozen=True)
class PartFigures:
    """One of the columns that add up to the win."""

    name: str
    rtp: float | None  # None where the stake is unknown.
    rtp_interval: tuple[float, float] | None
    hit_rate: float
    hit_rate_interval: tuple[float, float] | None


@dataclass(frozen=True)
class SharedValues:
    """All the spins that differ have one of these values in this column, in the baseline."""

    column: str
    values: str
    share: float  # Of all the compared spins, those that have them too.


@dataclass(frozen=True)
class SpinRows:
    """One spin's row in each run, as text by column. Amounts that end in x are in stakes."""

    session: str | None
    round: int
    baseline: dict[str, str]
    candidate: dict[str, str]


@dataclass(frozen=True)
class ColumnReplay:
    """The logged columns of same-seed runs, compared spin by spin in their samples."""

    compared: int
    differing: int  # In the win or in an outcome.
    by_column: dict[str, int]  # How many spins differ in each column in which any does.
    shared: list[SharedValues]
    rows: list[SpinRows]  # Of the first few that differ.
    message: str  # On what they have in common; empty if nothing.


@dataclass(frozen=True)
class DeclaredFigure:
    """One figure of a PAR sheet beside the run's own. A rate or an RTP is a fraction."""

    name: str
    declared: str
    observed: float | None  # In stakes for the largest win, and None for `uniform`.
    interval: tuple[float, float] | None
    p_value: float  # It allows for every other test, and is compared with alpha as it stands.


@dataclass(frozen=True)
class PrizeCount:
    """A prize of a table, in stakes, beside how often a run paid it."""

    win: float
    up_to: float  # Above `win` where a table has too many prizes to list singly.
    chance: float
    expected: float
    observed: int
    p_value: float  # Of this row alone.


@dataclass(frozen=True)
class ShiftSpins:
    shift: float  # In RTP.
    spins: int


@dataclass(frozen=True)
class SpinsNeeded:
    """The spins that each of two independent runs of this game needs."""

    margin: float
    unchanged: int  # For an unchanged game to be shown within the margin, about 9 times in 10.
    shifts: list[ShiftSpins]  # For the test of RTP to find each shift, 4 times in 5.
    message: str
