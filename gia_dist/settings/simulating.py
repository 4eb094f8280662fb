"""The settings of simulators as runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SimulatorSettings:
    pass
