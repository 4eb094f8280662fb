"""Least squares: autoregression, the augmented Dickey-Fuller test, and Friedrich's drift.

A problem is a scratch matrix with one regressor a row and the target in the last row. Modified
Gram-Schmidt solves it: the normal equations would lose a balance that drifts far from zero.
"""

import math

import numpy as np
from scipy.special import ndtr

from gia_dist.array_kernels import Count, summing, summing_inner
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.kernels.quantiles import bin_drift
from gia_dist.features.names import AR_ORDER, DRIFT_BINS

# With less than this share of its squares left, a row is a combination of the rows before it.
DEPENDENT = 1e-25
CUBIC_TERMS = 4


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    lengths = batch.lengths
    # Schwert's rule.
    max_lags = np.minimum(np.ceil(12 * (lengths / 100) ** 0.25).astype(np.int64), lengths // 2 - 2)
    size = max(int(max_lags.max()), AR_ORDER) + 3
    problem, factor = np.empty((size, max(batch.longest, DRIFT_BINS))), np.empty((size, size))
    _fit_autoregression(batch.values, batch.offsets, problem, factor, table)
    _test_unit_root(batch.values, batch.offsets, max_lags, problem, factor, table)
    _fit_drift(bin_drift(batch), problem, factor, np.empty(CUBIC_TERMS), table)
    table["max_langevin_fixed_point"][:, 0] = _find_fixed_points(table["friedrich_coefficients"])
    test = table["augmented_dickey_fuller"]
    test[:, 1] = _approximate_p_values(test[:, 0])


def _approximate_p_values(statistic: np.ndarray) -> np.ndarray:
    """MacKinnon's (1994) approximation, for one series and a constant."""
    left = np.polyval([0.038269, 1.4412, 2.1659], statistic)
    right = np.polyval([-0.010368, -0.12745, 0.93202, 1.7339], statistic)
    p_values = ndtr(np.where(statistic <= -1.61, left, right))
    p_values[statistic < -18.83] = 0.0
    p_values[statistic > 2.74] = 1.0
    return p_values


@summing_inner
def _orthogonalise(problem: np.ndarray, rows: Count, points: Count, factor: np.ndarray) -> None:
    """Make each row orthogonal to those before it.

    `factor[j, j]` is what is left of row j's squares, or 0 where it depends on those rows, and
    `factor[j, k]` is how much of the new row j was taken out of row k.
    """
    for k in range(rows):
        current = problem[k]
        removed = 0.0
        for j in range(k):
            removed += factor[j, k] * factor[j, k] * factor[j, j]
        left = 0.0
        for t in range(points):
            left += current[t] * current[t]
        independent = left > DEPENDENT * removed
        factor[k, k] = left if independent else 0.0
        scale = 1 / left if independent else 0.0
        for later in range(k + 1, rows):
            other = problem[later]
            overlap = 0.0
            for t in range(points):
                overlap += current[t] * other[t]
            factor[k, later] = overlap * scale
        for later in range(k + 1, rows):
            other, share = problem[later], factor[k, later]
            for t in range(points):
                other[t] -= share * current[t]


@summing_inner
def _solve(problem: np.ndarray, terms: Count, points: Count, factor: np.ndarray) -> Count:
    """The row that now holds the coefficients: of several equal fits, the shortest."""
    _orthogonalise(problem, terms + 1, points, factor)
    # Each dependent row gives a direction in which the fit stays the same; the target comes last.
    found = np.int64(0)
    for k in range(terms + 1):
        if k == terms or factor[k, k] == 0:
            weights = problem[found]
            found += 1
            for j in range(terms - 1, -1, -1):
                weight = factor[j, k] if j < k else -1.0 * (j == k)
                for later in range(j + 1, k):
                    weight -= factor[j, later] * weights[later]
                weights[j] = weight
    _orthogonalise(problem, found, terms, factor)
    return found - 1


@summing
def _fit_autoregression(
    values: np.ndarray,
    offsets: np.ndarray,
    problem: np.ndarray,
    factor: np.ndarray,
    table: np.ndarray,
) -> None:
    terms = np.int64(AR_ORDER + 1)
    for i in range(len(table)):
        x, found = values[offsets[i] : offsets[i + 1]], table[i].ar_coefficient
        points = len(x) - AR_ORDER
        if points < terms:
            # tsfresh gives 0 for the last coefficient of a series that is too short.
            found[AR_ORDER] = 0.0
            continue
        for t in range(points):
            problem[0, t] = 1.0
        for row in range(1, terms + 1):
            lagged = x[AR_ORDER - row % terms :]
            for t in range(points):
                problem[row, t] = lagged[t]
        coefficients = problem[_solve(problem, terms, points, factor)]
        for term in range(terms):
            found[term] = coefficients[term]


@summing_inner
def _regress_changes(
    x: np.ndarray, lags: int, level_row: Count, problem: np.ndarray, factor: np.ndarray
) -> None:
    """Regress each change on a constant, the changes before it, and the level it starts from."""
    points = len(x) - 1 - lags
    level = x[lags:]
    for t in range(points):
        problem[0, t] = 1.0
        problem[level_row, t] = level[t]
    for lag in range(lags + 1):
        row = lag + (lag >= level_row) if lag else lags + 2
        lagged = x[lags - lag :]
        for t in range(points):
            problem[row, t] = lagged[t + 1] - lagged[t]
    _orthogonalise(problem, lags + 3, points, factor)


@summing
def _test_unit_root(
    values: np.ndarray,
    offsets: np.ndarray,
    max_lags: np.ndarray,
    problem: np.ndarray,
    factor: np.ndarray,
    table: np.ndarray,
) -> None:
    for i in range(len(table)):
        x, row, most = values[offsets[i] : offsets[i + 1]], table[i], max_lags[i]
        if most < 0 or row.minimum == row.maximum:
            continue
        # One factorisation serves every lag: dropping the last row gives back what it explained.
        # Akaike's criterion is compared as residual * exp(2 * regressors / points).
        _regress_changes(x, most, np.int64(1), problem, factor)
        target = most + 2
        rounding = DEPENDENT * row.abs_energy
        reward = math.exp(-2 / (len(x) - 1 - most))
        residual, weight, best, lags = factor[target, target], 1.0, math.inf, most
        for lag in range(most, -1, -1):
            if residual * weight <= best or residual <= rounding:
                best, lags = residual * weight, lag
            if factor[lag + 1, lag + 1] > 0:
                residual += factor[lag + 1, target] ** 2 * factor[lag + 1, lag + 1]
                weight *= reward
        row.augmented_dickey_fuller[2] = lags

        level, target = lags + 1, lags + 2
        _regress_changes(x, lags, level, problem, factor)
        freedom = len(x) - 1 - lags
        for term in range(target):
            freedom -= factor[term, term] > 0
        if factor[level, level] > 0 and factor[target, target] > rounding:
            precision = factor[level, level] * freedom / factor[target, target]
            row.augmented_dickey_fuller[0] = factor[level, target] * math.sqrt(precision)


@summing
def _fit_drift(
    bins: np.ndarray, problem: np.ndarray, factor: np.ndarray, norms: np.ndarray, table: np.ndarray
) -> None:
    """A cubic through the bins' mean changes, against their mean levels; highest power first."""
    terms = len(norms)
    for i in range(len(table)):
        points = np.int64(0)
        for place in range(DRIFT_BINS):
            count = bins[i, place, 0]
            if count:
                power, level = 1.0, bins[i, place, 1] / count
                for term in range(CUBIC_TERMS - 1, -1, -1):
                    problem[term, points] = power
                    power *= level
                problem[terms, points] = bins[i, place, 2] / count
                points += 1
        if points == 0:
            continue
        # Rows of unit length, as in numpy.polyfit: it decides which solution is the shortest.
        for term in range(terms):
            squares = 0.0
            for point in range(points):
                squares += problem[term, point] * problem[term, point]
            norms[term] = scale = 1 / math.sqrt(squares)
            for point in range(points):
                problem[term, point] *= scale
        coefficients = problem[_solve(problem, terms, points, factor)]
        for term in range(terms):
            table[i].friedrich_coefficients[term] = coefficients[term] * norms[term]


def _find_fixed_points(cubics: np.ndarray) -> np.ndarray:
    """The largest real part among the roots of each of Friedrich's cubics."""
    a, b, c = cubics[:, 1:].T / cubics[:, 0]
    # The closed form gives one real root; Newton's steps restore the digits that it loses.
    q, r = (a * a - 3 * b) / 9, (2 * a * a * a - 9 * a * b + 27 * c) / 54
    cube = q * q * q
    of_three = 2 * np.sqrt(q) * np.cos(np.arccos(np.abs(r) / np.sqrt(cube)) / 3)
    part = np.cbrt(np.abs(r) + np.sqrt(r * r - cube))
    of_one = part + np.where(part == 0, 0, q / part)
    root = -np.copysign(1, r) * np.where(r * r < cube, of_three, of_one) - a / 3
    for _ in range(2):
        slope = (3 * root + 2 * a) * root + b
        root -= np.where(slope == 0, 0, (((root + a) * root + b) * root + c) / slope)

    # The other two, from their product and sum, each taken where it does not cancel.
    product = np.where(root == 0, b, -c / root)
    middle = np.where(root * root > np.abs(product), (b - product) / root, -a - root) / 2
    spread = np.sqrt(np.maximum(middle * middle - product, 0))
    larger = np.where((middle < 0) & (spread > 0), product / (middle - spread), middle + spread)
    return np.where(np.isfinite(a + b + c), np.fmax(root, larger), np.nan)
