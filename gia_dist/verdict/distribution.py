"""One run's or table's distribution of results, and the figures that game mathematicians expect."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.prize_changes import BUCKETS, bucket_of
from gia_dist.profiles import grid
from gia_dist.profiles.kernels import MONEY_NET, NET, SQUARE, STAKED, STEPS
from gia_dist.profiles.profile import Profile
from gia_dist.results.verdict import Bucket, LevelFigures, RunFigures
from gia_dist.runs.run import PrizeTable, Run
from gia_dist.stats.estimates import Z95, Estimate, proportion_interval, ratio
from gia_dist.verdict.difference import net_rate
from gia_dist.wording import amount, percents

PLAUSIBLE_RTP = (0.6, 1.15)


@dataclass(frozen=True)
class Distribution:
    run: Run
    net: Floats  # Rising.
    shares: Floats  # Of the steps,
    low: Floats  # which a table's rounded figures may put anywhere from here
    high: Floats  # to here.
    staked: Floats  # Shares of the money.
    steps: float  # Infinite for an exact table.
    units: float
    rate: Estimate  # RTP less one where the stake is known; else the net amount a spin.
    hit_rate: Estimate  # Where single spins are not seen, the share of steps that gain.
    deviation: float  # Of one spin.
    extremes: tuple[float, float]
    is_coarse: bool = False  # Its amounts were too many, and are `grid.prize_of` them.

    @property
    def is_exact(self) -> bool:
        return math.isinf(self.steps)

    @property
    def spins(self) -> float:
        return self.steps * self.run.step_spins

    @property
    def single_spins(self) -> bool:
        return self.run.in_stakes and self.run.step_spins == 1

    @property
    def rounding(self) -> float:
        """How far a table's rounded probabilities may put its RTP from the stated one."""
        return float(
            np.maximum(self.high - self.shares, self.shares - self.low) @ np.abs(self.net + 1)
        )

    @property
    def design_effect(self) -> float:
        """How many steps are worth one independent draw, where that is clearly more than one."""
        share, clusters = self.hit_rate.value, self.hit_rate.clusters
        if self.is_exact or clusters < 2 or not 0 < share < 1:
            return 1.0
        effect = self.hit_rate.error**2 * self.steps / (share * (1 - share))
        noise = math.sqrt(2 / (clusters - 1))
        return effect * (1 + 2 * noise) if effect > 1 + 3 * noise else 1.0


def distributions_of(profile: Profile) -> dict[str, Distribution]:
    """By mode. A run of spins has one, with no name."""
    if profile.statistics is None:
        return {mode: _of_table(profile.run, table) for mode, table in profile.run.tables.items()}
    run, sums = profile.run, profile.statistics.sums
    amounts, prizes = sums.tables["amounts"], sums.tables["prizes"]
    shares, staked = (amounts.values / amounts.values.sum(axis=0)).T
    totals = sums.by_group.sum(axis=1)
    variance = totals[SQUARE] / totals[STEPS] - (totals[NET] / totals[STEPS]) ** 2
    hits = prizes.values[:, prizes.axes["prize"] > -float(sums.single_spins)].sum(
        axis=1, dtype=float
    )
    found = Distribution(
        *(run, amounts.axes["amount"], shares, shares, shares, staked),
        steps=run.steps,
        units=run.units,
        rate=net_rate(sums, run.step_spins),
        hit_rate=ratio(hits, prizes.total("group")),
        deviation=math.sqrt(max(variance, 0) / run.step_spins),
        extremes=(sums.lowest, sums.highest),
        is_coarse=sums.levels["amount"] > 0,
    )
    return {"": found}


