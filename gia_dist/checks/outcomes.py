"""Outcomes: the logged columns that the game draws, and the parts of the win."""

from gia_dist.checks.columns.causes import CHECK
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Comparison, Confounder


class OutcomesCheck(Check):
    """`verdict/columns.py` runs its tests, since it reports more of the columns than evidence."""

    name = CHECK
    share = 0.5
    subject = "the outcome columns"
    confounders = (Confounder.ROUNDING, *USUAL_CONFOUNDERS)
    follows_pay_table = True
    needs_columns = True
    not_run = ""

    def evidence(self, comparison: Comparison) -> list[Evidence]:
        return list(comparison.outcomes)
