"""The classifier and the extremes, as evidence."""

from gia_dist.checks.evidence import Evidence
from gia_dist.results.classifier import Classification
from gia_dist.results.outliers import Extremes

NAMED_FEATURES = 3


def learned_evidence(
    classifier: Classification | None, extremes: Extremes | None
) -> list[Evidence]:
    found = []
    if classifier:
        names = ", ".join(feature.name for feature in classifier.separating[:NAMED_FEATURES])
        message = f"a classifier tells the runs' balance curves apart (AUC {classifier.auc:.3f})"
        message += f", most by {names}" if names else ""
        found.append(Evidence("classifier", classifier.p_value, message))
    if extremes and extremes.p_value is not None:
        found.append(Evidence("extremes", extremes.p_value, extremes.message))
    return found
