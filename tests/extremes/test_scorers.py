import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import KernelDensity
from sklearn.svm import OneClassSVM

from gia_dist.extremes.distances import find_nearest
from gia_dist.extremes.isolation import IsolationTrees
from gia_dist.extremes.scorers import GaussianDensity, SupportVectors


@pytest.mark.parametrize("columns", [1, 4])
@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (GaussianDensity(), KernelDensity(bandwidth="scott")),
        (SupportVectors(), OneClassSVM()),
    ],
)
def test_scores_are_those_of_scikit_learn(ours, peer, columns):
    training, rows = np.random.default_rng(columns).normal(size=(2, 700, columns))
    expected = peer.fit(training).score_samples(rows)
    assert ours.fit(training).score_samples(rows) == pytest.approx(expected, rel=1e-6)


def test_a_far_row_has_the_log_density_of_its_nearest_neighbour():
    training = np.array([[0.0, 0.0], [3.0, 0.0]])
    nearest = multivariate_normal([3, 0], 2 ** (-1 / 3)).logpdf([500, 0]) - np.log(2)
    assert GaussianDensity().fit(training).score_samples(np.array([[500.0, 0]])) == pytest.approx(
        nearest
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_nearest_points_are_scipys_with_any_clusters_and_ties(seed):
    random = np.random.default_rng(seed)
    size, columns = random.choice([40, 64, 65, 700]), random.integers(1, 12)
    count = random.choice([1, 11, 32, 33])
    rows, points = random.standard_t(3, (2, 800, columns)).round(seed % 3)
    first, further = points[:size], points[size:]
    clusters = np.array_split(further[further[:, 0].argsort()], 7)
    expected = np.sort(cdist(rows, points, "sqeuclidean"))[:, :count]
    np.testing.assert_allclose(find_nearest(rows, first, count, clusters), expected, rtol=1e-4)


@pytest.mark.parametrize("shape", [(2, 1), (50, 3), (3000, 7)])
@pytest.mark.parametrize("digits", [-2, 0, 9])
def test_isolation_scores_are_scikit_learns(shape, digits):
    random = np.random.default_rng(0)
    training, rows = (random.normal(size=size).round(digits) for size in (shape, (600, shape[1])))
    forest = IsolationForest(n_estimators=10, random_state=0).fit(training)
    found = IsolationTrees.from_forest(forest).score(rows)
    np.testing.assert_allclose(found, -forest.score_samples(rows))
