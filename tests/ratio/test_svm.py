import numpy as np
import pytest
from sklearn.svm import LinearSVR

from gia_dist.ratio.svm import LinearSVM


@pytest.mark.parametrize("shape", [(400, 12), (20, 50)])
@pytest.mark.parametrize("penalty", [0.001, 1])
def test_the_squared_loss_is_where_liblinear_converges(shape, penalty):
    random = np.random.default_rng(0)
    rows = random.normal(size=shape).astype(np.float32)
    labels = (rows[:, 0] + random.normal(size=len(rows)) > 0).astype(int)
    peer = LinearSVR(C=penalty, loss="squared_epsilon_insensitive", dual=False, tol=1e-10)
    expected = peer.fit(rows, labels).predict(-rows).clip(0, 1)
    assert LinearSVM(penalty).fit(rows, labels).predict(-rows) == pytest.approx(expected, abs=1e-5)
