"""A sentence on how a run was read."""

from gia_dist.runs.faults import quote
from gia_dist.runs.partition.steps import Scale
from gia_dist.runs.plans import ReadPlan

_ROLES = {"session": "session", "round": "order", "stake": "stake", "win": "gross win"}
_ROLES |= {"net": "net result", "weight": "weight", "by": "groups"}


def describe_reading(plan: ReadPlan, scale: Scale, stake: float | None, form: str) -> str:
    """`form` says what became of the rows, where they were not kept as whole sessions."""
    layout = plan.layout
    formats = " and ".join(dict.fromkeys(head.format for head in plan.heads))
    files = f"{len(plan.heads):,} files of " if len(plan.heads) > 1 else ""
    names = {**_ROLES, "net": "running balance"} if scale.is_balance else _ROLES
    columns = [
        f"{word} {quote(layout.columns[role])}"
        for role, word in names.items()
        if role in layout.columns and (role != "net" or layout.amount == "net")
    ]
    if "round" not in layout.columns:
        columns.append("in the rows' own order")
    clauses = [", ".join(columns), _units(plan, scale, stake), form]
    return f"{files}{formats}, {layout.name} layout: {'; '.join(filter(None, clauses))}."


def _units(plan: ReadPlan, scale: Scale, stake: float | None) -> str:
    if plan.layout.name == "stake":
        cost = f", and a round costs {stake:g}" if stake else ""
        return f"payouts in hundredths of the stake{cost}"
    if "stake" in plan.layout.columns:
        return "amounts divided by each spin's stake"
    if stake:
        return f"amounts divided by the given stake of {stake:g}"
    if scale.in_stakes:
        return "no stake is given, and the amounts fit a stake of 1"
    return "the stake is unknown, so amounts stay in the file's units (--stake gives an RTP)"
