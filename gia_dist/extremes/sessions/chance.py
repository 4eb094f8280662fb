"""Allowing for length: how surprising each feature is in a session of so many steps.

A surprise is about minus the log of the chance of a value as extreme, were the steps drawn
independently. It need only be roughly right, since the model ranks it among real sessions.
"""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.extremes.sessions.features import ROUNDING, Features, Yardstick

# The return counts no step as larger than this quantile.
_CAP_QUANTILE = 0.999
_MEAN_BINS = 256
# Exponential tilts, in reciprocal deviations: dense near 0, and far enough to reach both ends.
_TILTS = np.sinh(np.linspace(-8, 8, 161)) / 50


class AnomalyFeature(IntEnum):
    """The ways in which a session can be extreme."""

    HIGH_RETURN = 0
    LOW_RETURN = 1
    HIGH_HIT_RATE = 2
    LOW_HIT_RATE = 3
    LARGEST_WIN = 4
    LARGEST_LOSS = 5
    DRAWDOWN = 6
    DRY_STREAK = 7
    HIT_STREAK = 8
    REPEAT_STREAK = 9
    HOT_SPELL = 10
    LARGE_WINS = 11


@dataclass(frozen=True)
class MeanLaw:
    """The tails of a mean of steps, by Cramér's rate function: skew makes z-scores useless."""

    means: Floats
    roots: Floats  # Signed roots of the rate, which are nearly linear in the mean.

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "MeanLaw":
        shares = weights / weights.sum()
        mean = values @ shares
        deviation = math.sqrt((values - mean) ** 2 @ shares) or 1.0
        exponents = np.outer(_TILTS, (values - mean) / deviation)
        peaks = exponents.max(axis=1)
        tilted = np.exp(exponents - peaks[:, None]) * shares
        totals = tilted.sum(axis=1)
        means = tilted @ values / totals
        rates = _TILTS * (means - mean) / deviation - peaks - np.log(totals)
        return cls(np.maximum.accumulate(means), np.sign(_TILTS) * np.sqrt(np.abs(rates)))

    def surprises(self, total: Floats, steps: Floats) -> tuple[Floats, Floats]:
        """Of so high a total, and of so low a one."""
        root = np.interp(total / steps, self.means, self.roots)
        surprise = steps * root**2
        surprise += np.log1p(4 * math.pi * surprise) / 2  # The normal tail's factor.
        return surprise * (root > 0), surprise * (root < 0)


@dataclass(frozen=True)
class StreakLaw:
    """Runs of a two-state Markov chain."""

    share: float  # Of steps that are in a run.
    stay: float  # The chance that a run goes on.

    @classmethod
    def of(cls, inside: NDArray[np.bool_], linked: NDArray[np.bool_]) -> "StreakLaw":
        """`linked` tells, for each step but the first, whether it may extend a run."""
        steps, extensions = np.count_nonzero(inside), np.count_nonzero(inside[1:] & linked)
        return cls((steps + 0.5) / (len(inside) + 1), (extensions + 0.5) / (steps + 1))

    def surprise(self, streak: Floats, steps: Floats) -> Floats:
        chances = self.share * (1 + (steps - streak) * (1 - self.stay))
        return (streak > 0) * (-(streak - 1) * math.log(self.stay) - np.log(chances))


@dataclass(frozen=True)
class PeakLaw:
    """The tail of the largest steps."""

    values: Floats  # Distinct and rising.
    at_least: Floats  # The chance of each value or more, and last of more than all.
    record: float
    record_count: int

    @classmethod
    def of(cls, values: Floats, counts: NDArray[np.integer]) -> "PeakLaw":
        at_least = np.append(np.cumsum(counts[::-1])[::-1], 0) + 1.0
        return cls(values, at_least / at_least[0], float(values[-1]), int(counts[-1]))

    def surprise(self, peak: Floats, steps: Floats) -> Floats:
        # A record that was met often is a ceiling, which is startling to pass. One met once is a
        # draw from a heavy tail, and passing it, as a fair jackpot does, is not.
        beyond = np.maximum((peak - self.record) / (abs(self.record) or 1) - ROUNDING, 0)
        return np.log((1 + self.record_count * beyond) / (steps * self._chance(peak)))

    def surprise_of_three(self, third: Floats, steps: Floats) -> Floats:
        triples = np.maximum(steps * (steps - 1) * (steps - 2) / 6, 1)
        return -np.log(triples * self._chance(third) ** 3)

    def _chance(self, step: Floats) -> Floats:
        return self.at_least[np.searchsorted(self.values, step - ROUNDING * (1 + np.abs(step)))]


@dataclass(frozen=True)
class Chance:
    yardstick: Yardstick
    net: MeanLaw
    hits: MeanLaw
    win: PeakLaw
    loss: PeakLaw
    dry: StreakLaw
    wet: StreakLaw
    repeat: StreakLaw

    @classmethod
    def of(cls, net: Floats, shows_spins: bool) -> "Chance":
        values, counts = np.unique(net, return_counts=True)
        cap = float(values[np.searchsorted(np.cumsum(counts), _CAP_QUANTILE * len(net))])
        yardstick = Yardstick.of(net, cap, shows_spins)
        hit, rate = net > yardstick.hit_above, yardstick.hit_rate
        return cls(
            yardstick,
            net=MeanLaw.of(*_bin(np.minimum(values, cap), counts)),
            hits=MeanLaw.of(np.array([0.0, 1.0]), np.array([1 - rate, rate])),
            win=PeakLaw.of(values, counts),
            loss=PeakLaw.of(-values[::-1], counts[::-1]),
            dry=StreakLaw.of(~hit, ~hit[:-1]),
            wet=StreakLaw.of(hit, hit[:-1]),
            repeat=StreakLaw.of(net > yardstick.repeat_above, net[1:] == net[:-1]),
        )

    def knowing(self, prize: float) -> "Chance":
        """The same laws, given that the game can pay this much."""
        return replace(self, win=replace(self.win, record=max(self.win.record, prize)))

    def surprises(self, features: Features) -> Floats:
        """A row for each session, and a column for each `AnomalyFeature`."""
        steps = features.steps
        columns = [
            *self.net.surprises(features.capped_net, steps),
            *self.hits.surprises(features.hits, steps),
            self.win.surprise(features.best_step, steps),
            self.loss.surprise(-features.worst_step, steps),
            # The likeliest way to fall far is to fall throughout.
            self.net.surprises(-features.drawdown, steps)[1],
            self.dry.surprise(features.dry_streak, steps),
            self.wet.surprise(features.hit_streak, steps),
            self.repeat.surprise(features.repeat_streak, steps),
            features.heat - np.log1p(steps * self.yardstick.hit_rate),
            self.win.surprise_of_three(features.third_step, steps),
        ]
        return np.maximum(columns, 0).T


def _bin(values: Floats, counts: NDArray[np.integer]) -> tuple[Floats, NDArray]:
    """The mean and the count in each occupied bin."""
    bins = np.digitize(values, np.linspace(values[0], values[-1], _MEAN_BINS))
    weights, totals = np.bincount(bins, counts), np.bincount(bins, counts * values)
    occupied = weights > 0
    return totals[occupied] / weights[occupied], weights[occupied]
