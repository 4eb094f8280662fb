"""The layout: all that a task must know to turn a piece's columns into rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gia_dist.runs.block import THESIS_STEP_SPINS
from gia_dist.settings.reading import RESULT_ROLES, WEIGHT_ROLES, ReadingSettings

CLOCKS = "timestamp datetime time when createdat playedat playdate eventtime ts"
USUAL_LOGGED = 16

Terms = tuple[tuple[int, str], ...]  # The sign and the name of each column in a sum.


@dataclass(frozen=True)
class Scale:
    """How a row's amount becomes a net result, in a run with no column of stakes."""

    is_balance: bool = False  # Of the thesis layout.
    is_gross: bool = False
    stake: float = 1.0
    in_stakes: bool = True
    is_guessed: bool = False  # Nothing states the stake, but the first amounts fit a stake of 1.


@dataclass(frozen=True)
class Layout:
    name: str  # thesis, rounds, stake or table.
    # By role: those of the settings, and `by`. The thesis's balance is its `net`.
    columns: dict[str, str]
    settings: ReadingSettings  # Of this run alone.
    sums: Mapping[str, Terms] = field(default_factory=dict)  # By role.
    scale: Scale = Scale()
    date_order: str = "day-first"
    has_several_bets: bool = False  # A session has several rows a round, each a bet of its own.
    # The further columns to read, each with this file's name for it; and why others are left.
    logged: Mapping[str, str] = field(default_factory=dict)
    unread: Mapping[str, str] = field(default_factory=dict)

    @property
    def step_spins(self) -> int:
        return THESIS_STEP_SPINS if self.scale.is_balance else 1

    @property
    def fields(self) -> list[str]:
        """The columns to read."""
        return list(dict.fromkeys([*self.fields_of(*self.columns), *self.logged.values()]))

    @property
    def further_fields(self) -> list[str]:
        """The logged columns that have no role as well."""
        with_role = self.fields_of(*self.columns)
        return [name for name in self.logged.values() if name not in with_role]

    @property
    def amount(self) -> str:
        """The role that gives each row's result."""
        return next(role for role in RESULT_ROLES if role in self.columns)

    @property
    def weight(self) -> str | None:
        """The role that says how likely each row is."""
        return next((role for role in WEIGHT_ROLES if role in self.columns), None)

    @property
    def by_clock(self) -> bool:
        """Whether the order is a time, which may repeat, even where it is written as a number."""
        name = normalise_name(self.columns.get("round", "").rpartition(".")[2])
        clock = name in CLOCKS.split() or "time" in name or "date" in name
        return self.name == "rounds" and clock

    def fit_rows(self, rows: int) -> int:
        """How many of its rows take the memory that is planned for so many usual ones."""
        return max(rows * USUAL_LOGGED // max(len(self.logged), USUAL_LOGGED), 1)

    def terms(self, role: str) -> Terms:
        return self.sums.get(role) or ((1, self.columns[role]),)

    def fields_of(self, *roles: str) -> list[str]:
        return [name for role in roles if role in self.columns for _, name in self.terms(role)]

    def without(self, *roles: str) -> "Layout":
        return replace(self, columns={r: n for r, n in self.columns.items() if r not in roles})

    def is_given(self, role: str) -> bool:
        """Whether the user named this role's column, or said that there is none."""
        return role in (self.settings.column or {})


def normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
