"""Holding a run to what was declared of it: its RTP, and its largest win."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.matching import place_of
from gia_dist.checks.replay import name_place
from gia_dist.parsers import DeclaredRtp
from gia_dist.profiles import grid
from gia_dist.profiles.profile import Profile
from gia_dist.verdict.distribution import Distribution
from gia_dist.verdict.margin import TAIL_WINS, SampleSize
from gia_dist.wording import multiple, percents, pluralize, points


def test_rtp(found: Distribution, rtp: float, tolerance: float, size: SampleSize) -> float:
    """The p-value that the RTP is within `tolerance` of this one. An exact table is or is not."""
    gap = found.rate.value + 1 - rtp
    beyond = max(abs(gap) - tolerance - found.rounding - 1e-12, 0.0)
    if found.is_exact:
        return float(not beyond)
    # Were the figure true, the gap could be wins that this run happened to miss.
    missed = size.largest_gain if gap < 0 else size.largest_loss
    error = math.sqrt(found.rate.error**2 + beyond * abs(missed) / found.spins / 2)
    z = beyond / error if error else math.inf * beyond if beyond else 0.0
    return 2 * float(stdtr(max(found.rate.clusters - 1, 1), -z))


def test_declared_rtp(found: Distribution, rtp: DeclaredRtp, size: SampleSize) -> float:
    """With no cap known, a run may lack wins that are larger than any that it has.

    They are taken to stand to its largest as that stands to the least of its top wins.
    """
    if not size.is_capped:
        size = replace(size, largest_gain=size.largest_gain * TAIL_WINS**size.tail)
    return test_rtp(found, rtp, rtp.tolerance, size)


def against_declared(found: Distribution, rtp: DeclaredRtp, size: SampleSize) -> Evidence:
    own = found.rate.value + 1
    texts, side = percents(own, rtp), "above" if own > rtp else "below"
    exactly = "exactly " * (found.is_exact and not found.rounding)
    message = f"RTP is {exactly}{texts[0]}, {points(own - rtp)} {side} the declared {rtp}"
    return Evidence("return", test_declared_rtp(found, rtp, size), Explanation(message))


def above_max_win(profile: Profile, found: Distribution, max_win: float, name: str) -> str | None:
    """`name` is the run's."""
    limit, largest = float(grid.just_above(max_win - 1)), found.extremes[1]
    if not found.single_spins:
        # Ten spins hold ten wins at most, and the balance is rounded at both ends.
        limit = found.run.step_spins * max_win + 10
    if largest <= limit:
        return None
    cap = f"the declared maximum of {multiple(max_win - 1)}"
    if profile.statistics is None:
        return f"the {name} has a prize of {multiple(largest)}, above {cap}"
    block = profile.statistics.extremes
    place = name_place(place_of(block, int(np.argmax(block.net))), found.run)
    if not found.single_spins:
        return f"{place} of the {name} gains more than ten wins of {cap} could"
    # Coarse amounts are rounded up, so a count of them could take in wins at the cap itself.
    others = (
        0 if found.is_coarse else round(found.shares[found.net > limit].sum() * found.steps) - 1
    )
    more = f"; so did {pluralize(others, 'other spin')}" if others else ""
    return f"{place} of the {name} won {multiple(largest)}, above {cap}{more}"
