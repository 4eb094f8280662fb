"""What is known of one run's return, whether it was tallied or is an exact table."""

import math
from dataclasses import dataclass

from gia_dist.checks.figures import (
    Estimate,
    deviation,
    net_rate,
    run_figures,
    table_figures,
    wins,
)
from gia_dist.checks.margin import Support
from gia_dist.checks.plan import Plan
from gia_dist.checks.tally import Tally
from gia_dist.results.verdict import RunFigures
from gia_dist.runs.run import PrizeTable, Run


@dataclass(frozen=True)
class Tallied:
    run: Run
    plan: Plan
    tally: Tally

    @property
    def rate(self) -> Estimate:
        return net_rate(self.tally, self.plan)

    @property
    def support(self) -> Support:
        return Support(
            spins=self.run.spins,
            units=self.run.units,
            wins=float(wins(self.tally, self.plan).sum()),
            largest_gain=self.tally.highest,
            largest_loss=self.tally.lowest,
            deviation=deviation(self.tally, self.plan),
            in_stakes=self.run.in_stakes,
        )

    def figures(self, highest: float) -> RunFigures:
        return run_figures(self.run, self.tally, self.plan, highest)


@dataclass(frozen=True)
class Exact:
    run: Run
    table: PrizeTable

    @property
    def rate(self) -> Estimate:
        return Estimate(float(self.table.probability @ self.table.net), 0.0)

    @property
    def support(self) -> Support:
        possible = self.table.net[self.table.probability > 0]
        spread = self.figures(0.0).deviation
        return Support(math.inf, math.inf, math.inf, possible.max(), possible.min(), spread, True)

    def figures(self, highest: float) -> RunFigures:
        return table_figures(self.run, self.table, highest)


Measured = Tallied | Exact


def joint_support(counted: list[Measured], seen: list[Measured], max_win: float | None) -> Support:
    """The least that the `counted` runs can show, with the extremes of all those `seen`."""
    parts, extremes = ([run.support for run in runs] for runs in (counted, seen))
    return Support(
        spins=min(part.spins for part in parts),
        units=min(part.units for part in parts),
        wins=min(part.wins for part in parts),
        largest_gain=max(*(part.largest_gain for part in extremes), (max_win or 0.0) - 1),
        largest_loss=min(part.largest_loss for part in extremes),
        deviation=parts[0].deviation,
        in_stakes=parts[0].in_stakes,
    )
