import math

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import gaussian_kde, wasserstein_distance

from gia_dist.density import jensen_shannon, wasserstein
from gia_dist.errors import InputError


@pytest.mark.parametrize("seed", range(30))
def test_wasserstein_equals_scipy(seed):
    random = np.random.default_rng(seed)
    a, b = (random.standard_t(2, size).round(seed % 4) for size in random.choice([1, 6, 9, 700], 2))
    given = a.copy()
    assert wasserstein(a, b) == pytest.approx(wasserstein_distance(a, b), rel=1e-12)
    np.testing.assert_array_equal(a, given)


def test_the_thesis_example():
    unit = (np.arange(1000) + 0.5) / 1000
    piles = np.concatenate([1 + unit, 3 + unit, 9 + unit, 9 + unit])
    assert wasserstein(piles, 5 + 2 * unit) == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1, 1), (0.3, 0.02)])
@pytest.mark.parametrize("size", [300, 3000])
def test_jensen_shannon_equals_scipy_on_a_fine_grid(shift, scale, size):
    random = np.random.default_rng(0)
    a, b = random.normal(size=size), random.normal(shift, scale, size // 2)
    grid = np.linspace(-7, 7, 5000)
    expected = jensenshannon(gaussian_kde(a)(grid), gaussian_kde(b)(grid)) ** 2
    assert jensen_shannon(a, b) == pytest.approx(expected, rel=2e-3)
    assert jensen_shannon(b, a) == pytest.approx(expected, rel=2e-3)


def test_jensen_shannon_stays_between_zero_and_ln_2():
    sample = np.random.default_rng(0).normal(size=100)
    assert jensen_shannon(sample, sample) == jensen_shannon([0.1] * 3, [0.1]) == 0
    for other in (sample + 1e9, 1e-9 * sample, [0.5, 0.5]):
        assert jensen_shannon(sample, other) == pytest.approx(math.log(2))
    assert jensen_shannon([1.0], [2.0]) == math.log(2)


@pytest.mark.parametrize("distance", [wasserstein, jensen_shannon])
@pytest.mark.parametrize("bad", [[], [1, np.nan], [-np.inf, 1]])
def test_bad_samples_are_refused(distance, bad):
    with pytest.raises(InputError):
        distance([1.0, 2.0], bad)
