"""tsfresh's comprehensive features: their parameters, their names and their order."""

from collections.abc import Mapping
from itertools import chain, combinations, product
from typing import Any

import numpy as np

DECILES = (0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9)
CORRIDOR_EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
RANGE_SHARE_STEP = 0.05
SIGMAS = (0.5, 1, 1.5, 2, 2.5, 3, 5, 6, 7, 10)
LEVELS = (0, 1, -1)
CROSSED_LEVELS = (0, -1, 1)
RANGES = ((-1, 1), (-1e12, 0), (0, 1e12))
PEAK_SUPPORTS = (1, 3, 5, 10, 50)
LARGEST_VALUES = 7
CORRELATION_LAGS = 40
AR_ORDER = 10
DRIFT_BINS = 30
WAVELET_WIDTHS = (2, 5, 10, 20)
WAVELET_POSITIONS = 15
WELCH_FREQUENCIES = (2, 5, 8)
CHUNK_LENGTHS = (5, 10, 50)
TOLERANCES = (0.1, 0.3, 0.5, 0.7, 0.9)
VALUE_BINS = 10
BIN_COUNTS = (2, 3, 5, 10, 100)

Parameters = list[dict[str, Any]] | None


def _grid(**values: Any) -> list[dict[str, Any]]:
    """Every combination, with the last parameter varying fastest."""
    return [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]


_WITHOUT_PARAMETERS = """
    variance_larger_than_standard_deviation has_duplicate_max has_duplicate_min has_duplicate
    sum_values abs_energy mean_abs_change mean_change mean_second_derivative_central median mean
    length standard_deviation variation_coefficient variance skewness kurtosis root_mean_square
    absolute_sum_of_changes longest_strike_below_mean longest_strike_above_mean count_above_mean
    count_below_mean last_location_of_maximum first_location_of_maximum last_location_of_minimum
    first_location_of_minimum percentage_of_reoccurring_values_to_all_values
    percentage_of_reoccurring_datapoints_to_all_datapoints sum_of_reoccurring_values
    sum_of_reoccurring_data_points ratio_value_number_to_time_series_length sample_entropy maximum
    absolute_maximum minimum benford_correlation
"""
_TREND = ("rvalue", "intercept", "slope", "stderr")

# In the form of tsfresh's `default_fc_parameters`.
COMPREHENSIVE: dict[str, Parameters] = {
    **dict.fromkeys(_WITHOUT_PARAMETERS.split()),
    "time_reversal_asymmetry_statistic": _grid(lag=(1, 2, 3)),
    "c3": _grid(lag=(1, 2, 3)),
    "cid_ce": _grid(normalize=(True, False)),
    "symmetry_looking": _grid(r=[step * RANGE_SHARE_STEP for step in range(20)]),
    "large_standard_deviation": _grid(r=[step * RANGE_SHARE_STEP for step in range(1, 20)]),
    "quantile": _grid(q=DECILES),
    "autocorrelation": _grid(lag=range(10)),
    "agg_autocorrelation": _grid(f_agg=("mean", "median", "var"), maxlag=[CORRELATION_LAGS]),
    "partial_autocorrelation": _grid(lag=range(10)),
    "number_cwt_peaks": _grid(n=(1, 5)),
    "number_peaks": _grid(n=PEAK_SUPPORTS),
    "binned_entropy": _grid(max_bins=[VALUE_BINS]),
    "index_mass_quantile": _grid(q=DECILES),
    "cwt_coefficients": _grid(
        coeff=range(WAVELET_POSITIONS), w=WAVELET_WIDTHS, widths=[WAVELET_WIDTHS]
    ),
    "spkt_welch_density": _grid(coeff=WELCH_FREQUENCIES),
    "ar_coefficient": _grid(coeff=range(AR_ORDER + 1), k=[AR_ORDER]),
    "change_quantiles": [
        parameters
        for low, high in combinations(CORRIDOR_EDGES, 2)
        for parameters in _grid(ql=[low], qh=[high], isabs=(False, True), f_agg=("mean", "var"))
    ],
    "fft_coefficient": _grid(attr=("real", "imag", "abs", "angle"), coeff=range(100)),
    "fft_aggregated": _grid(aggtype=("centroid", "variance", "skew", "kurtosis")),
    "value_count": _grid(value=LEVELS),
    "range_count": [{"min": low, "max": high} for low, high in RANGES],
    "approximate_entropy": _grid(m=[2], r=TOLERANCES),
    "friedrich_coefficients": _grid(coeff=range(4), m=[3], r=[DRIFT_BINS]),
    "max_langevin_fixed_point": _grid(m=[3], r=[DRIFT_BINS]),
    "linear_trend": _grid(attr=("pvalue", *_TREND)),
    "agg_linear_trend": _grid(
        attr=_TREND, chunk_len=CHUNK_LENGTHS, f_agg=("max", "min", "mean", "var")
    ),
    "augmented_dickey_fuller": _grid(attr=("teststat", "pvalue", "usedlag")),
    "number_crossing_m": _grid(m=CROSSED_LEVELS),
    "energy_ratio_by_chunks": _grid(num_segments=[10], segment_focus=range(10)),
    "ratio_beyond_r_sigma": _grid(r=SIGMAS),
    "linear_trend_timewise": _grid(attr=("pvalue", *_TREND)),
    "count_above": _grid(t=[0]),
    "count_below": _grid(t=[0]),
    "lempel_ziv_complexity": _grid(bins=BIN_COUNTS),
    "fourier_entropy": _grid(bins=BIN_COUNTS),
    "permutation_entropy": _grid(tau=[1], dimension=range(3, 8)),
    "query_similarity_count": _grid(query=[None], threshold=[0.0]),
    "mean_n_absolute_max": _grid(number_of_maxima=[LARGEST_VALUES]),
}

# It applies only to frames that are indexed by time, and tsfresh computes it.
TIMEWISE = "linear_trend_timewise"
CALCULATORS = {name: grid for name, grid in COMPREHENSIVE.items() if name != TIMEWISE}


def format_name(calculator: str, parameters: Mapping[str, Any]) -> str:
    if calculator == "augmented_dickey_fuller":
        parameters = {"autolag": "AIC", **parameters}
    parts = [
        f'{key}_"{value}"' if isinstance(value, str) else f"{key}_{value}"
        for key, value in sorted(parameters.items())
    ]
    return "__".join([calculator, *parts])


_USUAL_NAMES = {
    calculator: [format_name(calculator, parameters) for parameters in grid or [{}]]
    for calculator, grid in CALCULATORS.items()
}
FEATURE_NAMES = tuple(chain.from_iterable(_USUAL_NAMES.values()))


def list_names(calculator: Any, grid: Parameters) -> list[str]:
    if calculator in CALCULATORS and grid is CALCULATORS[calculator]:
        return _USUAL_NAMES[calculator]
    return [format_name(str(calculator), parameters) for parameters in grid or [{}]]


# A row of the feature matrix, seen as a record, so that kernels write their results by name.
ROW = np.dtype(
    [(name, np.float64, (len(grid),) if grid else ()) for name, grid in CALCULATORS.items()],
    align=True,
)
