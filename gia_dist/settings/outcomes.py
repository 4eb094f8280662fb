"""The settings of outcome columns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutcomeSettings:
    pass
