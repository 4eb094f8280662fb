"""The thesis's figures and plots for one comparison, and the features that separate its runs."""

import math

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.density import jensen_shannon, kde, wasserstein
from gia_dist.ratio.calibration import Labels, log_ratio
from gia_dist.ratio.folds import POSITIVE, FoldAssignment
from gia_dist.ratio.trees.binning import compute_column_aucs
from gia_dist.results.classifier import Case, Curves, SeparatingFeature

CURVE_POINTS = 101
TAIL = 0.001  # Plots leave out this share of the series at each end.

LISTED = 10
# Among hundreds of features, chance seldom takes one this many standard errors from 0.5.
NOISE = 4
SAME = 0.95  # Features whose ranks correlate this well say the same thing.
SAMPLE_ROWS = 2000


def compute_midranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[inverse]


def compute_auc(scores: Floats, labels: Labels) -> float:
    """The chance that a row of class 1 scores above one of class 0. Ties count half."""
    ones = int(labels.sum())
    return float((compute_midranks(scores)[labels].mean() - (ones + 1) / 2) / (len(labels) - ones))


def compute_case_figures(probability: Floats, labels: Labels) -> Case:
    """From each series's probability of class 1, by a model that never saw it."""
    zeros, ones, ratios = probability[~labels], probability[labels], log_ratio(probability)
    scores, ratio_grid = _make_grid(probability, 0, 1), _make_grid(ratios, -np.inf, np.inf)
    false_rate, true_rate = _trace_roc(probability, labels)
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
        auc=compute_auc(probability, labels),
        log_ratio_variance=float(ratios.var()),
        score_jsd=jensen_shannon(zeros, ones),
        score_w1=wasserstein(zeros, ones),
        series=len(labels),
        curves=curves,
    )


def _make_grid(values: Floats, least: float, most: float) -> Floats:
    """Across the values and a margin, but short of the bounds."""
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    margin = max((high - low) / 10, 1e-3)
    low, high = max(low - margin, (low + least) / 2), min(high + margin, (high + most) / 2)
    return np.linspace(low, high, CURVE_POINTS)


def _trace_roc(scores: Floats, labels: Labels) -> tuple[Floats, Floats]:
    cuts = np.append(np.inf, np.quantile(scores, np.linspace(1, 0, CURVE_POINTS)))
    zeros, ones = np.sort(scores[~labels]), np.sort(scores[labels])
    return 1 - zeros.searchsorted(cuts) / len(zeros), 1 - ones.searchsorted(cuts) / len(ones)


def find_separating_features(
    codes: NDArray[np.uint8], assignment: FoldAssignment, names: list[str], descriptions: list[str]
) -> list[SeparatingFeature]:
    """The strongest first. A guide to where to look, and no part of the p-value."""
    labels = assignment.get_labels(POSITIVE)[: len(codes)]
    aucs = compute_column_aucs(codes, labels)
    error = math.sqrt((1 / np.sum(labels == 0) + 1 / np.sum(labels == 1)) / 12)
    distance = np.abs(aucs - 0.5)
    strongest = np.argsort(-distance, kind="stable")[: np.sum(distance > NOISE * error)]
    listed = _select_distinct(codes[:: len(codes) // SAMPLE_ROWS + 1, strongest])
    return [
        SeparatingFeature(names[column], float(aucs[column]), descriptions[column])
        for column in strongest[listed]
    ]


def _select_distinct(codes: NDArray[np.uint8]) -> list[int]:
    """The first few columns that do not repeat an earlier one, as many of tsfresh's do."""
    centred = codes.T - codes.mean(axis=0)[:, None]
    columns = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    listed: list[int] = []
    for place, column in enumerate(columns):
        if len(listed) < LISTED and (np.abs(columns[listed] @ column) < SAME).all():
            listed.append(place)
    return listed
