"""How many spins a comparison of a game will need, from a pilot run or its prize table."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from gia_dist.checks.outcomes import OutcomesCheck
from gia_dist.checks.returns import RTP_WEIGHT, ReturnCheck
from gia_dist.results.columns import ShiftSpins, SpinsNeeded
from gia_dist.settings import Settings
from gia_dist.verdict import margin
from gia_dist.verdict.distribution import Distribution
from gia_dist.wording import join_and, pluralize, points

SHIFTS = (0.01, 0.005, 0.001)
POWER = 0.8


def plan_spins(
    modes: Mapping[str, Distribution], has_columns: bool, settings: Settings
) -> tuple[SpinsNeeded | None, list[str]]:
    """For the mode that needs most. Where there is no plan, a note may say why."""
    mode, found = max(modes.items(), key=lambda item: item[1].deviation)
    size = margin.SampleSize.of([found], [found], settings.max_win)
    if not (found.run.in_stakes and found.run.has_odds and found.deviation):
        return None, []
    if size.wins < margin.FEWEST_WINS - 0.5:
        return None, [
            f"With {pluralize(size.wins, 'win')}, the run is too short to say how many spins a "
            f"comparison would need. That takes {margin.FEWEST_WINS}."
        ]
    variance, room = _estimate_variance(found), margin.choose_margin(size, settings)
    # The margin must hold the noise of the difference and the wins that may have gone unseen.
    noise = (ndtri(0.975) + ndtri(0.95)) * math.sqrt(2 * variance)
    unseen = margin.UNSEEN_WINS * (size.largest_gain + 1)
    spins = ((noise + math.sqrt(noise**2 + 4 * room * unseen)) / (2 * room)) ** 2
    if spins > 2 * found.spins:
        # A longer run will meet larger wins than the pilot did.
        difference = replace(found.rate, error=math.sqrt(2 * variance / found.spins))
        spins = max(
            spins, margin.spins_needed(difference, size, replace(settings, min_spins=None)) or 0
        )
    least = 2 * margin.FEWEST_WINS * found.run.step_spins / max(found.hit_rate.value, 1e-12)
    if not found.is_exact:
        least = max(least, 2 * margin.FEWEST_UNITS * found.spins / found.units)
    alpha = (
        settings.alpha * ReturnCheck.share * RTP_WEIGHT / (1 + OutcomesCheck.share * has_columns)
    )
    z = ndtri(1 - alpha / 2) + ndtri(POWER)
    shifts = [
        ShiftSpins(own, _round(max(_count_spins(variance, size, own / z), least))) for own in SHIFTS
    ]
    enough = _round(max(spins, least))
    message = (
        f"two independent runs need about {enough:,} spins each for unchanged, at a margin of "
        f"{points(room)}; to find a shift by RTP alone 4 times in 5, they need "
        + join_and([f"{own.spins:,} for {points(own.shift)}" for own in shifts])
    )
    if len(modes) > 1:
        message = f"in the most volatile mode, {mode!r}, {message}"
    if not size.is_capped:
        message += "; a larger prize than this run shows would raise these figures"
    return SpinsNeeded(room, enough, shifts, message), []


def _count_spins(variance: float, size: margin.SampleSize, error: float) -> float:
    """For the difference of two runs to have this standard error."""
    spins = 2 * variance / error**2
    if spins <= size.spins:
        return spins
    unmet, _ = margin.extrapolate_tail(size, np.array([spins / size.spins]))
    return 2 * (variance + float(unmet[0]) * size.spins) / error**2


def _estimate_variance(found: Distribution) -> float:
    """Of one spin. A pilot's is raised by its standard error, since a few wins carry most of it."""
    variance = found.deviation**2
    if found.is_exact:
        return variance
    squares = (found.net - found.shares @ found.net) ** 2 / found.run.step_spins
    error = math.sqrt(found.shares @ (squares - found.shares @ squares) ** 2 / found.steps)
    if found.rate.clusters >= margin.FEWEST_UNITS:
        # Unequal stakes and dependent spins make a spin worth less.
        variance = max(variance, found.rate.error**2 * found.spins)
    return variance + error


def _round(spins: float) -> int:
    return max(int(float(f"{spins:.2g}")), 1)
