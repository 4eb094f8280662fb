"""Every kernel against tsfresh. The exceptions are those that docs/features.md lists."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import entropy

from gia_dist.errors import InputError, SettingError
from gia_dist.features import FEATURE_NAMES, feature_matrix
from gia_dist.features.names import CALCULATORS, COMPREHENSIVE
from gia_dist.features.tsfresh_backend import run_tsfresh

TIES = ("permutation_entropy", "number_cwt_peaks")
PERFECT_FIT = ("augmented_dickey_fuller", "max_langevin_fixed_point", 'attr_"stderr"')
ROUNDED_MEAN = ('attr_"rvalue"', 'attr_"pvalue"', 'attr_"stderr"', "fourier_entropy")

# Around every length at which a feature appears, or a word, chunk or segment ends.
LENGTHS = [*range(1, 9), 11, 15, 20, 21, 22, 31, 41, 50, 51, 62, 63, 64, 65, 82, 101, 126, 199]
LENGTHS += [233, 256, 257, 384, 1300]


def tsfresh_features(series, calculators):
    return run_tsfresh(series, [len(series)], calculators)[0]


def features_of(*series, method="kernels"):
    offsets = np.cumsum([0, *map(len, series)])
    return feature_matrix(np.concatenate(series), offsets, method)


def feature(series, name):
    return features_of(series)[0, FEATURE_NAMES.index(name)]


def assert_like_tsfresh(series, but=(), calculators=CALCULATORS):
    ours = dict(zip(FEATURE_NAMES, features_of(series)[0], strict=True))
    different = {
        name: (ours[name], theirs)
        for name, theirs in tsfresh_features(series, calculators).items()
        if not any(part in name for part in but)
        and not np.isclose(ours[name], theirs, rtol=1e-6, atol=1e-9, equal_nan=True)
    }
    assert not different


def walk(length, seed=0):
    return np.random.default_rng([length, seed]).normal(size=length).cumsum()


def test_the_calculators_are_tsfreshs_comprehensive_ones():
    from tsfresh.feature_extraction import ComprehensiveFCParameters

    assert list(COMPREHENSIVE.items()) == list(ComprehensiveFCParameters().items())
    assert tuple(tsfresh_features(walk(30), COMPREHENSIVE)) == FEATURE_NAMES
    assert len(FEATURE_NAMES) == 783


@pytest.mark.parametrize("length", LENGTHS)
def test_random_walks(length):
    assert_like_tsfresh(10 * walk(length))


@pytest.mark.parametrize("length", LENGTHS[:-1])
def test_tied_walks(length):
    assert_like_tsfresh(10 * np.round(walk(length, seed=1)), but=TIES)


@pytest.mark.parametrize("length", [30, 82, 150])
def test_other_shapes(length):
    random = np.random.default_rng(length)
    assert_like_tsfresh(random.normal(size=length))
    assert_like_tsfresh(1e-3 * random.standard_cauchy(length))
    assert_like_tsfresh(1000 + walk(length))
    assert_like_tsfresh(walk(length) + 1e5 * (np.arange(length) > length / 3))
    assert_like_tsfresh(np.round(random.exponential(size=length) - 1, 1).cumsum(), but=TIES)
    assert_like_tsfresh(random.integers(0, 2, length).astype(float), but=TIES)
    assert_like_tsfresh(10 * np.round(walk(length) / 5), but=TIES)


@pytest.mark.parametrize("length", [1, 2, 3, 30, 82, 300])
def test_constant_series(length):
    assert_like_tsfresh(np.zeros(length))
    assert_like_tsfresh(np.full(length, 3.0))
    assert_like_tsfresh(np.full(length, -0.1), but=ROUNDED_MEAN)


@pytest.mark.parametrize("length", [5, 50, 82])
def test_a_player_who_only_loses(length):
    losses = -10.0 * np.arange(length)
    assert_like_tsfresh(losses, but=PERFECT_FIT)
    assert np.isnan(feature(losses, 'augmented_dickey_fuller__attr_"teststat"__autolag_"AIC"'))


def test_a_constant_has_no_correlation_with_time_however_its_mean_rounds():
    assert np.isnan(feature(np.full(82, -0.1), 'linear_trend__attr_"rvalue"'))


@pytest.mark.parametrize("size", range(3, 8))
def test_tied_points_are_ordered_by_time_in_permutation_entropy(size):
    series = np.round(walk(120))
    windows = np.lib.stride_tricks.sliding_window_view(series, size)
    patterns = Counter(map(tuple, np.argsort(windows, kind="stable")))
    found = feature(series, f"permutation_entropy__dimension_{size}__tau_1")
    assert found == pytest.approx(entropy(list(patterns.values())))


def test_wavelet_peaks_of_many_noisy_series():
    random = np.random.default_rng(2)
    for length in random.integers(3, 130, 150):
        series = random.normal(size=length) * random.exponential(size=length)
        assert_like_tsfresh(series, calculators={"number_cwt_peaks": [{"n": 1}, {"n": 5}]})


def test_leading_digits_are_those_that_print():
    series = np.array([0.3, 0.7, 0.6, 0.0, 1e-7, -0.09999999999999999, 1e22, 999.9999, 5e-30])
    assert_like_tsfresh(series, calculators={"benford_correlation": None})


def test_a_long_series_in_bounded_memory():
    series = walk(20_000)
    features_of(series[:300])
    tracemalloc.start()
    features_of(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6

    # tsfresh needs gigabytes for the two entropies, so a k-d tree counts their matches.
    quadratic = ("approximate_entropy", "sample_entropy")
    others = {name: grid for name, grid in CALCULATORS.items() if name not in quadratic}
    assert_like_tsfresh(series, calculators=others)
    stretches = [np.lib.stride_tricks.sliding_window_view(series, size) for size in (2, 3)]
    twos, threes = (
        KDTree(points).query_ball_point(points, 0.1 * series.std(), np.inf, return_length=True)
        for points in stretches
    )
    expected = np.log(twos / len(twos)).mean() - np.log(threes / len(threes)).mean()
    assert feature(series, "approximate_entropy__m_2__r_0.1") == pytest.approx(expected, rel=1e-9)


def test_a_row_does_not_depend_on_the_rest_of_its_batch(monkeypatch):
    lengths = np.random.default_rng(3).choice([1, 2, 7, 50, 50, 50, 82, 83, 300], 120)
    series = [np.round(walk(length, seed), seed % 3) for seed, length in enumerate(lengths)]
    alone = np.concatenate([features_of(one) for one in series])
    np.testing.assert_array_equal(features_of(*series), alone)
    monkeypatch.setattr("gia_dist.features.matrix.BATCH_POINTS", 500)
    np.testing.assert_array_equal(features_of(*series), alone)


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1e150, 1e306])
def test_extreme_sizes_do_not_disturb_the_next_series(scale):
    extreme = scale * np.clip(10 * walk(70), -100, 100)
    matrix = features_of(extreme, walk(70))
    assert matrix[0, FEATURE_NAMES.index("maximum")] == extreme.max()
    np.testing.assert_array_equal(matrix[1], features_of(walk(70))[0])


def test_tsfresh_itself_can_be_chosen():
    series = np.round(walk(60))
    expected = list(tsfresh_features(series, CALCULATORS).values())
    np.testing.assert_array_equal(features_of(walk(9), series, method="tsfresh")[1], expected)


def test_empty_input():
    assert feature_matrix(np.zeros(0), [0]).shape == (0, 783)
    matrix = features_of(walk(5), np.zeros(0), walk(3))
    assert np.isnan(matrix[1]).all()
    assert matrix[[0, 2], FEATURE_NAMES.index("length")].tolist() == [5, 3]


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="NaN or infinity"):
        features_of(np.array([1.0, np.inf]))
    with pytest.raises(SettingError, match="kernels, tsfresh"):
        features_of(walk(5), method="fast")


@pytest.mark.parametrize("offsets", [[0, 8, 3, 10], [0, 11], [-1, 10]])
def test_offsets_that_fall_or_leave_the_values_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        feature_matrix(np.arange(10.0), offsets)
