import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from gia_dist.ratio.calibration import METHODS, fit_calibrator, fit_prior_correction, log_ratio


def gaussians(zeros, ones):
    """Scores from N(0, 1) and N(1, 1), whose log ratio at x is 0.5 - x."""
    labels = np.arange(zeros + ones) >= zeros
    return np.random.default_rng(0).normal(size=len(labels)) + labels, labels


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [(30_000, 30_000), (100_000, 10_000), (10_000, 100_000)])
def test_the_ratio_of_two_gaussians_is_recovered_at_any_sizes(method, sizes):
    grid = np.linspace(-1, 2, 200)
    error = log_ratio(fit_calibrator(method, *gaussians(*sizes))(grid)) - (0.5 - grid)
    assert abs(error.mean()) < 0.03
    assert np.abs(error).mean() < 0.08


@pytest.mark.parametrize("method", METHODS)
def test_row_order_does_not_matter(method):
    scores, labels = gaussians(300, 100)
    scores, order = scores.round(1), np.random.default_rng(1).permutation(400)
    shuffled = fit_calibrator(method, scores[order], labels[order])
    assert (fit_calibrator(method, scores, labels)(scores) == shuffled(scores)).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("scores", "labels"),
    [([0, 0, 1, 1], [0, 0, 1, 1]), ([0, 1], [1, 0]), ([3, 3], [0, 1]), ([1, 2], [1, 1]), ([], [])],
)
def test_no_sample_makes_a_calibrator_certain(method, scores, labels):
    calibrate = fit_calibrator(method, np.array(scores, float), np.array(labels, bool))
    probability = calibrate(np.array([0, 0.5, 1]))
    assert ((probability > 0.01) & (probability < 0.99)).all()
    assert np.isfinite(log_ratio(calibrate(np.array([-1e300, 1e300])))).all()


@pytest.mark.parametrize("method", METHODS)
def test_one_wild_score_hardly_moves_the_ratio(method):
    scores, labels = gaussians(5000, 5000)
    grid = np.linspace(-1, 2, 50)
    clean = log_ratio(fit_calibrator(method, scores, labels)(grid))
    scores[-1] = 1e4
    assert np.abs(log_ratio(fit_calibrator(method, scores, labels)(grid)) - clean).mean() < 0.01


def test_sigmoid_and_isotonic_agree_with_scikit_learn():
    scores, labels = gaussians(5000, 5000)
    inner = scores[np.abs(scores - 0.5) < 1.5]
    logistic = LogisticRegression(C=1e9).fit(scores[:, None], labels).predict_proba(inner[:, None])
    isotonic = IsotonicRegression().fit(scores, labels).predict(inner)
    assert fit_calibrator("sigmoid", scores, labels)(inner) == pytest.approx(
        logistic[:, 1], abs=1e-3
    )
    assert fit_calibrator("isotonic", scores, labels)(inner) == pytest.approx(isotonic)


def test_interpolated_isotonic_is_the_mean_of_two_broken_lines():
    # Two steps: 0.25 over the scores 0 and 1, and 0.75 over 3 and 4.
    scores = np.array([0, 0, 1, 1, 1, 1, 1, 3, 3, 3, 3, 3, 4, 4.0])
    labels = np.array([0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1], dtype=bool)
    through_first, through_last = 0.25 + 0.5 * 1 / 3, 0.25
    calibrate = fit_calibrator("interpolated", scores, labels)
    assert calibrate(np.array([1.0, 2.0])) == pytest.approx(
        [(through_first + through_last) / 2, 0.5]
    )


def test_uncalibrated_probabilities_lose_the_training_odds():
    calibrate = fit_prior_correction(np.arange(100) < 10)
    assert calibrate(np.array([0, 0.1, 0.5, 1])) == pytest.approx([0.001, 0.5, 0.9, 0.999])
