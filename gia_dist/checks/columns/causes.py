"""From the tests' results to evidence: one finding for each column that changed, causes first."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from gia_dist.checks.columns.roles import Series
from gia_dist.checks.columns.testing import Difference
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.runs.schema.vocabulary import Stage

CHECK = "outcomes"
# Each kind of test's part of the check's share. Within a kind, the tests have equal parts.
WEIGHTS = {
    "values": 30,
    "part": 6,
    "wins": 6,
    "pair": 20,
    "window": 8,
    "link": 8,
    "rule": 12,
    "before": 10,
    "paired": 30,
}
CLEAR = 0.002  # Weaker evidence is neither cause nor effect.
# A column changes at one place, and not throughout, if the change is so much stronger there.
STRONGER = 1.5
# It follows from another if so little of its change is left when that one is held fixed.
LEFT_OVER = 0.25
MOST_CAUSES = 8

Depends = Callable[[Series, Series], bool]


def correct(differences: Sequence[Difference]) -> list[Difference]:
    """By weighted Bonferroni."""
    tests = Counter(own.kind for own in differences)
    total = sum(WEIGHTS[kind] for kind in tests)
    return [
        replace(own, p_value=min(1.0, own.p_value * tests[own.kind] * total / WEIGHTS[own.kind]))
        for own in differences
    ]


def trace_causes(
    differences: Sequence[Difference],
    win: Series,
    depends: Depends,
    hints: Sequence[Difference] = (),
) -> list[Evidence]:
    """The p-values have been corrected. `hints` may word a change, but are no evidence of one."""
    if not differences:
        return []
    by_target: dict[Series, list[Difference]] = {}
    for own in differences:
        by_target.setdefault(own.target, []).append(own)
    changed = {
        target: (_choose_lead([*tests, *(own for own in hints if own.target is target)]), tests)
        for target, tests in by_target.items()
        if min(own.p_value for own in tests) < CLEAR
    }
    if not changed:
        best = min(differences, key=lambda own: own.p_value)
        return [_as_evidence(best, best.p_value)]

    def place(target: Series) -> tuple[bool, int, int, float]:
        """A pool comes before its members if its change is spread over them, and else after."""
        lead = changed[target][0]
        rivals = [changed[own][0].strength for own in target.members if own in changed]
        is_spread = lead.strength > STRONGER * max(rivals, default=0)
        among = (-1 if is_spread else 1) if target.members else 0
        # Of all that one strip's edit moves, the most moved says best what the edit was.
        edited = lead.strength if _is_at_draw(lead) else 0.0
        return not is_pay_entry(lead), target.stage, among, -edited

    causes: list[Difference] = []
    origins: dict[Series, int] = {}  # For each column that changed, its cause's place.
    found = []
    for target in sorted(changed, key=place):
        lead, tests = changed[target]
        p_value = min(own.p_value for own in tests)
        if any(own in origins and changed[own][0].p_value <= p_value for own in target.members):
            continue  # That member says more than its pool.
        origin = _find_origin(lead, tests, causes, origins, depends)
        # A change throughout the win is for the other checks to describe.
        is_diffuse = target is win and not _is_local(lead, tests) and lead.kind != "values"
        if origin is None and not is_diffuse and len(causes) < MOST_CAUSES:
            origins[target] = len(causes)
            moves_win = target.stage >= Stage.AMOUNT or depends(target, win)
            found.append(
                _as_evidence(lead, p_value, is_cause=True, cause=len(causes), moves_win=moves_win)
            )
            causes.append(lead)
        else:
            origins |= {} if origin is None else {target: origin}
            found.append(_as_evidence(lead, p_value, cause=origin))
    return found


def _is_at_draw(test: Difference) -> bool:
    return test.target.stage > Stage.DRAW and any(own.stage == Stage.DRAW for own in test.given)


def is_pay_entry(test: Difference) -> bool:
    return test.kind == "rule" and test.phrase.is_swap


def _is_local(lead: Difference, tests: Sequence[Difference]) -> bool:
    """Whether the change shows within one other column far more than alone, or within its like."""
    if is_pay_entry(lead):
        return True
    alone = [own for own in tests if own.kind in ("values", "part")]
    # The difference of two columns also changes with either one's own distribution.
    if not lead.given or (lead.strength_alone is None and any(s.p_value < CLEAR for s in alone)):
        return False
    if lead.strength <= STRONGER * max([lead.strength_alone or 0, *(s.strength for s in alone)]):
        return False
    stages = {own.stage for own in lead.given}
    return all(
        lead.strength > STRONGER * own.strength
        # An edit of one strip shows within the other reels too, but at more of their stops.
        or (stages == {Stage.DRAW} and own.density and lead.density > STRONGER * own.density)
        for own in tests
        if own.kind == ("window" if lead.kind == "window" else "pair")
        and not set(own.given) & set(lead.given)
        and {s.stage for s in own.given} == stages
    )


def _choose_lead(tests: Sequence[Difference]) -> Difference:
    """The test that says best how the column changed."""
    clear = [own for own in tests if own.p_value < CLEAR]
    clear.sort(key=lambda own: -own.strength)
    local = [own for own in clear if own.kind != "wins" and _is_local(own, tests)]
    # Windows overlap, so their strengths are on another scale.
    local = [own for own in local if own.kind != "window"] or local
    swaps = [own for own in local if own.phrase.is_swap]
    swaps.sort(key=lambda own: own.kind != "rule")
    # An earlier stage says where to look, if it shows the change about as well as a later one.
    local = [own for own in local if STRONGER * own.strength >= local[0].strength]
    local.sort(key=lambda own: (max(s.stage for s in own.given), own.kind != "link"))
    alone = [own for own in clear if own.kind == "values"]
    alone.sort(
        key=lambda own: (
            not own.phrase.is_swap,
            own.phrase.is_rough,
            own.phrase.message.startswith("where"),
        )
    )
    clear.sort(key=lambda own: own.kind == "window")
    return [*swaps, *local, *alone, *clear][0]


def _find_origin(
    lead: Difference,
    tests: Sequence[Difference],
    causes: Sequence[Difference],
    origins: dict[Series, int],
    depends: Depends,
) -> int | None:
    """The place of the cause that this change follows from, if any."""
    target = lead.target
    if is_pay_entry(lead) and target.stage < Stage.TOTAL:
        return None
    for other, place in origins.items():
        is_pooled = other in target.members or (target in other.members and not lead.given)
        if is_pooled or (other in lead.given and not is_pay_entry(lead)):
            return place
    for place, cause in enumerate(causes):
        is_joint = cause.kind in ("link", "before") or (
            cause.given and cause.target.stage == Stage.DRAW
        )
        if target.stage > cause.target.stage and is_joint and depends(cause.target, target):
            return place
        if is_pay_entry(cause) and target in cause.given and not _is_at_draw(lead):
            return place
        if lead.given and lead.given == cause.given and depends(cause.target, target):
            return place
        drawn = {own for own in cause.given if own.stage == Stage.DRAW}
        if target.stage > Stage.DRAW and drawn & set(lead.given):
            return place
    strongest = max(own.strength for own in tests)
    for test in tests:
        is_null = test.p_value >= CLEAR or test.strength < LEFT_OVER * strongest
        for other in test.given if is_null and test.kind in ("pair", "rule") else ():
            if other in origins and depends(other, target):
                return origins[other]
    if target.stage == Stage.TOTAL:
        return next((at for own, at in origins.items() if depends(own, target)), None)
    return None


def _as_evidence(
    lead: Difference,
    p_value: float,
    is_cause: bool = False,
    cause: int | None = None,
    moves_win: bool = False,
) -> Evidence:
    series = [lead.target, *lead.given]
    if lead.target.stage > Stage.DRAW and lead.kind != "before":
        # What a stop or a card pays is a fact of that stop.
        series.sort(key=lambda own: own.stage > Stage.DRAW)
    if lead.target.slot is None and len(lead.given) > 0:
        series.sort(key=lambda own: own is lead.target)
    columns = tuple(dict.fromkeys(name for own in series for name in own.sources))
    about = Explanation(
        lead.phrase.message, lead.phrase.plot, columns, (), is_cause, cause, moves_win
    )
    return Evidence(CHECK, p_value, about, is_of_amounts=any(own.unit for own in series))
