"""A few readable features of each session, from one pass over its steps."""

import math
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.hashing import mix
from gia_dist.jit import kernel_with, read_only
from gia_dist.runs.block import Block

# A win divided by its stake is not always exact.
ROUNDING = 1e-9

# A hot spell is a stretch in which the odds of a hit seem to be this many times the usual ones.
_HOT_ODDS = 9.0


Value = TypeVar("Value")


class Features(NamedTuple, Generic[Value]):
    """Numbers for one session, or arrays for many. Streaks count steps."""

    steps: Value
    capped_net: Value  # With each win cut to the cap, so that one jackpot counts for little.
    hits: Value
    best_step: Value
    third_step: Value  # The third best, which one jackpot cannot raise.
    worst_step: Value
    drawdown: Value
    dry_streak: Value
    hit_streak: Value
    repeat_streak: Value
    heat: Value  # The largest log likelihood ratio of a hot spell (Page's CUSUM).

    def take(self, sessions: Integers | int) -> "Features":
        return Features._make(np.asarray(feature)[sessions] for feature in self)

    def distinct(self) -> tuple["Features", Integers]:
        """Each kind of session once, and the kind of each. Short sessions are mostly alike."""
        digests = np.zeros(1, np.uint64)
        for feature in self:
            digests = mix(np.asarray(feature).view(np.uint64) ^ digests)
        seen, kinds = np.unique(digests, return_inverse=True)
        examples = np.empty(len(seen), np.int64)
        examples[kinds] = np.arange(len(kinds))
        return self.take(examples), kinds


_FEATURE_COUNT = len(Features._fields)


@dataclass(frozen=True)
class Yardstick:
    """What the features are measured with."""

    hit_above: float
    repeat_above: float
    cap: float
    hit_rate: float

    @classmethod
    def of(cls, net: Floats, cap: float, shows_spins: bool) -> "Yardstick":
        """Where single spins show, in stakes, a hit is any payout; elsewhere it is no loss.

        Repeats of a known dry spin are the dry streak already, and would hide those of a prize.
        """
        hit_above = -1 + ROUNDING if shows_spins else -ROUNDING
        hit_rate = (np.count_nonzero(net > hit_above) + 0.5) / (len(net) + 1)
        return cls(hit_above, hit_above if shows_spins else -math.inf, cap, float(hit_rate))

    @property
    def heat_by_hit(self) -> Floats:
        """The log likelihood ratio of a hot spell, after a miss and after a hit."""
        return np.log([1, _HOT_ODDS]) - math.log1p((_HOT_ODDS - 1) * self.hit_rate)

    def measure(self, block: Block) -> Features:
        return self.measure_twice(block.net, block.offsets, block.lengths)[1]

    def measure_twice(
        self, net: Floats, offsets: Integers, first_steps: Integers
    ) -> tuple[Features, Features]:
        """The features of each unit's first so many steps, and of the whole unit."""
        features = np.empty((2, _FEATURE_COUNT, len(first_steps)))
        _measure(
            read_only(net),
            read_only(offsets),
            read_only(first_steps),
            self.hit_above,
            self.repeat_above,
            self.cap,
            self.heat_by_hit,
            features,
        )
        return Features(*features[0]), Features(*features[1])


# Without NaNs to respect, min and max are single instructions.
@kernel_with(fastmath={"nnan", "nsz"})
def _measure(
    net: Floats,
    offsets: Integers,
    first_steps: Integers,
    hit_above: float,
    repeat_above: float,
    cap: float,
    heat_by_hit: Floats,
    out: Floats,
) -> None:
    for unit in range(len(first_steps)):
        steps = net[offsets[unit] : offsets[unit + 1]]
        capped_net = fall = drawdown = heat = most_heat = 0.0
        best = second = third = -math.inf
        worst = previous = steps[0]
        done = hits = dry = wet = repeats = most_dry = most_wet = most_repeats = 0
        for part in range(2):
            stop = len(steps) if part else first_steps[unit]
            for step in steps[done:stop]:
                capped_net += min(step, cap)
                third, second = max(third, min(second, step)), max(second, min(best, step))
                best, worst = max(best, step), min(worst, step)
                fall = max(fall - step, 0.0)
                drawdown = max(drawdown, fall)
                # Hits are coin tosses, so masks stand in for branches.
                hit = int(step > hit_above)
                hits += hit
                dry, wet = (dry + 1) & (hit - 1), (wet + 1) & -hit
                repeats = (repeats & -int(step == previous)) + 1
                repeats &= -int(step > repeat_above)
                previous = step
                heat = max(heat + heat_by_hit[hit], 0.0)
                most_dry, most_wet = max(most_dry, dry), max(most_wet, wet)
                most_repeats, most_heat = max(most_repeats, repeats), max(most_heat, heat)
            done = stop
            features = out[part, :, unit]
            features[0], features[1], features[2] = done, capped_net, hits
            features[3], features[4], features[5], features[6] = best, third, worst, drawdown
            features[7], features[8], features[9] = most_dry, most_wet, most_repeats
            features[10] = most_heat
