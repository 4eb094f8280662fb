"""From a classifier's scores to the probability of class 1, were the classes equally common.

Weighing the classes equally is what keeps unequal run sizes out of the ratio.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.density import kde
from gia_dist.density.samples import estimate_deviation

Labels = NDArray[np.bool_]
Calibrator = Callable[[Floats], Floats]

# No probability is nearer than this to 0 or 1, so that every ratio is finite.
FLOOR = 1e-6
# An uncalibrated 0 or 1 says only that the estimator can resolve no less.
UNCALIBRATED_FLOOR = 1e-3
KDE_POINTS = 512


def log_ratio(probability: Floats) -> Floats:
    """The log of class 0's density over class 1's."""
    probability = np.clip(probability, FLOOR, 1 - FLOOR)
    return np.log((1 - probability) / probability)


def expit(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2


def fit_prior_correction(training_labels: Labels) -> Calibrator:
    """Take an estimator's probabilities as they are, less the odds of the classes it learnt on."""
    ones = int(training_labels.sum())
    zeros = len(training_labels) - ones
    return partial(_remove_prior, ones / zeros) if ones and zeros else _predict_half


def fit_calibrator(method: str, scores: Floats, labels: Labels) -> Calibrator:
    """FoldSplit on scores of rows that the estimator did not train on."""
    ones = int(labels.sum())
    if ones in (0, len(labels)) or np.ptp(scores) == 0:
        return _predict_half
    # Each class weighs what one of two equal classes would, if they told as much as these do.
    size = 2 / (1 / ones + 1 / (len(labels) - ones))
    order = np.lexsort((labels, scores))
    weights = np.where(labels[order], size / ones, size / (len(labels) - ones))
    return METHODS[method](_WeightedScores(scores[order], labels[order], weights, size))


@dataclass(frozen=True)
class _WeightedScores:
    scores: Floats  # Rising.
    labels: Labels
    weights: Floats
    size: float  # The weight of each class.

    def sum_weights(self, bins: NDArray[np.intp], count: int) -> tuple[Floats, Floats]:
        """The weight of class 0, and of class 1, in each bin."""
        zeros = np.bincount(bins, self.weights * ~self.labels, count)
        ones = np.bincount(bins, self.weights * self.labels, count)
        return zeros.astype(np.float64), ones.astype(np.float64)


def _fit_sigmoid(sample: _WeightedScores) -> Calibrator:
    """Platt's method, by Newton's. His softened targets keep it finite on separable scores."""
    centre, scale = sample.scores.mean(), sample.scores.std()
    design = np.stack([(sample.scores - centre) / scale, np.ones_like(sample.scores)])
    targets = np.where(sample.labels, sample.size + 1, 1) / (sample.size + 2)

    def loss(line: Floats) -> float:
        logits = line @ design
        return float(sample.weights @ (np.logaddexp(0, logits) - targets * logits))

    line = np.zeros(2)
    for _ in range(100):
        fitted = expit(line @ design)
        gradient = design @ (sample.weights * (fitted - targets))
        hessian = (design * (sample.weights * fitted * (1 - fitted))) @ design.T
        step = np.linalg.solve(hessian + 1e-10 * np.eye(2), gradient)
        if gradient @ step < 1e-12 * sample.size:
            break
        before = loss(line)
        while loss(line - step) > before:
            step /= 2
        line -= step
    return partial(_apply_logistic, line[0] / scale, line[1] - line[0] * centre / scale)


def _fit_histogram(sample: _WeightedScores) -> Calibrator:
    """Bins of equal weight, since the tails of equal widths would be empty."""
    count = max(2, round((2 * sample.size) ** (1 / 3)))
    shares = np.cumsum(sample.weights) / (2 * sample.size)
    edges = np.unique(sample.scores[np.searchsorted(shares, np.arange(1, count) / count)])
    zeros, ones = sample.sum_weights(np.searchsorted(edges, sample.scores), len(edges) + 1)
    return partial(_apply_steps, edges, (ones + 0.5) / (zeros + ones + 1))


def _fit_kde(sample: _WeightedScores) -> Calibrator:
    grid = np.unique(np.quantile(sample.scores, np.linspace(0, 1, KDE_POINTS)))
    # One bandwidth for both classes, or the larger one would look the narrower.
    spread = estimate_deviation(sample.scores) or sample.scores.std()
    bandwidth = float(spread) * sample.size**-0.2 / 2
    zeros, ones = (kde(sample.scores[sample.labels == side], grid, bandwidth) for side in (0, 1))
    half_a_row = 0.5 / (sample.size * bandwidth * np.sqrt(2 * np.pi))
    return partial(_apply_lines, grid, (ones + half_a_row) / (zeros + ones + 2 * half_a_row))


def _fit_isotonic_steps(sample: _WeightedScores) -> tuple[Floats, Floats, Floats]:
    """Each step's lowest score, highest score and level."""
    from scipy.optimize import isotonic_regression

    scores, bins = np.unique(sample.scores, return_inverse=True)
    zeros, ones = sample.sum_weights(bins, len(scores))
    # The end steps would be exactly 0 and 1: give each one row of the other class.
    ones[0] += 1
    zeros[-1] += 1
    fit = isotonic_regression(ones / (zeros + ones), weights=zeros + ones)
    return scores[fit.blocks[:-1]], scores[fit.blocks[1:] - 1], fit.x[fit.blocks[:-1]]


def _fit_isotonic(sample: _WeightedScores) -> Calibrator:
    lowest, highest, levels = _fit_isotonic_steps(sample)
    return partial(_apply_steps, (highest[:-1] + lowest[1:]) / 2, levels)


def _fit_interpolated(sample: _WeightedScores) -> Calibrator:
    """The mean of two broken lines, through each isotonic step's first and last point."""
    lowest, highest, levels = _fit_isotonic_steps(sample)
    knots = np.union1d(lowest, highest)
    return partial(
        _apply_lines,
        knots,
        (_apply_lines(lowest, levels, knots) + _apply_lines(highest, levels, knots)) / 2,
    )


METHODS: dict[str, Callable[[_WeightedScores], Calibrator]] = {
    "histogram": _fit_histogram,
    "kde": _fit_kde,
    "isotonic": _fit_isotonic,
    "interpolated": _fit_interpolated,
    "sigmoid": _fit_sigmoid,
}


def _predict_half(scores: Floats) -> Floats:
    return np.full(len(scores), 0.5)


def _remove_prior(odds: float, scores: Floats) -> Floats:
    scores = np.clip(scores, 0, 1)
    balanced = scores / (scores + odds * (1 - scores))
    return np.clip(balanced, UNCALIBRATED_FLOOR, 1 - UNCALIBRATED_FLOOR)


def _apply_logistic(slope: float, intercept: float, scores: Floats) -> Floats:
    return expit(slope * scores + intercept)


def _apply_steps(edges: Floats, levels: Floats, scores: Floats) -> Floats:
    return levels[np.searchsorted(edges, scores)]


def _apply_lines(knots: Floats, levels: Floats, scores: Floats) -> Floats:
    return np.interp(scores, knots, levels)
