"""The thesis's figures and plots for one comparison."""

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.density import jensen_shannon, kde, wasserstein
from gia_dist.ratio.calibration import Labels, log_ratio
from gia_dist.results.classifier import Case, Curves

CURVE_POINTS = 101
TAIL = 0.001  # Plots leave out this share of the series at each end.


def midranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[inverse]


def auc(scores: Floats, labels: Labels) -> float:
    """The chance that a row of class 1 scores above one of class 0. Ties count half."""
    ones = int(labels.sum())
    return float((midranks(scores)[labels].mean() - (ones + 1) / 2) / (len(labels) - ones))


def case_figures(probability: Floats, labels: Labels) -> Case:
    """From each series's probability of class 1, by a model that never saw it."""
    zeros, ones, ratios = probability[~labels], probability[labels], log_ratio(probability)
    scores, ratio_grid = _grid(probability, 0, 1), _grid(ratios, -np.inf, np.inf)
    false_rate, true_rate = _roc(probability, labels)
    curves = Curves(
        score_grid=scores.tolist(),
        baseline_density=kde(zeros, scores).tolist(),
        candidate_density=kde(ones, scores).tolist(),
        log_ratio_at_score=log_ratio(scores).tolist(),
        log_ratio_grid=ratio_grid.tolist(),
        log_ratio_density=kde(ratios, ratio_grid).tolist(),
        false_positive_rate=false_rate.tolist(),
        true_positive_rate=true_rate.tolist(),
    )
    return Case(
        auc=auc(probability, labels),
        log_ratio_variance=float(ratios.var()),
        score_jsd=jensen_shannon(zeros, ones),
        score_w1=wasserstein(zeros, ones),
        series=len(labels),
        curves=curves,
    )


def _grid(values: Floats, least: float, most: float) -> Floats:
    """Across the values and a margin, but short of the bounds."""
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    margin = max((high - low) / 10, 1e-3)
    low, high = max(low - margin, (low + least) / 2), min(high + margin, (high + most) / 2)
    return np.linspace(low, high, CURVE_POINTS)


def _roc(scores: Floats, labels: Labels) -> tuple[Floats, Floats]:
    cuts = np.append(np.inf, np.quantile(scores, np.linspace(1, 0, CURVE_POINTS)))
    zeros, ones = np.sort(scores[~labels]), np.sort(scores[labels])
    return 1 - zeros.searchsorted(cuts) / len(zeros), 1 - ones.searchsorted(cuts) / len(ones)
