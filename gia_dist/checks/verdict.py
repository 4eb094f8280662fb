"""One verdict from all the evidence, inside one false-alarm budget."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gia_dist.checks.evidence import Evidence
from gia_dist.checks.margin import Assessment
from gia_dist.results.base import Verdict
from gia_dist.results.verdict import Check, Finding, Sensitivity

# Each check's share of alpha, and what it looks for. Checks that do not gate give theirs up.
CHECKS = {
    "return": (0.25, "RTP, hit rate or volatility"),
    "prizes": (0.17, "how often each prize comes"),
    "memory": (0.14, "how earlier spins bear on later ones"),
    "position": (0.10, "first spins, drift or periodic patterns"),
    "sessions": (0.08, "sessions that play another game or replay a stream"),
    "stake": (0.08, "the return at each level"),
    "classifier": (0.10, "the features of the balance curves"),
    "extremes": (0.08, "the number of abnormal sessions"),
    "replay": (1.00, "the direction of the spins that differ"),
}
FOLLOWS_PAY_TABLE = ("return", "prizes", "classifier", "extremes", "replay")
MOST_FINDINGS = 3


@dataclass
class Grounds:
    """The evidence, sorted by what it may decide."""

    gating: list[Evidence] = field(default_factory=list)
    information: list[Evidence] = field(default_factory=list)
    doubtful: list[tuple[Evidence, str]] = field(default_factory=list)  # With the reason.
    skipped: dict[str, str] = field(default_factory=dict)  # The checks that could not run, and why.


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    verdict_without_findings: Verdict
    message: str
    p_value: float
    findings: list[Finding]
    information: list[Finding]
    checks: list[Check]
    sensitivity: Sensitivity


def decide(
    grounds: Grounds, alpha: float, margin: Assessment, obstacle: str | None = None
) -> Decision:
    """An `obstacle` bars `unchanged`, and more spins would not remove it."""
    total = sum(CHECKS[check][0] for check in {evidence.check for evidence in grounds.gating})
    shares = {check: share / max(total, share) for check, (share, _) in CHECKS.items()}
    findings = _findings(grounds.gating, shares, alpha)
    doubts = [(e, why) for e, why in grounds.doubtful if _adjusted(e, shares) < alpha]
    information = _findings([*grounds.information, *(e for e, _ in doubts)], shares, alpha)
    if doubts and not obstacle:
        obstacle = f"the runs differ, but {min(doubts, key=lambda doubt: doubt[0].p_value)[1]}"

    sensitivity, lack = margin.sensitivity, margin.lack
    if findings or obstacle or not lack:
        sensitivity = replace(sensitivity, spins_needed=None)
    elif sensitivity.spins_needed:
        lack += f"; about {sensitivity.spins_needed:,} spins a run would settle it"
    otherwise: Verdict = "inconclusive" if obstacle or lack else "unchanged"
    return Decision(
        verdict="changed" if findings else otherwise,
        verdict_without_findings=otherwise,
        message=findings[0].message if findings else obstacle or lack or margin.reassurance,
        p_value=min((_adjusted(evidence, shares) for evidence in grounds.gating), default=1.0),
        findings=findings,
        information=information,
        checks=_checks(grounds, shares, alpha),
        sensitivity=sensitivity,
    )


def _adjusted(evidence: Evidence, shares: Mapping[str, float]) -> float:
    return min(1.0, evidence.p_value / shares[evidence.check])


def _findings(evidence: list[Evidence], shares: Mapping[str, float], alpha: float) -> list[Finding]:
    found: list[Finding] = []
    told: set[object] = set()
    for item in sorted(evidence, key=lambda item: _adjusted(item, shares)):
        p_value = _adjusted(item, shares)
        siblings = sum(finding.check == item.check for finding in found)
        names = {item.message, item.totals or item.message}
        if p_value < alpha and siblings < MOST_FINDINGS and not names & told:
            told |= names
            found.append(Finding(item.check, p_value, item.message, item.plot))
    return found


def _checks(grounds: Grounds, shares: Mapping[str, float], alpha: float) -> list[Check]:
    others = [*grounds.information, *(evidence for evidence, _ in grounds.doubtful)]
    paired = any(evidence.check == "replay" for evidence in grounds.gating)
    checks = []
    for name, (_, subject) in CHECKS.items():
        gating = [evidence for evidence in grounds.gating if evidence.check == name]
        own = gating or [evidence for evidence in others if evidence.check == name]
        if own:
            best = min(own, key=lambda evidence: evidence.p_value)
            p_value = _adjusted(best, shares)
            unpaired = " without pairing" if paired and name != "replay" else ""
            message = best.message if p_value < alpha else f"nothing found{unpaired} in {subject}"
            checks.append(Check(name, p_value, bool(gating), message))
        elif name in grounds.skipped:
            checks.append(Check(name, None, False, f"not checked: {grounds.skipped[name]}"))
    return checks
