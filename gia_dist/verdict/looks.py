"""Looking more than once: what each look may spend, and when to stop.

Alpha and the margin's 5% are both spent by Bonferroni's rule. What a look gets depends on the
sizes and the standard errors so far, and not on the difference itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gia_dist.checks.protocol import Check
from gia_dist.results.classifier import Classification
from gia_dist.results.looks import Look
from gia_dist.settings import Settings
from gia_dist.verdict.examination import Examination, Gap
from gia_dist.verdict.judging import Decision, decide
from gia_dist.verdict.margin import CONFIDENCE, assess, choose_margin, measure_room, spins_needed
from gia_dist.verdict.rules import RULES
from gia_dist.wording import pluralize

# Of alpha, for the first look that could give `unchanged`. The others share the rest.
MAIN_SHARE = 0.7
# A look tests the margin once its interval fills no more than so much of it, and then spends so
# much of what is left of the 5%.
NARROW_ENOUGH, MARGIN_SHARE = 0.8, 0.25
# Against a run of fixed size, so many times its spins leave 5% of the error to gain.
AMPLE = 10
# A few differing spins or abnormal sessions may become a finding within so many times the spins.
PATIENCE, FEW_DIFFERENCES = 8, 50

# No number of spins makes these `unchanged`, but more may yet show a change.
_OPEN = ("runs_part", "spins_differ", "abnormal_sessions")
_LACKS = tuple(rule.code for rule in RULES if rule.more_spins_help)


@dataclass(frozen=True)
class Extent:
    """How far the simulation has come."""

    spins: int
    is_enough: bool  # `--min-spins` are played.
    is_last: bool  # No further shard is allowed.
    fixed_spins: int | None = None  # Of the other run, if that is a sample which cannot grow,
    fixed_is_baseline: bool = True
    # Some shard differs from the stored one, and only a longer replay can tell how.
    is_unexplained: bool = False


@dataclass(frozen=True)
class Allowance:
    """What one look may spend."""

    alpha_share: float
    confidence: float
    is_main: bool
    tests_margin: bool
    is_final: bool  # Whatever it shows.
    is_exhausted: bool  # The other run is too small for more spins to help.


def allow_look(
    found: Examination,
    extent: Extent,
    earlier: Sequence[Look],
    checks: Sequence[Check],
    settings: Settings,
) -> Allowance:
    doubt = 1 - CONFIDENCE - sum(1 - look.confidence for look in earlier if look.tests_margin)
    had_main = any(look.is_main for look in earlier)
    may_pass = extent.is_enough and not extent.is_unexplained
    is_narrow = (settings.expect_identical and not settings.expect_rtp) or all(
        gap.difference.half_width(1 - MARGIN_SHARE * doubt)
        <= NARROW_ENOUGH * measure_room(gap.size, settings)
        for gap in found.gaps
    )
    is_exhausted = any(_is_futile(gap, extent, 1 - doubt, had_main, settings) for gap in found.gaps)
    # These sum to 1 over any number of looks, and favour the first, where stopping saves most.
    minor = 5 + sum(not look.is_main for look in earlier)
    share = (1 - MAIN_SHARE) * 5 / (minor * (minor + 1))
    is_final = extent.is_last or is_exhausted
    if extent.is_enough and not is_final:
        reason = decide(found, None, checks, replace(settings, alpha=share * settings.alpha)).reason
        is_final = reason not in (None, *_OPEN, *_LACKS)
    tests_margin = may_pass and (is_narrow or is_final)
    is_main = not had_main and (tests_margin or is_final)
    if is_main:
        share = 1 - sum(look.alpha_share for look in earlier) if is_final else MAIN_SHARE
    confidence = 1 - doubt * (1 if is_final else MARGIN_SHARE)
    return Allowance(share, confidence, is_main, tests_margin, is_final, is_exhausted)


def _is_futile(
    gap: Gap, extent: Extent, confidence: float, counts_difference: bool, settings: Settings
) -> bool:
    """Whether the fixed run's own error keeps the interval outside the margin for good."""
    spins, fixed = extent.spins, extent.fixed_spins
    if not fixed or spins < fixed:
        return False
    lasting = gap.difference.half_width(confidence) * math.sqrt(spins / (spins + fixed))
    passing = 2 * gap.difference.error * math.sqrt(fixed / (spins + fixed))
    if counts_difference:
        lasting += max(abs(gap.difference.value) - passing, 0)
    is_hopeless = not lasting <= measure_room(gap.size, settings)
    return is_hopeless + extent.is_enough + (spins >= AMPLE * fixed) >= 2


