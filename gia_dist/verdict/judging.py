"""From profiles to an examination, and from that to a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gia_dist.checks import CHECKS
from gia_dist.checks.columns.roles import assign_roles
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.models import ClassifierCheck
from gia_dist.checks.outcomes import OutcomesCheck
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.protocol import Check
from gia_dist.checks.returns import RTP_WEIGHT, ReturnCheck
from gia_dist.parsers import DeclaredRtp
from gia_dist.profiles.profile import Profile
from gia_dist.results.base import Verdict
from gia_dist.results.classifier import Classification
from gia_dist.results.outliers import Extremes
from gia_dist.results.verdict import CheckResult, Finding, Sensitivity
from gia_dist.settings import Settings
from gia_dist.settings.reading import RESULT_ROLES, WEIGHT_ROLES
from gia_dist.stats.estimates import Estimate
from gia_dist.verdict.columns import describe_parts
from gia_dist.verdict.declared import above_max_win, against_declared
from gia_dist.verdict.distribution import distributions_of, odd_rtp_notes, run_figures
from gia_dist.verdict.examination import BOUND, Examination, Gap
from gia_dist.verdict.findings import Budget, Filed
from gia_dist.verdict.margin import CONFIDENCE, Assessment, SampleSize, assess
from gia_dist.verdict.par import add_par
from gia_dist.verdict.planning import plan_spins
from gia_dist.verdict.rules import first_rule
from gia_dist.verdict.runs import examine_runs
from gia_dist.verdict.tables import examine_tables, in_mode, name_mode
from gia_dist.wording import join_and, pluralize, say_move

NO_ODDS = (
    "Stake's books are drawn by quota and carry no odds, so they cannot show that RTP is the same"
)
# A candidate with less than this share of its baseline's spins is said to be short.
SHORT = 0.5
OPTIONS = ("expect_identical", "expect_rng_change", "expect_rtp")


def examine(
    baseline: Profile,
    candidate: Profile,
    extremes: Extremes | None,
    checks: Sequence[Check],
    settings: Settings,
) -> Examination:
    profiles = baseline, candidate
    if baseline.statistics and candidate.statistics:
        found = examine_runs(profiles, extremes, checks, settings)
    else:
        found = examine_tables(profiles, checks, settings)
    found = replace(found, columns=_name_columns(baseline, checks))
    return _with_declared(
        found, dict(zip(RUN_NAMES, profiles, strict=True)), settings.expect_rtp, settings
    )


def examine_alone(profile: Profile, settings: Settings) -> Examination:
    modes = distributions_of(profile)
    figures = run_figures(profile, modes, next(iter(modes.values())).extremes[1])
    roles = assign_roles([profile], settings)
    needed, notes = plan_spins(modes, bool(roles.series), settings)
    found = Examination(
        figures=[replace(figures, parts=describe_parts(roles, 0))],
        filed=[],
        gaps=[],
        facts={},
        not_run={},
        notes=notes,
        columns=_name_columns(profile, CHECKS),
        is_exact=all(own.is_exact for own in modes.values()),
        details={"columns": roles.uses, "spins_needed": needed},
    )
    found = _with_declared(found, {"run": profile}, settings.rtp, settings)
    return add_par(found, roles, list(modes.values()), settings) if settings.par else found


def _name_columns(profile: Profile, checks: Sequence[Check]) -> dict[str, list[str]]:
    amounts = *RESULT_ROLES, *(WEIGHT_ROLES if profile.run.tables else ())
    return {own.name: profile.run.name_columns(*amounts, *own.roles) for own in checks}


def _with_declared(
    found: Examination, profiles: dict[str, Profile], rtp: DeclaredRtp | None, settings: Settings
) -> Examination:
    """The last of the profiles is the one whose RTP is declared."""
    sides = {name: distributions_of(profile) for name, profile in profiles.items()}
    facts, filed, gaps = dict(found.facts), list(found.filed), found.gaps
    if not all(profile.run.has_odds for profile in profiles.values()):
        facts["no_odds"] = NO_ODDS
    for name, modes in sides.items() if settings.max_win else []:
        for mode, own in modes.items():
            if words := above_max_win(profiles[name], own, settings.max_win or 0, name):
                sure = Evidence("return", 0.0, Explanation(words, is_cause=True))
                filed.insert(0, Filed(in_mode(sure, mode, len(modes))))
                facts["above_max_win"] = filed[0].evidence.explanation.message
    if rtp:
        modes, gaps = list(sides.values())[-1], []
        for mode, own in modes.items():
            seen = [own, *(side[mode] for side in list(sides.values())[:-1] if mode in side)]
            size = SampleSize.of([own], seen, settings.max_win)
            gaps.append(
                Gap(own.rate.minus(Estimate(rtp - 1, 0.0)), size, name_mode(mode, len(modes)))
            )
            # The mean of books says nothing of the game's RTP.
            if own.run.has_odds:
                evidence = against_declared(own, rtp, size)
                filed.append(Filed(in_mode(evidence, mode, len(modes))))
        found = replace(found, subjects=found.subjects | {"return": "RTP"})
    odd = [
        note for pair in zip(found.figures, profiles, strict=True) for note in odd_rtp_notes(*pair)
    ]
    return replace(found, facts=facts, filed=filed, gaps=gaps, notes=odd + found.notes)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    verdict_without_findings: Verdict
    reason: str | None
    message: str
    p_value: float
    findings: list[Finding]
    information: list[Finding]
    checks: list[CheckResult]
    sensitivity: Sensitivity | None


def decide(
    found: Examination,
    classifier: Classification | None,
    checks: Sequence[Check],
    settings: Settings,
    confidence: float = CONFIDENCE,
) -> Decision:
    filed = list(found.filed)
    if classifier and found.confounders:
        evidence = ClassifierCheck.evidence_of(classifier)
        filed.append(found.confounders.file(evidence, ClassifierCheck(), settings))
    if settings.expect_identical and (words := found.facts.get("not_identical")):
        filed.insert(0, Filed(Evidence("replay", 0.0, Explanation(words, is_cause=True))))
    budget = Budget(filed, checks, settings.alpha, found.columns)
    findings = budget.findings("gating")
    facts = found.facts | {name: "" for name in OPTIONS if getattr(settings, name)}
    margin = _assess(found, settings, confidence) if found.gaps else None
    if margin:
        facts |= _margin_facts(found, margin, budget, settings)
    if doubts := budget.findings("doubtful"):
        facts["confounded"] = f"the runs differ, but {doubts[0].cause}"
    if unknown := budget.findings("unknown"):
        others = [own.columns[0] for own in unknown[1:] if own.follows is None]
        others = [name for name in dict.fromkeys(others) if name not in unknown[0].columns]
        also = f" (the runs also differ in {join_and(others)})" if others else ""
        facts["unknown_column"] = f"{unknown[0].message}, but {unknown[0].cause}{also}"
    if findings:
        facts["finding"] = _headline(findings[0], found)
        if unknown and findings[0].check != OutcomesCheck.name:
            facts["finding"] += f"; also, {unknown[0].message}"
    rule = first_rule(facts)
    message, sensitivity = facts[rule.code], margin.sensitivity if margin else None
    if sensitivity and not rule.more_spins_help:
        sensitivity = replace(sensitivity, spins_needed=None)
    if sensitivity and sensitivity.spins_needed:
        each = " a run" if len(found.figures) > 1 else ""
        message += f"; about {sensitivity.spins_needed:,} spins{each} would settle it"
    sure = ("above_max_win", "not_identical", "finding")
    rest = {code: words for code, words in facts.items() if code not in sure}
    return Decision(
        verdict_without_findings=first_rule(rest).verdict
        if "within_margin" in rest
        else "inconclusive",
        verdict=rule.verdict,
        reason=rule.code if rule.verdict == "inconclusive" else None,
        message=f"{message}; {rule.advice}" if rule.advice else message,
        p_value=budget.overall,
        findings=findings,
        information=budget.findings("doubtful", "unknown", "explained", "unchecked"),
        checks=budget.results(found.not_run, found.subjects),
        sensitivity=sensitivity,
    )


def _assess(found: Examination, settings: Settings, confidence: float) -> Assessment:
    """Of the mode that is furthest off."""
    gap = max(
        found.gaps,
        key=lambda gap: abs(gap.difference.value) + gap.size.rounding + gap.difference.half_width(),
    )
    share = (
        1.0
        if len(found.figures) == 1
        else ReturnCheck.share * (1 if settings.expect_rtp else RTP_WEIGHT)
    )
    margin = assess(gap.difference, gap.size, settings, settings.alpha * share, confidence)
    plain = found.figures[-1].mean_net - found.figures[0].mean_net
    # A basis is worth stating only where the two figures that a reader sees would not agree.
    differs = abs(gap.difference.value - plain) >= 5e-5 * (gap.size.in_stakes or gap.size.deviation)
    basis = gap.basis if differs or len(found.gaps) > 1 else None
    return replace(margin, sensitivity=replace(margin.sensitivity, basis=basis))


def _margin_facts(
    found: Examination, margin: Assessment, budget: Budget, settings: Settings
) -> dict[str, str]:
    facts = dict(margin.facts)
    before, after = found.figures[0].spins, found.figures[-1].spins
    short = ""
    if before and after and after < SHORT * before:
        short = f"the candidate is short, with {after:,} spins against the baseline's {before:,}"
    declared = settings.expect_rtp or settings.rtp
    context = short
    if found.replay and not declared:
        context = found.replay.message
    lack = next((words for code, words in facts.items() if code != "rounded_table"), None)
    if context:
        facts = {code: f"{context}; {words}" for code, words in facts.items()}
    if short and lack:
        facts["candidate_short"] = f"{context}; {lack}"
    measure = found.gaps[0].size.measure
    if found.passed:
        passed = found.passed.replace(BOUND, margin.bound)
    elif not declared:
        passed = (
            f"no check found a change, and {measure} is within {margin.bound} of the baseline's"
        )
    else:
        target = f"the declared {declared}"
        how = (
            f"it rounds to {target}"
            if found.is_exact
            else f"it is within {margin.bound} of {target}"
        )
        passed = f"RTP is on target: {how}"
        if unchecked := len(budget.findings("unchecked")):
            passed += (
                f"; only the RTP was declared, so {pluralize(unchecked, 'difference')} went "
                f"unchecked, and {'is' if unchecked == 1 else 'are'} listed for review"
            )
    return facts | {"within_margin": f"{context}; {passed}" if context else passed}


def _headline(finding: Finding, found: Examination) -> str:
    """One prize's cost can mislead, so the whole RTP is added where it clearly moved."""
    message = finding.message
    is_paired = (
        finding.check in ("replay", OutcomesCheck.name) and found.replay and not found.replay.parted
    )
    if (
        (is_paired or finding.check == "replay")
        and found.replay
        and message != found.replay.message
    ):
        message += f"; {found.replay.message}"
    before, after = found.figures[0].rtp, found.figures[-1].rtp
    if finding.check not in ("prizes", "replay", "stake", OutcomesCheck.name) or not (
        before and after and found.gaps
    ):
        return message
    if "at equal stakes" in message:
        return message  # The whole RTP weighs the spins in another way.
    gap = found.gaps[0]
    noise = gap.difference.half_width(0.999) + gap.size.rounding + 1e-12
    is_plain = len(found.gaps) == 1 and abs(gap.difference.value - (after - before)) < 1e-9
    if is_plain and abs(after - before) > noise and "RTP " + say_move(before, after) not in message:
        message += f"; in all, RTP {say_move(before, after)}"
    return message
