"""Spending one false-alarm budget over the checks, and listing what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gia_dist.checks.evidence import Evidence
from gia_dist.checks.protocol import Check
from gia_dist.results.verdict import CheckResult, Finding

MOST_FINDINGS = 3  # Of one check, beside those that name a cause.

# What evidence may decide. `doubtful` bars `unchanged`; `unchecked` follows from a declared change.
Role = Literal["gating", "doubtful", "explained", "unchecked"]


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
        rejected.sort(key=lambda pair: (not pair[1].evidence.explanation.is_cause, pair[0]))
        found: list[Finding] = []
        told: set[object] = set()
        for p_value, item in rejected:
            check, about = item.evidence.check, item.evidence.explanation
            keys = {about.message, *about.keys}
            has_room = about.is_cause or sum(own.check == check for own in found) < MOST_FINDINGS
            if has_room and not keys & told:
                told |= keys
                columns, unchecked = list(about.columns), item.role == "unchecked"
                found.append(
                    Finding(
                        check, p_value, about.message, about.plot, columns, item.cause, unchecked
                    )
                )
        return found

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
