"""All that was found in two runs, before it is judged."""

from dataclasses import dataclass

from gia_dist.checks.figures import Estimate
from gia_dist.checks.measures import Measured
from gia_dist.checks.verdict import Grounds
from gia_dist.results.classifier import Classification
from gia_dist.results.outliers import Extremes
from gia_dist.results.verdict import Replay


@dataclass(frozen=True)
class Examination:
    measured: list[Measured]
    grounds: Grounds
    difference: Estimate
    notes: list[str]
    proof: str | None = None  # Why the runs are the same, however few their spins.
    lack: str | None = None  # Why they need more spins, whatever the margin.
    obstacle: str | None = None  # Why no number of spins would show them to be the same.
    classifier: Classification | None = None
    replay: Replay | None = None
    extremes: Extremes | None = None
