"""A sentence on how a run was read."""

from collections import Counter
from collections.abc import Sequence

from gia_dist.results.base import Reading
from gia_dist.runs.faults import quote
from gia_dist.runs.plans import ReadPlan
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.validation import note_rows

_ROLES = {
    "session": "session",
    "round": "order",
    "draw": "shared round",
    "stake": "stake",
    "win": "gross win",
    "net": "net result",
    "multiplier": "multiplier",
    "balance": "running balance",
    "weight": "weight",
    "count": "frequency",
    "probability": "probability",
    "one_in": "chance",
    "mode": "modes",
    "by": "groups",
}


def describe_run(
    plan: ReadPlan, counts: Counter[str], form: str, notes: Sequence[str] = ()
) -> Reading:
    """`form` says what became of the rows, where they were not kept as whole sessions."""
    layout, formats = plan.layout, plan.formats
    files = f"{len(formats):,} files of " if len(formats) > 1 else ""
    names = {**_ROLES, "net": "running balance"} if layout.scale.is_balance else _ROLES
    columns = [
        f"{word} {quote(layout.columns[role])}"
        for role, word in names.items()
        if role in layout.columns and (role != "net" or layout.amount == "net")
    ]
    if "round" not in layout.columns and layout.name != "table":
        columns.append("in the rows' own order")
    clauses = "; ".join(filter(None, [", ".join(columns), _describe_units(layout), form]))
    sentence = f"{files}{' and '.join(dict.fromkeys(formats))}, {layout.name} layout: {clauses}."
    notes = [*plan.notes, *note_rows(layout, counts), *notes]
    if layout.settings.stake and ("stake" in layout.columns or layout.amount == "multiplier"):
        has = "its own stakes" if "stake" in layout.columns else "its wins in stakes"
        notes.append(f"--stake was not used, as the run has {has}.")
    return Reading(plan.source, layout.name, sentence, plan.fingerprint, notes)


def _describe_units(layout: Layout) -> str:
    stake, unit = layout.settings.stake, layout.settings.unit
    if layout.name == "stake":
        cost = f", and a round costs {stake:g}" if stake else ""
        return f"payouts in hundredths of the stake{cost}"
    if layout.amount == "multiplier":
        return "wins in stakes"
    amounts = f"amounts times {unit:g}" if unit else "amounts"
    if "stake" in layout.columns:
        return f"{amounts} divided by each spin's stake"
    if stake:
        return f"{amounts} divided by the given stake of {stake:g}"
    if layout.scale.in_stakes:
        return f"no stake is given, and the {amounts} fit a stake of 1"
    return f"the stake is unknown, so {amounts} stay in the file's units (--stake gives an RTP)"
