"""The two checks that learn a model: the classifier, and the search for abnormal sessions."""

from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Comparison, Confounder
from gia_dist.results.classifier import Classification

_BOTH = (Confounder.GAME_FOLLOWS_PLAY, Confounder.SHARED_DRAWS)


class ClassifierCheck(Check):
    """The job runs the classifier beside the other checks, and then asks for `evidence_of`."""

    name = "classifier"
    share = 0.10
    subject = "the features of the balance curves"
    confounders = (*_BOTH, Confounder.SESSION_ENDS, Confounder.ROUNDING, *USUAL_CONFOUNDERS)
    follows_pay_table = True
    not_run = "there are too few series"

    @classmethod
    def evidence_of(cls, found: Classification) -> Evidence:
        message = f"a classifier tells the runs' balance curves apart (AUC {found.auc:.3f})"
        if found.separating:
            message += f", most by {found.separating[0].description}"
        return Evidence(cls.name, found.p_value, Explanation(message))


class ExtremesCheck(Check):
    name = "extremes"
    share = 0.08
    subject = "the number of abnormal sessions"
    roles = ("session",)
    confounders = (
        *(*_BOTH, Confounder.STOPPING, Confounder.UNMATCHED_BETS, Confounder.ROUNDING),
        *USUAL_CONFOUNDERS,
    )
    follows_pay_table = True
    not_run = "too few sessions of the two runs are alike in length and stake"

    def evidence(self, comparison: Comparison) -> list[Evidence]:
        found = comparison.extremes
        if found is None or found.p_value is None:
            return []
        return [Evidence(self.name, found.p_value, Explanation(found.message))]
