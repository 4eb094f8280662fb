"""Whether the return is shown to lie within the margin, and what the data could have missed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, ndtri

from gia_dist.arrays import Floats
from gia_dist.errors import SettingError
from gia_dist.results.verdict import Sensitivity
from gia_dist.settings import Settings
from gia_dist.stats.estimates import Estimate
from gia_dist.verdict.distribution import Distribution
from gia_dist.wording import amount, points

CONFIDENCE = 0.95
RTP_MARGIN = 0.02
DEVIATIONS_MARGIN = 0.003
FEWEST_UNITS = 20
FEWEST_WINS = 100
UNSEEN_WINS = 3  # A prize never seen in n spins can still have a rate of 3 / n, at 95%.
TAIL_WINS = 30
HEAVIEST_TAIL = 0.75
MOST_GROWTH = 15
RAREST_FORESEEN = 1_000_000  # Most games have a prize as rare as one in so many spins.


@dataclass(frozen=True)
class SampleSize:
    """What the smaller run has to show. An exact table has no end of everything."""

    spins: float
    units: float
    wins: float
    largest_gain: float  # The net results, seen in either run or declared.
    largest_seen: float
    largest_loss: float
    is_capped: bool  # No larger gain is possible.
    tail: float  # The extreme value index: the largest gain grows as the spins to this power.
    deviation: float
    in_stakes: bool
    rounding: float = 0.0  # Of the tables' probabilities, in RTP.
    # The most that one unseen win adds to RTP at any level of stake, where that is more than
    # the largest win over all the spins: a few large bets may carry most of the money.
    leverage: float = 0.0

    @classmethod
    def of(
        cls, counted: Sequence[Distribution], seen: Sequence[Distribution], max_win: float | None
    ) -> "SampleSize":
        """The least that the `counted` runs can show, with the extremes of all those `seen`."""
        sampled = [own for own in seen if not own.is_exact]
        return cls(
            spins=min(own.spins for own in counted),
            units=min(own.units for own in counted),
            wins=min(own.steps * (own.is_exact or own.hit_rate.value) for own in counted),
            largest_gain=max(*(own.extremes[1] for own in seen), (max_win or 0.0) - 1),
            largest_seen=max(own.extremes[1] for own in seen),
            largest_loss=min(own.extremes[0] for own in seen),
            is_capped=max_win is not None or len(sampled) < len(seen),
            tail=_hill_estimate(sampled),
            deviation=max(own.deviation for own in counted)
            if counted[0].run.in_stakes
            else counted[0].deviation,
            in_stakes=counted[0].run.in_stakes,
            rounding=sum(own.rounding for own in counted),
        )

    @property
    def unseen(self) -> float:
        """What wins of the largest size could be worth, though none of them fell.

        Further looks need no more: a prize that is unseen at one was unseen at all before it.
        """
        return UNSEEN_WINS * max(
            (self.largest_gain + self.in_stakes) / self.spins, self.leverage, 0
        )

    @property
    def measure(self) -> str:
        return "RTP" if self.in_stakes else "the mean net result"

    def size(self, value: float) -> str:
        if not math.isfinite(value):
            return "any amount"
        return points(value) if self.in_stakes else f"{amount(abs(value), 2)} per spin"


def _hill_estimate(runs: Sequence[Distribution]) -> float:
    wins = [
        np.repeat(
            own.net[-TAIL_WINS:] + own.single_spins,
            np.rint(own.shares[-TAIL_WINS:] * own.steps).clip(0, TAIL_WINS).astype(int),
        )
        for own in runs
    ]
    top = np.sort(np.concatenate([np.empty(0), *wins]))[-TAIL_WINS:]
    top = top[top > 0]
    return min(float(np.log(top / top[0]).mean()), HEAVIEST_TAIL) if len(top) else 0.0


@dataclass(frozen=True)
class Assessment:
    sensitivity: Sensitivity
    facts: dict[str, str]  # What the data lack for `unchanged`, by reason.
    bound: str  # The most that the difference can be.


def check_settings(settings: Settings, in_stakes: bool) -> None:
    for name in ("margin", "max_win", "expect_rtp", "rtp"):
        if getattr(settings, name) is not None and not in_stakes:
            raise SettingError(
                f"--{name.replace('_', '-')} is measured in stakes, and this layout does not "
                "record the stake. Give it with --stake."
            )


def choose_margin(size: SampleSize, settings: Settings) -> float:
    return (settings.margin or RTP_MARGIN) if size.in_stakes else DEVIATIONS_MARGIN * size.deviation


def measure_room(size: SampleSize, settings: Settings) -> float:
    """What the margin leaves for the difference and its sampling error."""
    return choose_margin(size, settings) - size.unseen - size.rounding


def assess(
    difference: Estimate,
    size: SampleSize,
    settings: Settings,
    rtp_alpha: float,
    confidence: float = CONFIDENCE,
) -> Assessment:
    """`rtp_alpha` is what the test of the return gets of alpha."""
    margin, unseen = choose_margin(size, settings), size.unseen
    reach = difference.half_width(confidence) + unseen + size.rounding
    known = math.isfinite(reach)
    detectable = float(ndtri(1 - rtp_alpha / 2) + ndtri(0.8)) * difference.error if known else None
    sensitivity = Sensitivity(
        in_stakes=size.in_stakes,
        difference=difference.value,
        interval=(difference.value - reach, difference.value + reach) if known else None,
        margin=margin,
        detectable=detectable,
        unseen_rate=UNSEEN_WINS / size.spins or None,
        spins_needed=spins_needed(difference, size, settings),
        message=_could_miss(size, detectable, unseen if settings.max_win else None),
    )
    bound = abs(difference.value) + reach
    facts = {}
    if size.units < FEWEST_UNITS:
        facts["too_few_units"] = (
            f"too few independent units: {size.units:.0f}, where {FEWEST_UNITS} are needed"
        )
    if size.wins < FEWEST_WINS - 0.5:
        facts["too_few_wins"] = f"too few wins: {size.wins:.0f}, where {FEWEST_WINS} are needed"
    if bound > margin:
        sizes = size.size(bound), size.size(margin)
        gap = f"{size.measure} could be off by {sizes[0]}, and the margin is {sizes[1]}"
        if size.rounding > (0 if math.isinf(size.spins) else margin / 2):
            facts["rounded_table"] = f"the table's probabilities are rounded, so {gap}"
        elif unseen > bound / 2:
            gap = f"a prize too rare for {size.spins:,.0f} spins could differ unseen, so {gap}"
        facts["margin_not_met"] = gap
    return Assessment(sensitivity, facts, size.size(bound))


def _could_miss(size: SampleSize, detectable: float | None, worth: float | None) -> str:
    if math.isinf(size.spins):
        rounded = f", but their rounding could hide {points(size.rounding)} of RTP"
        return f"the figures have no sampling error{rounded if size.rounding else ''}"
    odds = amount(size.spins / UNSEEN_WINS, 2)
    message = f"a prize rarer than 1 in {odds} spins could have gone unseen"
    if worth:
        message += f", which would be worth at most {points(worth)} of RTP"
    elif size.in_stakes:
        message += " (--max-win bounds its worth)"
    if detectable == 0:
        return message
    shift = f"under {size.size(detectable)}" if detectable else "of any size"
    return f"a shift in {size.measure} {shift} could have been missed; {message}"


def extrapolate_tail(
    size: SampleSize, times: Floats, most_growth: float = MOST_GROWTH
) -> tuple[Floats, Floats]:
    """For runs so many times as long: what larger wins add to the variance of this run's mean,
    and the factor by which the largest known win grows.

    The tail is taken to go on as a Pareto's, but not far.
    """
    seen, largest = (
        max(gain + size.in_stakes, 1e-300) for gain in (size.largest_seen, size.largest_gain)
    )
    growth = np.minimum((2 * times) ** size.tail, most_growth)
    growth = np.minimum(growth, largest / seen) if size.is_capped else growth
    unmet = 2 * boxcox(growth, 2 - 1 / max(size.tail, 0.01)) * (seen / size.spins) ** 2
    return unmet, np.maximum(growth * seen / largest, 1)


def spins_needed(difference: Estimate, size: SampleSize, settings: Settings) -> int | None:
    """A side, for an unchanged game to fall within the margin about 9 times in 10."""
    room = choose_margin(size, settings) - size.rounding
    if math.isinf(size.spins) or room <= 0:
        return None
    error = difference.error
    if not math.isfinite(error):
        error = size.deviation * math.sqrt(2 / size.spins)
    elif difference.clusters < 100:
        error *= 1 + 2 / math.sqrt(2 * difference.clusters)  # It is itself a rough estimate.
    times = 2 * 1.1 ** np.arange(300)
    # Identical runs need spins for unseen prizes alone, so no other term leaves room for a miss.
    reach = 0 if error else (RAREST_FORESEEN / size.spins) ** size.tail
    unmet, growth = extrapolate_tail(size, times, max(MOST_GROWTH, reach))
    noise = (ndtri(0.975) + ndtri(0.95)) * np.sqrt((error**2 + 2 * unmet * bool(error)) / times)
    unseen_then = size.unseen * growth / times
    enough = times[np.argmax(noise + unseen_then <= room)]
    enough = max(enough, 2 * FEWEST_UNITS / size.units, 2 * FEWEST_WINS / max(size.wins, 1))
    return max(int(float(f"{enough * size.spins:.2g}")), settings.min_spins or 0)
