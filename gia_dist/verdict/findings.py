"""Spending one false-alarm budget over the checks, and listing what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from gia_dist.checks.columns.causes import CHECK
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.protocol import Check
from gia_dist.results.verdict import CheckResult, Finding

MOST_FINDINGS = 3  # Of one check, beside those that name a cause.

# What evidence may decide. `doubtful` bars `unchanged`, and so does `unknown`, which is of a column
# that may be no outcome. `unchecked` follows from a declared change.
Role = Literal["gating", "doubtful", "unknown", "explained", "unchecked"]


@dataclass(frozen=True)
class Filed:
    evidence: Evidence
    role: Role = "gating"
    cause: str | None = None  # Why it does not gate.


@dataclass(frozen=True)
class Budget:
    """Weighted Bonferroni over the checks that gate."""

    filed: Sequence[Filed]
    checks: Sequence[Check]
    alpha: float
    columns: Mapping[str, list[str]] = field(default_factory=dict)  # That each check is about.

    def p_value(self, evidence: Evidence) -> float:
        """It allows for every other test, and is compared with alpha as it stands."""
        gating = {item.evidence.check for item in self.filed if item.role == "gating"}
        own = next(check.share for check in self.checks if check.name == evidence.check)
        total = sum(check.share for check in self.checks if check.name in gating)
        return min(1.0, evidence.p_value * max(total, own) / own)

    @property
    def overall(self) -> float:
        gating = (item.evidence for item in self.filed if item.role == "gating")
        return min(map(self.p_value, gating), default=1.0)

    def findings(self, *roles: Role) -> list[Finding]:
        """Strongest first, but a cause leads. The same spins are told of once."""
        rejected = [
            (p_value, item)
            for item in self.filed
            if item.role in roles and (p_value := self.p_value(item.evidence)) < self.alpha
        ]
        rejected.sort(key=lambda pair: (_rank(pair[1].evidence), pair[0]))
        listed: list[tuple[Evidence, Finding]] = []
        told: set[object] = set()
        for p_value, item in rejected:
            check, about = item.evidence.check, item.evidence.explanation
            keys = {about.message, *about.keys}
            others = sum(own.check == check and own.explanation.cause is None for own, _ in listed)
            if (
                about.is_cause or about.cause is not None or others < MOST_FINDINGS
            ) and not keys & told:
                told |= keys
                columns = list(about.columns or self.columns.get(check, ()))
                fields = about.message, about.plot, columns, item.cause, item.role == "unchecked"
                listed.append((item.evidence, Finding(check, p_value, *fields)))
        return self._fold(listed)

    def _fold(self, listed: Sequence[tuple[Evidence, Finding]]) -> list[Finding]:
        """What follows from a column's change goes last, and points to it."""
        about = [evidence.explanation for evidence, _ in listed]
        causes = {
            own.cause: at for at, own in enumerate(about) if own.is_cause and own.cause is not None
        }
        of_wins = next((at for at in causes.values() if about[at].moves_win), None)
        follows = {
            check.name
            for check in self.checks
            if check.follows_pay_table and not check.needs_columns
        }
        found = []
        for (evidence, finding), own in zip(listed, about, strict=True):
            if own.cause is not None and not own.is_cause:
                finding = replace(finding, follows=causes.get(own.cause))
            elif evidence.check in follows and evidence.p_value > 0:
                finding = replace(finding, follows=of_wins)
            found.append(finding)
        return sorted(found, key=lambda own: own.follows is not None)

    def results(self, not_run: Mapping[str, str], subjects: Mapping[str, str]) -> list[CheckResult]:
        """`subjects` say what a check looked at, where that was less than usual."""
        paired = any(
            item.evidence.check == "replay" and item.role == "gating" for item in self.filed
        )
        results = []
        for check in self.checks:
            own = [item for item in self.filed if item.evidence.check == check.name]
            gating = [item for item in own if item.role == "gating"]
            if own:
                best = min((item.evidence for item in gating or own), key=self.p_value)
                p_value = self.p_value(best)
                manner = " without pairing" if paired and check.name != "replay" else ""
                message = f"nothing found{manner} in {subjects.get(check.name, check.subject)}"
                message = best.explanation.message if p_value < self.alpha else message
                results.append(CheckResult(check.name, p_value, bool(gating), message))
            elif why := not_run.get(check.name):
                results.append(CheckResult(check.name, None, False, f"not checked: {why}"))
        return results


def _rank(evidence: Evidence) -> tuple[int, int]:
    """The columns' causes in their own order; other causes; the wins; then the columns' effects."""
    about = evidence.explanation
    if about.is_cause:
        return (1, 0) if about.cause is None else (0, about.cause)
    return 2 + (evidence.check == CHECK and about.cause is None), 0
