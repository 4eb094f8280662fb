"""Sums over a series' values and over its changes."""

import math

import numpy as np

from gia_dist.array_kernels import exact, summing
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch

DECILES = np.array(names.DECILES)


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    table["length"] = batch.lengths
    table["mean"] = batch.means
    table["variance"] = batch.variances
    table["standard_deviation"] = deviations = np.sqrt(batch.variances)
    table["variance_larger_than_standard_deviation"] = batch.variances > deviations
    table["variation_coefficient"] = deviations / np.where(batch.means == 0, np.nan, batch.means)
    table["sum_values"] = np.add.reduceat(batch.values, batch.offsets[:-1])
    _measure_shape(batch.centred, batch.ordered, batch.offsets, table)
    _sum_changes(batch.values, batch.offsets, table)
    _sum_third_order(batch.values, batch.offsets, table)
    _measure_energy(batch.values, batch.offsets, batch.sum_each(np.abs(batch.values)), table)


@summing
def _measure_shape(
    centred: np.ndarray, ordered: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> None:
    """Skewness and excess kurtosis, with the small-sample corrections G1 and G2."""
    for i in range(len(table)):
        x, row = centred[offsets[i] : offsets[i + 1]], table[i]
        n = float(len(x))
        third = fourth = 0.0
        for t in range(len(x)):
            square = x[t] * x[t]
            third += square * x[t]
            fourth += square * square
        if n < 3 or ordered[offsets[i]] == ordered[offsets[i + 1] - 1]:
            continue
        skew = third / (n * row.variance * row.standard_deviation)
        row.skewness = skew * math.sqrt(n * (n - 1)) / (n - 2)
        if n > 3:
            excess = fourth / (n * row.variance * row.variance) - 3
            row.kurtosis = ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3))


@summing
def _sum_changes(values: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        steps = len(x) - 1
        sizes = squares = 0.0
        for t in range(steps):
            change = x[t + 1] - x[t]
            sizes += abs(change)
            squares += change * change
        row.absolute_sum_of_changes = sizes
        row.mean_abs_change = sizes / steps
        row.mean_change = (x[steps] - x[0]) / steps
        row.cid_ce[0] = math.sqrt(squares / row.variance) if row.variance > 0 else 0.0
        row.cid_ce[1] = math.sqrt(squares)
        if steps > 1:
            bend = (x[steps] - x[steps - 1]) - (x[1] - x[0])
            row.mean_second_derivative_central = bend / (2 * (steps - 1))


@summing
def _sum_third_order(values: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        for slot in range(len(row.c3)):
            middle, late = x[slot + 1 :], x[2 * (slot + 1) :]
            asymmetry = product = 0.0
            for t in range(len(late)):
                asymmetry += middle[t] * (late[t] - x[t]) * (late[t] + x[t])
                product += x[t] * middle[t] * late[t]
            row.time_reversal_asymmetry_statistic[slot] = asymmetry / max(len(late), 1)
            row.c3[slot] = product / max(len(late), 1)


@exact
def _measure_energy(
    values: np.ndarray, offsets: np.ndarray, masses: np.ndarray, table: np.ndarray
) -> None:
    """How the squares, and the absolute values, are spread along the series."""
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        shares = row.energy_ratio_by_chunks
        size, longer = divmod(len(x), len(shares))
        energy = mass = 0.0
        t = reached = 0
        for chunk in range(len(shares)):
            part = 0.0
            for _ in range(size + (chunk < longer)):
                part += x[t] * x[t]
                mass += abs(x[t])
                t += 1
                while reached < len(DECILES) and mass / masses[i] >= DECILES[reached]:
                    row.index_mass_quantile[reached] = t / len(x)
                    reached += 1
            shares[chunk] = part
            energy += part
        for chunk in range(len(shares)):
            shares[chunk] /= energy
        row.abs_energy = energy
        row.root_mean_square = math.sqrt(energy / len(x))
