import numpy as np
import pytest
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from gia_dist.ratio import DensityRatioClassifier, FastExtraTreesClassifier
from gia_dist.ratio.calibration import METHODS
from gia_dist.ratio.svm import LinearSVM

GRID = np.column_stack([np.linspace(-1, 2, 100), np.zeros(100)])
EXACT = 0.5 - GRID[:, 0]


def gaussians(zeros, ones):
    labels = np.arange(zeros + ones) >= zeros
    return np.random.default_rng(0).normal(size=(len(labels), 2)) + np.outer(labels, [1, 0]), labels


@parametrize_with_checks([DensityRatioClassifier(FastExtraTreesClassifier(25))])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("calibration", ["none", *METHODS])
def test_the_exact_ratio_of_two_gaussians_of_unequal_size(calibration):
    ratio = DensityRatioClassifier(
        LogisticRegression(), calibration=calibration, calibration_folds=5, random_state=0
    ).fit(*gaussians(30_000, 6000))
    assert np.abs(ratio.log_ratio(GRID) - EXACT).mean() < 0.07


@pytest.mark.parametrize(
    "estimator",
    [FastExtraTreesClassifier(min_samples_leaf=50), LinearSVC(), LinearSVM(1, "squared")],
    ids=["trees", "margins", "regressor"],
)
def test_any_estimator_serves(estimator):
    ratio = DensityRatioClassifier(estimator, random_state=0).fit(*gaussians(5000, 5000))
    assert np.abs(ratio.log_ratio(GRID) - EXACT).mean() < 0.15


def test_row_order_and_dask_change_nothing(client):
    matrix, labels = gaussians(300, 200)
    order = np.random.default_rng(1).permutation(500)
    ratio = DensityRatioClassifier(calibration_folds=3, random_state=0)
    expected = ratio.fit(matrix, labels).log_ratio(GRID)
    with client.as_current(), parallel_config("dask", client=client):
        ratio.set_params(n_jobs=-1).fit(matrix[order], labels[order])
    assert (ratio.log_ratio(GRID) == expected).all()


def test_separable_samples_have_finite_ratios():
    matrix, labels = gaussians(50, 50)
    matrix[labels] += 100
    ratios = DensityRatioClassifier(calibration="none").fit(matrix, labels).log_ratio(matrix)
    assert ratios == pytest.approx(np.where(labels, -1, 1) * np.log(999))
