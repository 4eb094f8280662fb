"""Whether the return is shown to lie within the margin, and what the data could not show."""

import math
from dataclasses import dataclass

from scipy.special import ndtri, stdtr

from gia_dist.checks.evidence import Evidence
from gia_dist.checks.figures import Estimate
from gia_dist.checks.wording import amount, percents, points
from gia_dist.errors import SettingError
from gia_dist.results.verdict import Sensitivity
from gia_dist.settings import Settings

RTP_MARGIN = 0.02
DEVIATIONS_MARGIN = 0.003
FEWEST_UNITS = 20
FEWEST_WINS = 100
UNSEEN_WINS = 3  # A prize never seen in n spins can still have a rate of 3 / n, at 95%.
RETURN_TEST_SHARE = 0.05  # About what the test of RTP gets of alpha.


@dataclass(frozen=True)
class Support:
    """What the smaller run has to show. An exact table has no end of everything."""

    spins: float
    units: float
    wins: float
    largest_gain: float  # The net results, seen in either run or declared.
    largest_loss: float
    deviation: float
    in_stakes: bool

    @property
    def measure(self) -> str:
        return "RTP" if self.in_stakes else "the mean net result"

    def size(self, value: float) -> str:
        if not math.isfinite(value):
            return "any amount"
        return points(value) if self.in_stakes else f"{amount(abs(value), 2)} per spin"


@dataclass(frozen=True)
class Assessment:
    sensitivity: Sensitivity
    lack: str | None  # What the data lack for `unchanged`, if anything.
    reassurance: str


def check_settings(settings: Settings, in_stakes: bool) -> None:
    for name in ("margin", "max_win", "expect_rtp", "rtp"):
        if getattr(settings, name) is not None and not in_stakes:
            raise SettingError(
                f"--{name.replace('_', '-')} is measured in stakes, and this layout does not "
                "record the stake. Give it with --stake."
            )


def against_declared(
    rate: Estimate, declared: float, support: Support, settings: Settings
) -> Evidence:
    """`rate` is RTP less one. An exact one need only lie within the margin."""
    gap = rate.value + 1 - declared
    beyond = max(abs(gap) - _rounding(declared), 0.0)
    if math.isinf(support.spins):
        p_value = float(abs(gap) <= _margin(settings, support))
    else:
        # Were the declared figure true, the gap could be wins that this run happened to miss.
        missed = support.largest_gain if gap < 0 else support.largest_loss
        error = math.sqrt(rate.error**2 + beyond * abs(missed) / support.spins / 2)
        z = beyond / error if error else math.inf * beyond if beyond else 0.0
        p_value = 2 * float(stdtr(max(rate.groups - 1, 1), -z))
    texts = percents(rate.value + 1, declared)
    side = "above" if gap > 0 else "below"
    return Evidence(
        "return", p_value, f"RTP is {texts[0]}, {points(gap)} {side} the declared {texts[1]}"
    )


def _rounding(declared: float) -> float:
    """Half of the last digit given: 94% and 94.0% stand for 93.95% to 94.05%."""
    digits = next((n for n in range(3, 9) if abs(round(declared, n) - declared) < 1e-12), 9)
    return 0.5 * 10.0**-digits


def _margin(settings: Settings, support: Support) -> float:
    if not support.in_stakes:
        return DEVIATIONS_MARGIN * support.deviation
    return settings.margin or RTP_MARGIN


def assess(
    difference: Estimate, support: Support, settings: Settings, declared: float | None
) -> Assessment:
    """`difference` is from the `declared` RTP, or else from the baseline."""
    margin = _margin(settings, support)
    unseen = max(UNSEEN_WINS * (support.largest_gain + support.in_stakes) / support.spins, 0.0)
    reach = difference.half_width + unseen
    z = float(ndtri(1 - settings.alpha * RETURN_TEST_SHARE / 2) + ndtri(0.8))
    known = math.isfinite(reach)
    detectable = z * difference.error if known else None
    sensitivity = Sensitivity(
        in_stakes=support.in_stakes,
        difference=difference.value,
        interval=(difference.value - reach, difference.value + reach) if known else None,
        margin=margin,
        detectable=detectable,
        unseen_rate=UNSEEN_WINS / support.spins or None,
        spins_needed=_spins_needed(difference, support, margin, unseen),
        message=_could_show(support, detectable, unseen if settings.max_win else None),
    )
    bound = abs(difference.value) + reach
    target = f"the declared {percents(declared)[0]}" if declared else "the baseline's"
    change = "an unintended change" if settings.expect_rtp else "a change"
    close = f"{support.measure} is within {support.size(bound)} of {target}"
    return Assessment(
        sensitivity, _lack(support, bound, margin), f"no check found {change}, and {close}"
    )


def _lack(support: Support, bound: float, margin: float) -> str | None:
    if support.units < FEWEST_UNITS:
        return f"too few independent units: {support.units:.0f}, where {FEWEST_UNITS} are needed"
    if support.wins < FEWEST_WINS:
        return f"too few wins: {support.wins:.0f}, where {FEWEST_WINS} are needed"
    if bound <= margin:
        return None
    sizes = support.size(bound), support.size(margin)
    return f"{support.measure} could be off by {sizes[0]}, and the margin is {sizes[1]}"


def _could_show(support: Support, detectable: float | None, unseen: float | None) -> str:
    if math.isinf(support.spins):
        return "the figures are exact, with no sampling error"
    if detectable:
        shift = f"a shift in {support.measure} of {support.size(detectable)} or more"
    else:
        shift = "no shift" if detectable is None else "any shift on these spins"
    message = (
        f"the data could have shown {shift}; a prize rarer than "
        f"1 in {amount(support.spins / UNSEEN_WINS, 2)} spins could have gone unseen"
    )
    if unseen:
        return f"{message}, which would be worth at most {points(unseen)} of RTP"
    return f"{message} (--max-win bounds its worth)" if support.in_stakes else message


def _spins_needed(
    difference: Estimate, support: Support, margin: float, unseen: float
) -> int | None:
    """A side, for an unchanged game to fall within the margin 9 times in 10."""
    if math.isinf(support.spins) or margin <= 0:
        return None
    error = difference.error
    if not math.isfinite(error):
        error = support.deviation * math.sqrt(2 / support.spins)
    # With k times the spins: noise / sqrt(k) + unseen / k = margin.
    noise = float(ndtri(0.975) + ndtri(0.95)) * error
    times = ((noise + math.sqrt(noise**2 + 4 * margin * unseen)) / (2 * margin)) ** 2
    times = max(times, 2, 2 * FEWEST_UNITS / support.units, 2 * FEWEST_WINS / max(support.wins, 1))
    return int(float(f"{times * support.spins:.2g}"))
