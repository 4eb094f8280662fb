"""Position: the first spins of a session, drift along it, and patterns that recur."""

import numpy as np

from gia_dist.arrays import ranges
from gia_dist.checks.contrasts import Contrast, contrast_family, each_category, spins
from gia_dist.checks.evidence import Family
from gia_dist.checks.pair import Pair
from gia_dist.checks.protocol import Check
from gia_dist.checks.screening import pick_period, won_steps
from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.grid import POSITION_EDGES
from gia_dist.profiles.kernels import Codes

PHASES = 4


class PositionCheck(Check):
    name = "position"
    share = 0.10
    subject = "first spins, drift or periodic patterns"
    roles = ("round",)
    not_run = "each session has one spin"

    def families(self, pair: Pair) -> list[Family | None]:
        return [_along(pair), _periodic(pair)]


def _along(pair: Pair) -> Family | None:
    sums, step = pair.by_level("position"), pair.scoring.step_spins
    lows, highs = POSITION_EDGES[sums.keys - 1], POSITION_EDGES[sums.keys]
    contrasts = [Contrast("later in a session", (lows + highs) / highs[-1], len(lows) / 2)]
    for low, high in zip(lows[1:], highs[1:], strict=True):
        # Far along, only the last two decades are worth fine bands.
        prior = 1.0 if low <= 100 or 100 * low >= lows[-1] else 0.125
        first = "spin" if low * step == 1 else f"{spins(pair, low)} spins"
        contrasts.append(Contrast(f"in a session's first {first}", lows < low, prior))
        when = f"in spins {low * step + 1:,} to {spins(pair, high)} of a session"
        contrasts.append(Contrast(when, lows == low, 0.3 * prior))
    labels = [f"{low * step + 1:,}+" for low in lows]
    return contrast_family(pair, sums, "spin number", labels, contrasts, weight=7)


def _periodic(pair: Pair) -> Family | None:
    if "period" not in pair.memo:
        won = [won_steps(sample, pair.scoring) for sample in pair.samples]
        pair.memo["period"] = pick_period([sample.block for sample in pair.samples], won)
    period, step = pair.memo["period"], pair.scoring.step_spins

    def categorize(sample: CodedBlock) -> Codes:
        block = sample.block
        cycle = np.arange(block.lengths.max() + period.steps) % period.steps + 1
        return cycle.astype(np.uint16).take(ranges(block.starts % period.steps, block.lengths))

    sums = pair.by_context(Context("picked period", categorize))
    places, every = sums.keys - 1, spins(pair, period.steps)
    labels = [
        f"{place + 1}" if step == 1 else f"{place * step + 1} to {(place + 1) * step:,}"
        for place in places
    ]
    contrasts = each_category([f"on spin {label} of every {every}" for label in labels])
    if period.steps > 3:
        for phase in np.arange(PHASES) / PHASES / 2:
            wave = np.cos(2 * np.pi * (places / period.steps - phase))
            when = f"around spin {labels[np.argmax(wave)]} of every {every}"
            contrasts.append(Contrast(when, wave, period.steps / PHASES / 2))
    axis = f"place in each {every} spins"
    return contrast_family(pair, sums, axis, labels, contrasts, weight=3, share=period.share)
