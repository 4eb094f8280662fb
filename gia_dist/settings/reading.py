"""The settings that say how a run is read. They hold plain values, so tasks may carry them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from gia_dist.parsers import Patterns, number, patterns, switch
from gia_dist.settings.declaration import setting

LAYOUTS = ("thesis", "rounds", "stake", "table")
DATE_ORDERS = ("day-first", "month-first", "year-first")
RESULT_ROLES = ("win", "net", "multiplier", "balance")  # One of them gives a row's result.
WEIGHT_ROLES = ("weight", "count", "probability", "one_in")  # One of them makes a prize table.
ROLES = ("session", "round", "draw", "stake", *RESULT_ROLES, *WEIGHT_ROLES, "mode", "currency")

Side = Literal["baseline", "candidate"]
SIDED = ("layout", "column", "stake", "unit")  # The settings that each side may have for itself.


def _parse_columns(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        pairs = [value] if isinstance(value, str) else value
        value = dict(str(pair).partition("=")[::2] for pair in pairs)
    if not all(role in ROLES and name for role, name in value.items()):
        raise ValueError(f"ROLE=NAME, with a role from {', '.join(ROLES)}")
    return {role: str(name) for role, name in value.items()}


def _layout(help: str) -> Any:
    return setting("reading", None, LAYOUTS, help)


def _column(help: str) -> Any:
    return setting("reading", None, _parse_columns, help, "ROLE=NAME", repeats=True)


def _amount(help: str) -> Any:
    return setting("reading", None, number(0), help, "X")


@dataclass(frozen=True)
class ReadingSettings:
    layout: str | None = _layout("default: found from the columns")
    column: Mapping[str, str] | None = _column(
        f"the column for a role ({', '.join(ROLES)}): a name, a number from 1, a sum such as "
        "a+b, or none"
    )
    stake: float | None = _amount("the stake of every spin, where the run has none")
    unit: float | None = _amount("what 1 is worth in the columns of money, such as 0.01 for cents")
    na_is_loss: bool = setting("reading", False, switch, "read a missing amount as a lost bet")
    dates: str | None = setting(
        "reading", None, DATE_ORDERS, "how to read a date such as 01/02/2026"
    )
    ids: str | None = setting(
        "reading", None, ("per-file", "global"), "what one session id in several files means"
    )
    by: str | None = setting(
        "reading", None, str, "also compare within each value of this column", "COLUMN"
    )
    outcome: Patterns | None = setting(
        "reading",
        None,
        patterns,
        "this column is something that the game draws; a name or a glob",
        "COLUMN",
        repeats=True,
    )
    ignore: Patterns | None = setting(
        "reading",
        None,
        patterns,
        "this column is no outcome, and is not read; a name or a glob",
        "COLUMN",
        repeats=True,
    )

    baseline_layout: str | None = _layout("--layout, for the baseline of two runs")
    baseline_column: Mapping[str, str] | None = _column("--column, for the baseline of two runs")
    baseline_stake: float | None = _amount("--stake, for the baseline of two runs")
    baseline_unit: float | None = _amount("--unit, for the baseline of two runs")
    candidate_layout: str | None = _layout("--layout, for the candidate of two runs")
    candidate_column: Mapping[str, str] | None = _column("--column, for the candidate of two runs")
    candidate_stake: float | None = _amount("--stake, for the candidate of two runs")
    candidate_unit: float | None = _amount("--unit, for the candidate of two runs")

    def for_side(self, side: Side | None) -> "ReadingSettings":
        """The plain settings of one run. A control is read as the baseline; a lone run has None."""
        values = {
            field.name: getattr(self, field.name)
            for field in fields(ReadingSettings)
            if not field.name.startswith(("baseline_", "candidate_"))
        }
        for name in SIDED if side else ():
            if (own := getattr(self, f"{side}_{name}")) is not None:
                values[name] = _merge_columns(values[name] or {}, own) if name == "column" else own
        return ReadingSettings(**values)

    def given(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        values = {field.name: getattr(self, field.name) for field in fields(ReadingSettings)}
        return {name: value for name, value in values.items() if value}


def _merge_columns(shared: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """A side that names its net has no use for the shared name of the win."""
    named = {role for role, name in own.items() if name != "none"}
    rivals = {r for group in (RESULT_ROLES, WEIGHT_ROLES) if named & set(group) for r in group}
    return {role: name for role, name in shared.items() if role not in rivals} | dict(own)
