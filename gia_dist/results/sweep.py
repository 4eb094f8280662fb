"""The classifier's figures as one setting varies."""

from dataclasses import dataclass
from typing import Any, ClassVar

from gia_dist.results.base import Reading, Result
from gia_dist.results.classifier import Classification


@dataclass(frozen=True)
class SweepPoint:
    value: Any
    classifier: Classification | None  # None where there were too few series.


@dataclass(frozen=True, kw_only=True)
class Sweep(Result):
    job: ClassVar[str] = "sweep"

    setting: str
    points: list[SweepPoint]
    baseline: Reading
    candidate: Reading
