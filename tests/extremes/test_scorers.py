import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.neighbors import KernelDensity
from sklearn.svm import OneClassSVM

from gia_dist.extremes.distances import Landmarks
from gia_dist.extremes.scorers import GaussianDensity, SupportVectors


@pytest.mark.parametrize("columns", [1, 4])
@pytest.mark.parametrize(
    ("ours", "peer"),
    [(GaussianDensity(), KernelDensity(bandwidth="scott")), (SupportVectors(), OneClassSVM())],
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


def test_squared_distances_are_scipys_in_every_batch():
    points, rows = np.random.default_rng(0).normal(size=(2, 600, 5))
    found = Landmarks.of(points).reduce(rows, np.copy)
    assert found == pytest.approx(cdist(rows, points, "sqeuclidean"))
