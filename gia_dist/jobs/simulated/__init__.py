"""Simulators among a job's runs: their shards on the workers, and the looks at their profiles."""

from gia_dist.jobs.simulated.choice import choose_runs, has_simulator, note_unused_sizes
from gia_dist.jobs.simulated.looks import Attempt, LastLook, LookState, SimulatedRuns

__all__ = [
    "Attempt",
    "LastLook",
    "LookState",
    "SimulatedRuns",
    "choose_runs",
    "has_simulator",
    "note_unused_sizes",
]
