import numpy as np
import pytest
from scipy import stats
from scipy.special import gamma
from sklearn.mixture import GaussianMixture

from gia_dist.extremes import MinimumVolumeSet, mass_volume_curve


def gaussian_score(rows):
    return -(rows**2).sum(axis=1)


def gaussian_volume(mass, dimension):
    ball = np.pi ** (dimension / 2) / gamma(dimension / 2 + 1)
    return ball * stats.chi2.ppf(mass, dimension) ** (dimension / 2)


@pytest.mark.parametrize(
    "scorer",
    ["kde", "histogram", "one-class-svm", "isolation-forest", GaussianMixture(), gaussian_score],
)
def test_a_set_holds_its_mass_on_new_rows(scorer):
    train, new = np.random.default_rng(0).normal(size=(2, 4000, 2))
    fitted = MinimumVolumeSet(scorer, 0.9).fit(train)
    assert np.mean(fitted.predict(new) == 1) == pytest.approx(0.9, abs=0.025)
    assert fitted.volume(4000) == pytest.approx(gaussian_volume(0.9, 2), rel=0.2)


def test_the_mass_holds_for_a_score_that_flatters_its_training_rows():
    train, new = np.random.default_rng(0).normal(size=(2, 1000, 15))
    accepted = MinimumVolumeSet("kde", 0.9).fit(train).predict(new) == 1
    assert accepted.mean() == pytest.approx(0.9, abs=0.04)


def test_the_tolerance_lowers_the_mass():
    rows = np.random.default_rng(0).normal(size=(1000, 2))
    fitted = MinimumVolumeSet(gaussian_score, 0.9, tolerance=0.1).fit(rows)
    assert np.mean(fitted.predict(rows) == 1) == pytest.approx(0.8, abs=0.002)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_the_curve_of_a_gaussian_has_its_closed_form(dimension):
    rows = np.random.default_rng(0).normal(size=(100_000, dimension))
    masses = np.linspace(0.5, 0.99, 20)
    curve = mass_volume_curve(gaussian_score, rows, masses, n_points=400_000)
    exact = gaussian_volume(masses, dimension)
    np.testing.assert_allclose(curve.volume, exact, rtol=0.03)
    assert curve.area == pytest.approx(np.trapezoid(exact, masses), rel=0.02)


@pytest.mark.parametrize("dimension", [3, 40])
def test_the_area_prefers_the_truer_scorer(dimension):
    random = np.random.default_rng(0)
    rows = random.normal(size=(2000, 1)) + random.normal(0, 0.5, (2000, dimension))
    full, diagonal = (
        mass_volume_curve(GaussianMixture(covariance_type=kind), rows, n_points=5000, n_subsets=3)
        for kind in ("full", "diag")
    )
    assert 0 < full.area < diagonal.area / 2


def test_percentages_are_refused():
    with pytest.raises(ValueError, match="masses"):
        mass_volume_curve("kde", np.eye(3), [90, 99])
