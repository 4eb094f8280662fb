"""What each look at a simulator's spins showed."""

from dataclasses import dataclass

from gia_dist.results.base import Verdict


@dataclass(frozen=True, kw_only=True)
class Look:
    spins: int  # Simulated so far; of two simulators, the fewer.
    verdict: Verdict  # Had the job ended here.
    p_value: float  # It allows for the other looks: compare it with the result's alpha.
    alpha_share: float  # What this look spent of that alpha.
    is_main: bool  # It had most of alpha, and the classifier was due.
    difference: float | None  # These three are as in `Sensitivity`.
    interval: tuple[float, float] | None
    confidence: float  # Of that interval.
    tests_margin: bool  # Only such a look can give `unchanged`. It spends 1 - `confidence`.
