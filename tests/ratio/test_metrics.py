import numpy as np
import pytest
from scipy.stats import wasserstein_distance
from sklearn.metrics import roc_auc_score

from gia_dist.ratio.metrics import compute_case_figures


def test_figures_and_curves_agree_with_scipy_and_scikit_learn():
    labels = np.arange(4000) < 1000
    probability = np.random.default_rng(0).beta(4 + labels, 4).round(2).clip(0.01, 0.99)
    case = compute_case_figures(probability, labels)
    assert case.auc == pytest.approx(roc_auc_score(labels, probability))
    assert case.log_ratio_variance == pytest.approx(np.log(1 / probability - 1).var())
    assert case.score_w1 == pytest.approx(
        wasserstein_distance(probability[labels], probability[~labels])
    )
    curves = case.curves
    area = np.trapezoid(curves.true_positive_rate, curves.false_positive_rate)
    assert area == pytest.approx(case.auc, abs=0.002)
    assert np.trapezoid(curves.baseline_density, curves.score_grid) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("probability", [[0.5] * 4, [0, 0, 1, 1]])
def test_constant_and_certain_scores_give_finite_figures(probability):
    case = compute_case_figures(np.array(probability, dtype=float), np.arange(4) >= 2)
    assert case.auc == probability[-1]
    assert np.isfinite([case.log_ratio_variance, case.score_jsd, case.score_w1]).all()
    assert np.isfinite(np.concatenate(list(vars(case.curves).values()))).all()
