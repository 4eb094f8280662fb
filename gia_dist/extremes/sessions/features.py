"""A few readable features of each session, from one pass over its steps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gia_dist.jit import kernel
from gia_dist.runs.block import Block, Floats, Integers

# A win divided by its stake is not always exact.
ROUNDING = 1e-9

# A hot spell is a stretch in which the odds of a hit seem to be this many times the usual ones.
_HOT_ODDS = 9.0


class Features(NamedTuple):
    """One value a session in each. Lengths and ends count steps."""

    steps: Floats
    capped_net: Floats  # With each win cut to the cap, so that one jackpot counts for little.
    hits: Floats
    best_step: Floats
    worst_step: Floats
    drawdown: Floats
    dry_streak: Floats
    dry_end: Floats
    hit_streak: Floats
    hit_end: Floats
    repeat_streak: Floats
    repeat_end: Floats
    heat: Floats  # The largest log likelihood ratio of a hot spell (Page's CUSUM).
    heat_steps: Floats
    heat_end: Floats

    def take(self, sessions: Integers) -> "Features":
        return Features(*(feature[sessions] for feature in self))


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

    def measure(self, block: Block) -> Features:
        return self.measure_twice(block.net, block.offsets, block.lengths)[1]

    def measure_twice(
        self, net: Floats, offsets: Integers, first_steps: Integers
    ) -> tuple[Features, Features]:
        """The features of each unit's first so many steps, and of the whole unit."""
        cooling = -math.log1p((_HOT_ODDS - 1) * self.hit_rate)
        features = np.empty((2, _FEATURE_COUNT, len(first_steps)))
        _measure(
            _read_only(net),
            _read_only(offsets),
            _read_only(first_steps),
            self.hit_above,
            self.repeat_above,
            self.cap,
            math.log(_HOT_ODDS),
            cooling,
            features,
        )
        return Features(*features[0]), Features(*features[1])


def _read_only(array: np.ndarray) -> np.ndarray:
    # Blocks come writable or not, and numba would compile for each.
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _measure(
    net: Floats,
    offsets: Integers,
    first_steps: Integers,
    hit_above: float,
    repeat_above: float,
    cap: float,
    warming: float,
    cooling: float,
    out: Floats,
) -> None:
    for unit in range(len(first_steps)):
        steps = net[offsets[unit] : offsets[unit + 1]]
        capped_net = fall = drawdown = heat = most_heat = 0.0
        best = worst = previous = steps[0]
        done = hits = dry = wet = repeats = warm = 0
        most_dry = dry_end = most_wet = wet_end = most_repeats = repeat_end = 0
        heat_steps = heat_end = 0
        for part in range(2):
            stop = len(steps) if part else first_steps[unit]
            while done < stop:
                step = steps[np.uint64(done)]
                done += 1
                capped_net += min(step, cap)
                best, worst = max(best, step), min(worst, step)
                fall = max(fall - step, 0.0)
                drawdown = max(drawdown, fall)
                # Hits are coin tosses, so products stand in for branches. New records are rare.
                hit = np.int64(step > hit_above)
                hits += hit
                dry, wet = (dry + 1) * (1 - hit), (wet + 1) * hit
                repeats = (repeats * (step == previous) + 1) * (step > repeat_above)
                previous = step
                heat = max(heat + (cooling + warming * hit), 0.0)
                warm = (warm + 1) * (heat > 0)
                if dry > most_dry:
                    most_dry, dry_end = dry, done
                if wet > most_wet:
                    most_wet, wet_end = wet, done
                if repeats > most_repeats:
                    most_repeats, repeat_end = repeats, done
                if heat > most_heat:
                    most_heat, heat_steps, heat_end = heat, warm, done
            features = out[part, :, unit]
            features[0], features[1], features[2] = done, capped_net, hits
            features[3], features[4], features[5] = best, worst, drawdown
            features[6], features[7] = most_dry, dry_end
            features[8], features[9] = most_wet, wet_end
            features[10], features[11] = most_repeats, repeat_end
            features[12], features[13], features[14] = most_heat, heat_steps, heat_end
