import numpy as np
import pytest
from scipy.stats import cauchy, gaussian_kde, norm

from gia_dist.density import kde
from gia_dist.errors import InputError

SAMPLES = {
    "normal": lambda random, size: random.normal(size=size),
    "far from zero": lambda random, size: 1e6 + random.exponential(size=size),
    "tied": lambda random, size: random.integers(0, 4, size),
    "heavy tails": lambda random, size: random.laplace(size=size),
}


@pytest.mark.parametrize("shape", SAMPLES)
@pytest.mark.parametrize(("size", "tolerance"), [(2, 1e-8), (500, 1e-8), (20_000, 1.3e-4)])
def test_equal_to_scipy(shape, size, tolerance):
    random = np.random.default_rng(1)
    sample = SAMPLES[shape](random, size)
    grid = np.median(sample) + sample.std() * random.uniform(-3, 3, 200)
    expected = gaussian_kde(sample)(grid)
    np.testing.assert_allclose(kde(sample, grid), expected, atol=tolerance * expected.max())


@pytest.mark.parametrize("size", [500, 20_000])
def test_on_a_tail_without_a_variance_only_the_bandwidth_differs_from_scipys(size):
    sample, grid = np.random.default_rng(1).standard_cauchy(size), np.linspace(-30, 30, 200)
    expected = gaussian_kde(sample, 0.3 / sample.std(ddof=1))(grid)
    np.testing.assert_allclose(kde(sample, grid, 0.3), expected, atol=1.3e-4 * expected.max())
    assert np.abs(kde(sample, grid) - cauchy.pdf(grid)).max() < 0.15


@pytest.mark.parametrize("size", [50, 5000])
@pytest.mark.parametrize("outlier", [1e3, -1e9, 1e300])
def test_an_outlier_takes_only_its_own_share_of_the_density(size, outlier):
    sample, grid = np.random.default_rng(0).normal(size=size), np.linspace(-4, 4, 50)
    expected = gaussian_kde(sample)(grid) * size / (size + 1)
    np.testing.assert_allclose(kde(np.append(sample, outlier), grid), expected, atol=1e-3)


@pytest.mark.parametrize("far", [2.0, 1e9])
def test_a_given_bandwidth_on_a_grid_of_any_width(far):
    sample = np.append(np.random.default_rng(2).normal(size=5000), far)
    grid = np.append(np.linspace(-1, 1, 50), far)
    expected = norm.pdf(grid[:, None], sample, 0.05).mean(axis=1)
    np.testing.assert_allclose(kde(sample, grid, bandwidth=0.05), expected, rtol=2e-4)


@pytest.mark.parametrize("size", [1, 5000])
def test_a_constant_sample_still_has_mass_one(size):
    grid = np.linspace(0, 1, 101)
    assert np.trapezoid(kde(np.full(size, 0.3), grid), grid) == pytest.approx(1)


def test_lists_columns_and_shaped_grids():
    assert kde([[0], [1]], [[0, 1], [2, 3]]).shape == (2, 2)
    assert kde([0, 1], []).shape == (0,)
    assert kde([0], 0, bandwidth=1) == pytest.approx(norm.pdf(0))


@pytest.mark.parametrize("size", [5, 5000])
@pytest.mark.parametrize("bandwidth", [None, 1.0])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_sample_that_is_not_finite_is_refused(size, bandwidth, bad):
    with pytest.raises(InputError, match="NaN or infinity"):
        kde(np.append(np.arange(size), bad), [0.0], bandwidth)


@pytest.mark.parametrize(
    "arguments", [([], [0]), (np.ones((2, 2)), [0]), ([1, 2], [np.nan]), ([1, 2], [0], 0)]
)
def test_other_bad_input_is_refused(arguments):
    with pytest.raises(InputError):
        kde(*arguments)
