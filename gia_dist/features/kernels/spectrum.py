"""The Fourier transform, and Welch's estimate of the power spectrum."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gia_dist.array_kernels import exact, summing
from gia_dist.arrays import offsets_of
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.kernels.symbols import compute_binned_entropies

SEGMENT = 256
WELCH_FREQUENCIES = np.array(names.WELCH_FREQUENCIES)
# Power below this share of the mean's is the transform's rounding error.
ROUNDING = 1e-30


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    offsets = offsets_of(batch.lengths // 2 + 1)
    spectra = np.empty(offsets[-1], np.complex128)
    power_offsets = offsets_of(np.minimum(batch.lengths, SEGMENT) // 2 + 1)
    power = np.zeros(power_offsets[-1])
    for rows, matrix in batch.split_matrices(batch.values):
        count, length = matrix.shape
        found = spectra[offsets[rows.start] : offsets[rows.stop]].reshape(count, -1)
        np.fft.rfft(matrix, out=found)
        if length > SEGMENT:
            found = np.fft.rfft(sliding_window_view(matrix, SEGMENT, axis=1)[:, :: SEGMENT // 2])
        segments = np.ascontiguousarray(found).reshape(count, -1, found.shape[-1])
        _add_welch_power(
            segments, min(length, SEGMENT), power[power_offsets[rows.start] :], table[rows]
        )
    _record_coefficients(spectra, offsets, table)

    power /= np.repeat(np.maximum.reduceat(power, power_offsets[:-1]), np.diff(power_offsets))
    table["fourier_entropy"] = compute_binned_entropies(
        power, power_offsets, names.BIN_COUNTS, batch.logs
    )


@exact
def _add_welch_power(
    segments: np.ndarray, length: int, power: np.ndarray, table: np.ndarray
) -> None:
    """Add up each series' one-sided power, from the transforms of its segments of that length.

    Removing the mean clears the first coefficient, and Hann's window mixes each with its two
    neighbours, so a short series needs no second transform.
    """
    width = segments.shape[2]
    scale = 1 / (segments.shape[1] * 0.375 * length)
    for i in range(len(table) if length > 1 else 0):
        found = power[i * width :]
        for segment in range(segments.shape[1]):
            spectrum = segments[i, segment]
            rounding = ROUNDING * spectrum[0].real * spectrum[0].real
            before, current = spectrum[1].conjugate(), 0j
            for k in range(width):
                mirror = length - k - 1
                after = spectrum[k + 1] if k + 1 < width else spectrum[mirror].conjugate()
                if mirror == 0:
                    after = 0j
                real = 0.5 * current.real - 0.25 * (before.real + after.real)
                imaginary = 0.5 * current.imag - 0.25 * (before.imag + after.imag)
                square = real * real + imaginary * imaginary
                if square > rounding:
                    found[k] += square * scale * (2 if 0 < 2 * k < length else 1)
                before, current = current, after
        for slot in range(len(WELCH_FREQUENCIES)):
            if WELCH_FREQUENCIES[slot] < width:
                table[i].spkt_welch_density[slot] = found[WELCH_FREQUENCIES[slot]]


@summing
def _record_coefficients(spectra: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        spectrum = spectra[offsets[i] : offsets[i + 1]]
        found, shape = table[i].fft_coefficient, table[i].fft_aggregated
        listed = len(found) // 4
        total = first = second = third = fourth = 0.0
        for k in range(len(spectrum)):
            real, imaginary = spectrum[k].real, spectrum[k].imag
            size = math.sqrt(real * real + imaginary * imaginary)
            total += size
            first += size * k
            second += size * k * k
            third += size * k * k * k
            fourth += size * k * k * k * k
            if k < listed:
                found[k] = real
                found[listed + k] = imaginary
                found[2 * listed + k] = size
                found[3 * listed + k] = math.degrees(math.atan2(imaginary, real))

        centre, second, third, fourth = first / total, second / total, third / total, fourth / total
        variance = second - centre * centre
        shape[0] = centre
        shape[1] = variance
        if variance >= 0.5:
            skew = third - centre * (3 * variance + centre * centre)
            shape[2] = skew / (variance * math.sqrt(variance))
            # The last term is tsfresh's: the fourth central moment has 3 * centre**4.
            kurtosis = fourth - 4 * centre * third + 6 * second * centre * centre - 3 * centre
            shape[3] = kurtosis / (variance * variance)
