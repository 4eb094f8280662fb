import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

pytest.importorskip("torch")

from gia_dist.ratio.lstm import LSTMClassifier


def walks(rows, seed):
    """Class 1 differs only in the order of its steps: they come in pairs of one sign."""
    rng = np.random.default_rng(seed)
    labels, steps = np.arange(rows) % 2, rng.choice([-1.0, 1.0], size=(rows, 24))
    steps[labels == 1, 1::2] = steps[labels == 1, ::2]
    return steps.cumsum(axis=1), labels


@pytest.fixture(scope="module")
def lstm():
    return LSTMClassifier(units=16, random_state=0).fit(*walks(3000, 0))


def test_it_learns_from_the_order_of_the_steps(lstm):
    curves, labels = walks(500, 1)
    assert roc_auc_score(labels, lstm.decision_function(curves)) > 0.9


def test_padding_does_not_change_a_curves_score(lstm):
    import torch

    steps = torch.ones(1, 7)
    scores = [
        lstm.network_(torch.cat([steps, torch.full((1, padding), torch.nan)], dim=1)).item()
        for padding in (0, 30)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_a_seed_repeats_and_flat_curves_and_jackpots_stay_finite():
    curves, labels = walks(40, 0)
    curves[:30], curves[-1, 5:] = 0, 1e9
    first, second = (LSTMClassifier(1, 4, 0).fit(curves, labels) for _ in range(2))
    assert np.isfinite(first.decision_function(curves)).all()
    assert (first.decision_function(curves) == second.decision_function(curves)).all()
