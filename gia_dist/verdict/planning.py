"""How many spins a comparison of a game will need, from a pilot run or its prize table."""

import math
from dataclasses import replace

from scipy.special import ndtri

from gia_dist.checks.returns import RTP_WEIGHT, ReturnCheck
from gia_dist.results.columns import ShiftSpins, SpinsNeeded
from gia_dist.settings import Settings
from gia_dist.verdict import margin
from gia_dist.verdict.distribution import Distribution
from gia_dist.wording import listed, points

SHIFTS = (0.01, 0.005, 0.001)


def plan_spins(found: Distribution, settings: Settings) -> SpinsNeeded | None:
    """None where the stake is unknown, or the pilot is too small to say."""
    size = margin.SampleSize.of([found], [found], settings.max_win)
    if not (found.run.in_stakes and found.run.has_odds) or size.wins < margin.FEWEST_WINS / 2:
        return None
    variance, room = found.deviation**2, settings.margin or margin.RTP_MARGIN
    if not found.is_exact and found.rate.clusters >= margin.FEWEST_UNITS:
        # Unequal stakes and dependent spins make a spin worth less.
        variance = max(variance, found.rate.error**2 * found.spins)
    # The margin must hold the noise of the difference and the wins that may have gone unseen.
    noise = (ndtri(0.975) + ndtri(0.95)) * math.sqrt(2 * variance)
    unseen = margin.UNSEEN_WINS * (size.largest_gain + 1)
    spins = ((noise + math.sqrt(noise**2 + 4 * room * unseen)) / (2 * room)) ** 2
    if spins > 2 * found.spins:
        # A longer run will meet larger wins than the pilot did.
        difference = replace(found.rate, error=math.sqrt(2 * variance / found.spins))
        spins = margin.spins_needed(difference, size, settings) or spins
    spins = max(spins, 2 * margin.FEWEST_WINS * found.run.step_spins / found.hit_rate.value)
    z = ndtri(1 - settings.alpha * ReturnCheck.share * RTP_WEIGHT / 2) + ndtri(0.8)
    shifts = [ShiftSpins(shift, _round(2 * variance * (z / shift) ** 2)) for shift in SHIFTS]
    found_by = listed([f"{own.spins:,} for {points(own.shift)}" for own in shifts])
    message = (
        f"two independent runs need about {_round(spins):,} spins each for unchanged, at a margin "
        f"of {points(room)}; to find a shift by RTP alone, they need {found_by}"
    )
    return SpinsNeeded(room, _round(spins), shifts, message)


def _round(spins: float) -> int:
    return max(int(float(f"{spins:.2g}")), 1)