def _of_table(run: Run, table: PrizeTable) -> Distribution:
    shares, steps = table.probability, table.spins or math.inf
    mean, hit_rate = float(shares @ table.net), min(float(shares[table.net > -1].sum()), 1.0)
    deviation = math.sqrt(shares @ (table.net - mean) ** 2)
    possible = table.net[shares > 0]
    return Distribution(
        *(run, table.net, shares, table.low, table.high, shares),
        steps=steps,
        units=steps,
        rate=Estimate(mean, deviation / math.sqrt(steps), steps),
        hit_rate=Estimate(hit_rate, math.sqrt(hit_rate * (1 - hit_rate) / steps), steps),
        deviation=deviation,
        extremes=(float(possible[0]), float(possible[-1])),
    )


def _rtp_interval(rate: Estimate, lowest: float) -> tuple[float, float] | None:
    ends = rate.interval(1)
    return ends and (max(ends[0], lowest + 1), ends[1])


def run_figures(profile: Profile, modes: dict[str, Distribution], highest: float) -> RunFigures:
    """Of the first mode. The buckets go up to the net result `highest`, so that runs line up."""
    found = next(iter(modes.values()))
    run, rate, hits = found.run, found.rate, found.hit_rate
    hit_interval = None
    if found.single_spins:
        hit_interval = (
            (hits.value,) * 2 if found.is_exact else proportion_interval(hits, found.steps)
        )
    return RunFigures(
        reading=run.reading,
        spins=None if found.is_exact else int(found.spins),
        sessions=run.sessions,
        rtp=1 + rate.value if run.in_stakes else None,
        rtp_interval=_rtp_interval(rate, found.extremes[0] / run.step_spins)
        if run.in_stakes
        else None,
        mean_net=rate.value,
        deviation=found.deviation,
        volatility_index=Z95 * found.deviation,
        hit_rate=hits.value if found.single_spins else None,
        hit_rate_interval=hit_interval,
        largest_win=found.extremes[1] + 1 if found.single_spins else None,
        buckets=_buckets(found, highest) if found.single_spins else [],
        levels=_levels(profile, modes) if run.in_stakes else [],
        digest=profile.statistics.digests.text if profile.statistics else _digest(modes),
    )


def _digest(modes: dict[str, Distribution]) -> str:
    columns = [np.array([own.net, own.shares], "<f8").tobytes() for own in modes.values()]
    return hashlib.sha256(b"".join(columns)).hexdigest()[:32]


def _levels(profile: Profile, modes: dict[str, Distribution]) -> list[LevelFigures]:
    """RTP for each mode of a table, or each value of `--by`."""
    rates: dict[str, tuple[int | None, Estimate, float]]
    if profile.statistics is None:
        rates = {mode: (None, own.rate, own.extremes[0]) for mode, own in modes.items()}
    else:
        sums = profile.statistics.sums
        table = sums.tables["bet amounts"]
        columns = table.total("group", "by", "sum").transpose(1, 2, 0)
        step_spins = profile.run.step_spins
        rates = {
            value: (
                int(own[STEPS].sum()) * step_spins,
                ratio(own[MONEY_NET], own[STAKED] * step_spins),
                sums.lowest / step_spins,
            )
            for value, own in zip(table.axes["by"].tolist(), columns, strict=True)
        }
    return [
        LevelFigures(value, spins, 1 + rate.value, _rtp_interval(rate, lowest))
        for value, (spins, rate, lowest) in rates.items()
        if list(rates) != [""]
    ]


def _buckets(found: Distribution, highest: float) -> list[Bucket]:
    index = bucket_of(found.net)
    shares, paid = (
        np.bincount(index, part, len(BUCKETS) + 1)
        for part in (found.shares, found.staked * (found.net + 1))
    )
    lows, highs = [0.0, *BUCKETS.tolist()], [*BUCKETS.tolist(), None]
    return [
        Bucket(
            label=_bucket_label(lows[at], highs[at]),
            low=lows[at],
            high=highs[at],
            count=None if found.is_exact else round(shares[at] * found.steps),
            rate=float(shares[at]),
            rtp=float(paid[at]),
        )
        for at in range(int(bucket_of(grid.round_amounts(np.array(highest)))) + 1)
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
