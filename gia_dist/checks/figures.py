"""One run's figures, as game mathematicians expect them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from gia_dist.arrays import Floats
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.outcomes import BUCKETS, just_above
from gia_dist.checks.plan import Plan
from gia_dist.checks.tally import Tally
from gia_dist.checks.wording import amount, percents
from gia_dist.results.verdict import Bucket, RunFigures
from gia_dist.runs.run import PrizeTable, Run

Z95 = float(ndtri(0.975))
PLAUSIBLE_RTP = (0.6, 1.15)


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # Infinite where one group is all there is.
    groups: float = math.inf

    @property
    def half_width(self) -> float:
        return self.error * float(stdtrit(max(self.groups - 1, 1), 0.975))

    def interval(self, shift: float = 0.0) -> tuple[float, float] | None:
        centre = self.value + shift
        return (centre - self.half_width, centre + self.half_width) if self.groups > 1 else None

    def less(self, other: "Estimate") -> "Estimate":
        error = math.hypot(self.error, other.error)
        return Estimate(self.value - other.value, error, min(self.groups, other.groups))


def ratio(values: Floats, exposure: Floats) -> Estimate:
    """A ratio of sums, with its error by group."""
    rate, groups = values.sum() / exposure.sum(), len(values)
    if groups < 2:
        return Estimate(float(rate), math.inf, groups)
    squares = ((values - rate * exposure) ** 2).sum() * groups / (groups - 1)
    return Estimate(float(rate), float(math.sqrt(squares) / exposure.sum()), groups)


def net_rate(tally: Tally, plan: Plan) -> Estimate:
    """RTP less one where the stake is known; else the net amount a spin."""
    return ratio(tally.amount(kernels.MONEY_NET), tally.amount(kernels.STAKED) * plan.step_spins)


def wins(tally: Tally, plan: Plan) -> Floats:
    """By group: the spins that paid, or the steps that gained where single spins are not seen."""
    first = plan.outcomes.class_above(np.array(-1.0 if plan.single_spins else 0.0))
    return tally.by_group[:, first : -kernels.AMOUNTS].sum(axis=1)


def deviation(tally: Tally, plan: Plan) -> float:
    steps = tally.steps.sum()
    mean = tally.amount(kernels.NET).sum() / steps
    return math.sqrt(max(tally.amount(kernels.SQUARE).sum() / steps - mean**2, 0) / plan.step_spins)


def run_figures(run: Run, tally: Tally, plan: Plan, highest: float) -> RunFigures:
    """The buckets go up to the net result `highest`, so that two runs' line up."""
    rate, spread = net_rate(tally, plan), deviation(tally, plan)
    hits = ratio(wins(tally, plan), tally.steps) if plan.single_spins else None
    tops = np.append(plan.outcomes.edges, np.inf)
    paid = tally.class_money / tally.amount(kernels.STAKED).sum()
    return RunFigures(
        reading=run.reading,
        spins=run.spins,
        sessions=run.sessions,
        rtp=1 + rate.value if plan.in_stakes else None,
        rtp_interval=rate.interval(1) if plan.in_stakes else None,
        mean_net=rate.value,
        deviation=spread,
        volatility_index=Z95 * spread,
        hit_rate=hits.value if hits else None,
        hit_rate_interval=hits.interval() if hits else None,
        largest_win=tally.highest + 1 if hits else None,
        buckets=_buckets(tops, tally.class_counts, paid, highest, exact=False) if hits else [],
    )


def table_figures(run: Run, table: PrizeTable, highest: float) -> RunFigures:
    mean = float(table.probability @ table.net)
    spread = math.sqrt(table.probability @ (table.net - mean) ** 2)
    hit_rate = float(table.probability[table.net > -1].sum())
    paid = table.probability * (table.net + 1)
    return RunFigures(
        reading=run.reading,
        spins=None,
        sessions=None,
        rtp=1 + mean,
        rtp_interval=(1 + mean, 1 + mean),
        mean_net=mean,
        deviation=spread,
        volatility_index=Z95 * spread,
        hit_rate=hit_rate,
        hit_rate_interval=(hit_rate, hit_rate),
        largest_win=float(table.net[table.probability > 0].max()) + 1,
        buckets=_buckets(table.net, table.probability, paid, highest, exact=True),
    )


def bucket_of(net: Floats) -> np.ndarray:
    return np.searchsorted(just_above(BUCKETS - 1.0), net)


def _buckets(
    net: Floats, weight: Floats, paid: Floats, highest: float, exact: bool
) -> list[Bucket]:
    index = bucket_of(net)
    weights, shares = (np.bincount(index, part, len(BUCKETS) + 1) for part in (weight, paid))
    lows, highs = [0.0, *BUCKETS.tolist()], [*BUCKETS.tolist(), None]
    return [
        Bucket(
            label=_bucket_label(lows[at], highs[at]),
            low=lows[at],
            high=highs[at],
            count=None if exact else int(weights[at]),
            rate=float(weights[at] / weights.sum()),
            rtp=float(shares[at]),
        )
        for at in range(int(bucket_of(np.array(highest))) + 1)
    ]


def _bucket_label(low: float, high: float | None) -> str:
    if high is None:
        return f"above {amount(low)}x"
    return f"{amount(low)} to {amount(high)}x" if high else "no win"


def odd_rtp_notes(figures: RunFigures, name: str) -> list[str]:
    """A misread amount shows first as an RTP that no live game has."""
    if figures.rtp is None or PLAUSIBLE_RTP[0] <= figures.rtp <= PLAUSIBLE_RTP[1]:
        return []
    return [
        f"The {name}'s RTP of {percents(figures.rtp)[0]} is far from 100%. Check the units, "
        "whether amounts are gross or net, the stake (--stake), and whether rows were drawn by "
        "quota."
    ]
