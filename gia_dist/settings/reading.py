"""The settings that say how a run is read. They hold plain values, so tasks may carry them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gia_dist.parsers import number, switch
from gia_dist.settings.declaration import setting

ROLES = ("session", "round", "stake", "win", "net")


def _columns(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        pairs = [value] if isinstance(value, str) else value
        value = dict(str(pair).partition("=")[::2] for pair in pairs)
    if not all(role in ROLES and name for role, name in value.items()):
        raise ValueError(f"ROLE=NAME, with a role from {', '.join(ROLES)}")
    return dict(value)


@dataclass(frozen=True)
class ReadingSettings:
    layout: str | None = setting(
        "reading", None, ("thesis", "rounds", "stake"), "default: found from the columns"
    )
    column: Mapping[str, str] | None = setting(
        "reading",
        None,
        _columns,
        f"the column for a role ({', '.join(ROLES)}), or none",
        "ROLE=NAME",
        repeats=True,
    )
    stake: float | None = setting(
        "reading", None, number(0), "the stake of every spin, where the run has none", "X"
    )
    na_is_loss: bool = setting("reading", False, switch, "read a missing amount as a lost bet")
    ids: str | None = setting(
        "reading", None, ("per-file", "global"), "what one session id in several files means"
    )
    by: str | None = setting(
        "reading", None, str, "also compare within each value of this column", "COLUMN"
    )
