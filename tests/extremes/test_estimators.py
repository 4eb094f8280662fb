import subprocess
import sys

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from gia_dist.extremes import (
    AngularMVSet,
    Damex,
    ExtremeDetector,
    MinimumVolumeSet,
    RankStandardiser,
)

DETECTORS = [AngularMVSet(), Damex(), MinimumVolumeSet(), ExtremeDetector()]
VARIANTS = [
    RankStandardiser(),
    RankStandardiser("both"),
    AngularMVSet(divisions="auto", tails="both"),
    Damex(divisions=2),
    MinimumVolumeSet("histogram"),
]


@pytest.mark.parametrize("estimator", DETECTORS + VARIANTS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert any(result["status"] == "passed" for result in results)


@pytest.mark.parametrize("detector", DETECTORS, ids=repr)
def test_units_do_not_matter(detector):
    random = np.random.default_rng(0)
    train, test = random.standard_t(3, (2, 1000, 4))
    train[:, 3], test[:, 3] = random.random((2, 1000)) < 0.1
    scale, shift = np.array([1e-9, 1, 1e9, 3]), np.array([0, 1e4, -1e9, 7])
    plain = detector.fit(train).score_samples(test)
    rescaled = detector.fit(train * scale + shift).score_samples(test * scale + shift)
    np.testing.assert_allclose(rescaled, plain, rtol=1e-5)


@pytest.mark.parametrize(
    "detector", [AngularMVSet(), Damex(divisions=2), ExtremeDetector()], ids=repr
)
def test_size_orders_the_rows_beyond_the_training_maximum(detector):
    train = np.random.default_rng(0).exponential(size=(1000, 2))
    scores = detector.fit(train).score_samples([[size, 1] for size in (20, 1e2, 1e4, 1e9)])
    assert np.all(np.diff(scores) < 0)


@pytest.mark.parametrize("detector", [*DETECTORS, Damex(divisions="auto")], ids=repr)
def test_constant_data_passes_and_any_other_row_does_not(detector):
    assert detector.fit(np.ones((50, 3))).predict([[1, 1, 1], [1, 9, 1]]).tolist() == [1, -1]


@pytest.mark.parametrize("detector", [AngularMVSet(divisions=8), Damex(divisions=8)], ids=repr)
def test_more_cells_than_a_float_can_count(detector):
    rows = np.random.default_rng(0).normal(size=(100, 400))
    assert np.all(detector.fit(rows).score_samples(rows) > 0)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (RankStandardiser("top"), "tails"),
        (AngularMVSet(95), "mass"),
        (AngularMVSet(k=101), "k"),
        (AngularMVSet(divisions=0), "divisions"),
        (AngularMVSet(tolerance="vc", confidence=1), "confidence"),
        (Damex(epsilon=2), "epsilon"),
        (MinimumVolumeSet("forest"), "scorer"),
        (ExtremeDetector(n_neighbors=0), "n_neighbors"),
    ],
)
def test_a_bad_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        estimator.fit(np.random.default_rng(0).normal(size=(100, 2)))


def test_the_job_does_not_wait_for_scikit_learn():
    code = "import sys, gia_dist.jobs.outliers; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