def decide_look(
    found: Examination,
    classifier: Classification | None,
    extent: Extent,
    allowance: Allowance,
    checks: Sequence[Check],
    settings: Settings,
) -> tuple[Decision, Look]:
    """The decision if the job ends here. P-values, the classifier's too, allow for the looks."""
    share, facts = allowance.alpha_share, dict(found.facts)
    if not allowance.tests_margin:
        facts.pop("identical", None)
    lacks = _list_lacks(found, allowance.confidence, settings)
    if lacks or not allowance.tests_margin:
        facts |= _explain_ending(found, extent, allowance, lacks, settings)
    if classifier:
        classifier = replace(classifier, p_value=classifier.p_value * share)
    own = replace(settings, alpha=share * settings.alpha)
    decision = decide(replace(found, facts=facts), classifier, checks, own, allowance.confidence)

    def adjust(item: Any) -> Any:
        return replace(item, p_value=item.p_value and min(1.0, item.p_value / share))

    lists = ("findings", "information", "checks")
    decision = replace(
        adjust(decision), **{name: list(map(adjust, getattr(decision, name))) for name in lists}
    )
    sensitivity = decision.sensitivity
    return decision, Look(
        spins=extent.spins,
        verdict=decision.verdict,
        p_value=decision.p_value,
        alpha_share=share,
        is_main=allowance.is_main,
        difference=sensitivity.difference if sensitivity else None,
        interval=sensitivity.interval if sensitivity else None,
        confidence=allowance.confidence,
        tests_margin=allowance.tests_margin,
    )


def _list_lacks(found: Examination, confidence: float, settings: Settings) -> list[str]:
    """What the spins so far lack for the margin."""
    assessments = [
        assess(gap.difference, gap.size, settings, settings.alpha, confidence) for gap in found.gaps
    ]
    return [words for own in assessments for words in own.facts.values()]


def _explain_ending(
    found: Examination, extent: Extent, allowance: Allowance, lacks: list[str], settings: Settings
) -> dict[str, str]:
    """The fact that keeps a look from `unchanged`. Only a final look's is ever shown."""
    if allowance.is_exhausted and lacks and extent.fixed_spins:
        size = f"is too small, with {pluralize(extent.fixed_spins, 'spin')}"
        if not extent.fixed_is_baseline:
            return {}
        words = f"the baseline {size}, so more of the candidate's cannot help: {lacks[0]}"
        gap = found.gaps[0]
        if needed := spins_needed(gap.difference, gap.size, settings):
            words += f"; it would need about {needed:,} spins"
        return {"baseline_too_small": words}
    if extent.is_unexplained:
        lacks = ["some shard differs from the stored one, and the replay has not shown where"]
    elif not extent.is_enough and (not lacks or settings.expect_identical):
        lacks = [f"no check found a change, but --min-spins is {settings.min_spins:,}"]
    words = f"--max-spins ended the simulation at {pluralize(extent.spins, 'spin')}"
    return {"max_spins": "; ".join([words, *lacks[:1]])}


def is_settled(
    found: Examination,
    decision: Decision,
    looks: Sequence[Look],
    settings: Settings,
    sure_alpha: float,
) -> bool:
    """After the last of the looks. Before the main one, a finding must be under `sure_alpha`."""
    main = next((look for look in looks if look.is_main), None)
    if decision.verdict != "inconclusive":
        return main is not None or decision.p_value < sure_alpha
    look = looks[-1]
    if decision.reason in _LACKS:
        return False
    if not (main and look.tests_margin) or _list_lacks(found, look.confidence, settings):
        return False
    replay = found.replay
    # The paired tests count sessions, so many spins that differ one way may still be too few.
    is_lopsided = replay is not None and min(replay.higher, replay.lower) < FEW_DIFFERENCES
    may_grow = "abnormal_sessions" in found.facts or (
        decision.reason == "spins_differ" and is_lopsided
    )
    return not may_grow or look.spins >= PATIENCE * main.spins


def foresee_spins(found: Examination, look: Look, settings: Settings) -> float:
    """About where an unchanged game would stop, but for `--min-spins` and `--max-spins`."""
    if not (found.gaps and look.interval) or settings.expect_identical:
        return 0
    gap = found.gaps[0]
    margin = choose_margin(gap.size, settings)
    noise = gap.difference.half_width(look.confidence) / NARROW_ENOUGH / margin
    unseen = 1 - measure_room(gap.size, settings) / margin
    # The noise falls with the root of the spins, and the unseen wins with the spins.
    return look.spins * (noise / 2 + math.sqrt(noise**2 / 4 + unseen)) ** 2
