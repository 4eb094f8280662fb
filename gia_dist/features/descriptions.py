"""What each feature of a balance curve measures, in plain English."""

from collections.abc import Callable
from functools import cache

from gia_dist.features.names import CALCULATORS, format_name

POINT_SPINS = 10

_AGGREGATES = {
    "max": "maximum",
    "min": "minimum",
    "mean": "mean",
    "median": "median",
    "var": "variance",
}
_TRENDS = {
    "pvalue": "the p-value",
    "rvalue": "the correlation with time",
    "intercept": "the starting level",
    "slope": "the slope",
    "stderr": "the slope's standard error",
}
_FOURIER_PARTS = {"real": "cosine part", "imag": "sine part", "abs": "size", "angle": "phase"}
_SPECTRAL_MOMENTS = {
    "centroid": "mean",
    "variance": "variance",
    "skew": "skewness",
    "kurtosis": "kurtosis",
}
_UNIT_ROOT_RESULTS = {"teststat": "statistic", "pvalue": "p-value", "usedlag": "number of lags"}
_CUBIC_TERMS = ("cubic", "quadratic", "linear", "constant")


def describe_feature(name: str) -> str:
    """Say what a feature measures on a balance curve, which has a point at every tenth spin.

    Parameters
    ----------
    name : str
        One of `FEATURE_NAMES`.

    Returns
    -------
    str
        A noun phrase in lower case, fit to stand within a sentence.

    Examples
    --------
    >>> describe_feature("autocorrelation__lag_3")
    "the balance's correlation with itself 30 spins later"
    """
    return _describe_all()[name]


@cache
def _describe_all() -> dict[str, str]:
    return {
        format_name(calculator, parameters): (
            _PHRASES[calculator](**parameters) if grid else _FIXED_PHRASES[calculator]
        )
        for calculator, grid in CALCULATORS.items()
        for parameters in grid or [{}]
    }


def _format_spins(points: int) -> str:
    return f"{points * POINT_SPINS} spins"


def _format_percentile(level: float) -> str:
    if level in (0, 1):
        return "maximum" if level else "minimum"
    return f"{level * 100:.0f}th percentile"


def _describe_corridor(ql: float, qh: float, isabs: bool, f_agg: str) -> str:
    changes = "the sizes of ten-spin results" if isabs else "ten-spin results"
    where = f"between its {_format_percentile(ql)} and {_format_percentile(qh)}"
    condition = "" if (ql, qh) == (0, 1) else f" while the balance is {where}"
    return f"the {_AGGREGATES[f_agg]} of {changes}{condition}"


def _describe_fourier(attr: str, coeff: int) -> str:
    if coeff == 0:
        return f"the {_FOURIER_PARTS[attr]} of the balance curve's constant Fourier term"
    times = "once" if coeff == 1 else f"{coeff} times"
    return f"the {_FOURIER_PARTS[attr]} of the wave that fits {times} into the balance curve"


def _describe_autoregression(coeff: int, k: int) -> str:
    term = f"the weight of the balance {_format_spins(coeff)} earlier" if coeff else "the constant"
    return f"{term} in a forecast of the balance from the last {_format_spins(k)}"


def _describe_range(min: float, max: float) -> str:
    where = "below 0" if max == 0 else "0 or more" if min == 0 else f"from {min} to under {max}"
    return f"how often the balance is {where}"


_FIXED_PHRASES = {
    "variance_larger_than_standard_deviation": "whether the balance's variance is above 1",
    "has_duplicate_max": "whether the balance reaches its peak more than once",
    "has_duplicate_min": "whether the balance reaches its lowest point more than once",
    "has_duplicate": "whether the balance ever returns to an earlier value",
    "sum_values": "the area under the balance curve",
    "abs_energy": "the sum of the squared balances",
    "mean_abs_change": "the mean size of a ten-spin result",
    "mean_change": "the mean ten-spin result",
    "mean_second_derivative_central": "the mean curvature of the balance curve",
    "median": "the median balance",
    "mean": "the mean balance",
    "length": "the number of spins in a balance curve",
    "standard_deviation": "the balance's standard deviation",
    "variation_coefficient": "the balance's standard deviation relative to its mean",
    "variance": "the balance's variance",
    "skewness": "how lopsided the balances are (their skewness)",
    "kurtosis": "how heavy the balances' tails are (their kurtosis)",
    "root_mean_square": "the balance's typical distance from zero",
    "absolute_sum_of_changes": "the total distance that the balance moves, up and down",
    "longest_strike_below_mean": "the longest spell with the balance below its mean",
    "longest_strike_above_mean": "the longest spell with the balance above its mean",
    "count_above_mean": "the time that the balance spends above its mean",
    "count_below_mean": "the time that the balance spends below its mean",
    "last_location_of_maximum": "how late the balance is last at its peak",
    "first_location_of_maximum": "how late the balance first reaches its peak",
    "last_location_of_minimum": "how late the balance is last at its lowest",
    "first_location_of_minimum": "how late the balance first reaches its lowest point",
    "percentage_of_reoccurring_values_to_all_values": "the share of distinct balances that recur",
    "percentage_of_reoccurring_datapoints_to_all_datapoints": (
        "the share of the time spent at balances that recur"
    ),
    "sum_of_reoccurring_values": "the sum of the distinct balances that recur",
    "sum_of_reoccurring_data_points": "the sum of the balances that recur, each time counted",
    "ratio_value_number_to_time_series_length": "how seldom the balance repeats a value",
    "sample_entropy": "how unpredictable the balance is (its sample entropy)",
    "maximum": "the highest balance",
    "absolute_maximum": "the balance's greatest distance from zero",
    "minimum": "the lowest balance",
    "benford_correlation": "how closely the balances' first digits follow Benford's law",
}

