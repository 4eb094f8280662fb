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


SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "skewed": lambda random, size: random.exponential(size=size),
    "tied": lambda random, size: random.integers(4, size=size),
    "mostly zero": lambda random, size: (
        random.exponential(size=size) * (random.random(size) < 0.05)
    ),
    "constant": lambda random, size: np.full(size, 0.3),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("outliers", [[1e3], [-1e9], [1e300], [1e4, 1e6, -1e5, 1e20]])
def test_outliers_move_jensen_shannon_only_by_their_share(shape, outliers):
    random = np.random.default_rng(0)
    a, b = SHAPES[shape](random, 5000), SHAPES[shape](random, 5000)
    expected = jensen_shannon(a, b) + len(outliers) / 5000 * math.log(2) / 2
    assert jensen_shannon(np.append(a, outliers), b) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_jensen_shannon_has_no_unit(unit):
    a, b = np.random.default_rng(0).normal([0, 1], size=(500, 2)).T
    assert jensen_shannon(unit * a, unit * b) == pytest.approx(jensen_shannon(a, b))


def test_point_masses_give_the_discrete_divergence():
    a, b = np.repeat([0, 5], [90, 10]), np.repeat([0, 5], [50, 50])
    assert jensen_shannon(a, b) == pytest.approx(jensenshannon([0.9, 0.1], [0.5, 0.5]) ** 2)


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
