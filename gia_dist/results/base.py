"""What all results share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from gia_dist.version import __version__

FORMAT = 1

Verdict = Literal["changed", "unchanged", "inconclusive"]


@dataclass(frozen=True)
class Line:
    name: str
    y: list[float | None]
    error: list[float | None] | None = None  # Half of a 95% interval.


@dataclass(frozen=True)
class Plot:
    """The figures behind a finding, by category."""

    title: str
    x_label: str
    y_label: str
    x: list[str]
    lines: list[Line]
    percent: bool = False  # The values are fractions, to be shown as percentages.
    marked: list[int] = field(default_factory=list)  # The categories that the finding names.


@dataclass(frozen=True)
class Shard:
    """One start of a simulator. The fields with defaults are known once it has been played."""

    seed: int
    asked: int  # What `{spins}` was.
    spins: int = 0
    digest: str = ""  # Of its stakes and wins, but not of its ids.
    column_digest: str = ""  # Of the counts of its logged columns, where those vary.


@dataclass(frozen=True)
class Reading:
    """How a run was read."""

    source: str  # A path, or a simulator's command, with no secrets.
    layout: str
    description: str  # A sentence on the format, the columns and the units.
    fingerprint: str | None  # Changes when a file does. Frames have none.
    notes: list[str] = field(default_factory=list)
    shards: list[Shard] = field(default_factory=list)  # Of a run that gia simulated, in order.


@dataclass(frozen=True, kw_only=True)
class Result:
    job: ClassVar[str]
    draw: ClassVar[Callable[["Result"], str]]  # The package sets it: reports are built on results.

    notes: list[str]
    settings: dict[str, Any]
    timings: dict[str, float]  # Seconds, by stage.
    version: str = __version__
    # The day on which it was made, in UTC. Release 0.1.1 stored none.
    date: str | None = field(default_factory=lambda: datetime.now(UTC).date().isoformat())

    def to_dict(self) -> dict[str, Any]:
        shared = plain(self)
        own = {name: shared.pop(name) for name in list(shared) if name not in _SHARED}
        return {"format": FORMAT, "job": self.job, **own, **shared}

    def _repr_html_(self) -> str:
        return Result.draw(self)


_SHARED = {shared.name for shared in fields(Result)}


def plain(value: Any) -> Any:
    """`value` in JSON's types, with null for what is not finite."""
    if is_dataclass(value):
        return {part.name: plain(getattr(value, part.name)) for part in fields(value)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