# Each takes its calculator's parameters, under tsfresh's names.
_PHRASES: dict[str, Callable[..., str]] = {
    "time_reversal_asymmetry_statistic": lambda lag: (
        f"how differently the balance rises and falls over {_format_spins(lag)}"
    ),
    "c3": lambda lag: f"the mean product of three balances {_format_spins(lag)} apart",
    "cid_ce": lambda normalize: (
        "how jagged the balance curve is" + " relative to its spread" * normalize
    ),
    "symmetry_looking": lambda r: (
        f"whether the mean and median balance differ by less than {r:.0%} of its range"
    ),
    "large_standard_deviation": lambda r: (
        f"whether the balance's standard deviation exceeds {r:.0%} of its range"
    ),
    "quantile": lambda q: f"the balance's {_format_percentile(q)}",
    "autocorrelation": lambda lag: (
        f"the balance's correlation with itself {_format_spins(lag)} later"
    ),
    "agg_autocorrelation": lambda f_agg, maxlag: (
        f"the {_AGGREGATES[f_agg]} of the balance's correlations with itself up to "
        f"{_format_spins(maxlag)} later"
    ),
    "partial_autocorrelation": lambda lag: (
        f"the balance's correlation with itself {_format_spins(lag)} later, "
        "allowing for the balances between"
    ),
    "number_cwt_peaks": lambda n: (
        f"the number of peaks in the balance curve, smoothed over up to {_format_spins(n)}"
    ),
    "number_peaks": lambda n: (
        f"the number of peaks that top every balance within {_format_spins(n)}"
    ),
    "binned_entropy": lambda max_bins: (
        f"how evenly the balance spreads over {max_bins} equal bands"
    ),
    "index_mass_quantile": lambda q: (
        f"how late the balance curve has covered {q:.0%} of its area, above and below zero"
    ),
    "cwt_coefficients": lambda coeff, w, widths: (
        f"the height of a bump in the balance around spin {(coeff + 1) * POINT_SPINS}, "
        f"on a scale of {_format_spins(w)}"
    ),
    "spkt_welch_density": lambda coeff: (
        f"the power of the balance's swings at {coeff} times the lowest frequency"
    ),
    "ar_coefficient": _describe_autoregression,
    "change_quantiles": _describe_corridor,
    "fft_coefficient": _describe_fourier,
    "fft_aggregated": lambda aggtype: (
        f"the {_SPECTRAL_MOMENTS[aggtype]} of the frequencies at which the balance swings"
    ),
    "value_count": lambda value: f"how often the balance is exactly {value}",
    "range_count": _describe_range,
    "approximate_entropy": lambda m, r: (
        f"how unpredictable the balance is, to within {r} standard deviations"
    ),
    "friedrich_coefficients": lambda coeff, m, r: (
        f"the {_CUBIC_TERMS[coeff]} term in how the next ten-spin result depends on the balance"
    ),
    "max_langevin_fixed_point": lambda m, r: "the highest balance at which its fitted drift stops",
    "linear_trend": lambda attr: f"{_TRENDS[attr]} of the trend in the balance",
    "agg_linear_trend": lambda attr, chunk_len, f_agg: (
        f"{_TRENDS[attr]} of the trend in the balance's {_AGGREGATES[f_agg]} over each "
        f"{_format_spins(chunk_len)}"
    ),
    "augmented_dickey_fuller": lambda attr: (
        f"the {_UNIT_ROOT_RESULTS[attr]} of a test of whether the balance is pulled back to a level"
    ),
    "number_crossing_m": lambda m: f"how often the balance crosses {m}",
    "energy_ratio_by_chunks": lambda num_segments, segment_focus: (
        f"the share of the squared balances in part {segment_focus + 1} of {num_segments} "
        "of the curve"
    ),
    "ratio_beyond_r_sigma": lambda r: (
        f"the share of the time that the balance is over {r} times its standard deviation "
        "from its mean"
    ),
    "count_above": lambda t: f"the share of the time that the balance is {t} or more",
    "count_below": lambda t: f"the share of the time that the balance is {t} or less",
    "lempel_ziv_complexity": lambda bins: (
        f"how hard the balance curve is to compress, when read in {bins} bands"
    ),
    "fourier_entropy": lambda bins: (
        f"how varied the strengths of the balance's swings are, when read in {bins} bands"
    ),
    "permutation_entropy": lambda tau, dimension: (
        f"how varied the order of {dimension} balances in a row is"
    ),
    "query_similarity_count": lambda query, threshold: (
        "how often the balance curve matches a given shape"
    ),
    "mean_n_absolute_max": lambda number_of_maxima: (
        f"the mean of the balance's {number_of_maxima} greatest distances from zero"
    ),
}
