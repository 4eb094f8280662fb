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
    unseen_rate = UNSEEN_WINS / support.spins
    unseen = unseen_rate * (support.largest_gain + support.in_stakes)
    reach = difference.half_width + max(unseen, 0.0)
    z = float(ndtri(1 - settings.alpha * RETURN_TEST_SHARE / 2) + ndtri(0.8))
    known = math.isfinite(reach)

    def size(value: float) -> str:
        return points(value) if support.in_stakes else f"{amount(abs(value), 2)} per spin"

    what = "RTP" if support.in_stakes else "the mean net result"
    bound = size(abs(difference.value) + reach) if known else "any amount"
    lack = None
    if support.units < FEWEST_UNITS:
        lack = f"too few independent units: {support.units:.0f}, where {FEWEST_UNITS} are needed"
    elif support.wins < FEWEST_WINS:
        lack = f"too few wins: {support.wins:.0f}, where {FEWEST_WINS} are needed"
    elif not abs(difference.value) + reach <= margin:
        lack = f"{what} could be off by {bound}, and the margin is {size(margin)}"

    if math.isinf(support.spins):
        message = "the figures are exact, with no sampling error"
    else:
        shift = (
            f"a shift in {what} of {size(z * difference.error)} or more" if known else "no shift"
        )
        message = (
            f"the data could have shown {shift}; a prize rarer than "
            f"1 in {amount(1 / unseen_rate, 2)} spins could have gone unseen"
        )
        if settings.max_win:
            message += f", which would be worth at most {points(unseen)} of RTP"
        elif support.in_stakes:
            message += " (--max-win bounds what it could be worth)"
    sensitivity = Sensitivity(
        in_stakes=support.in_stakes,
        difference=difference.value,
        interval=(difference.value - reach, difference.value + reach) if known else None,
        margin=margin,
        detectable=z * difference.error if known else None,
        unseen_rate=unseen_rate or None,
        spins_needed=_spins_needed(difference, support, margin, unseen),
        message=message,
    )
    target = f"the declared {percents(declared)[0]}" if declared else "the baseline's"
    reassurance = f"no check found a change, and {what} is within {bound} of {target}"
    return Assessment(sensitivity, lack, reassurance)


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
    times = ((noise + math.sqrt(noise**2 + 4 * margin * max(unseen, 0))) / (2 * margin)) ** 2
    times = max(times, 2, 2 * FEWEST_UNITS / support.units, 2 * FEWEST_WINS / max(support.wins, 1))
    return int(float(f"{times * support.spins:.2g}"))
