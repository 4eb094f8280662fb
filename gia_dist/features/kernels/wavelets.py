"""Mexican-hat wavelet coefficients, and peaks that persist across widths."""

import math
from functools import cache

import numpy as np
import pywt

from gia_dist.array_kernels import exact, exact_inner, summing, summing_inner
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.names import WAVELET_POSITIONS, WAVELET_WIDTHS

PEAK_WIDTHS = 5
TAPS_PER_WIDTH = 10
MARGIN = PEAK_WIDTHS * TAPS_PER_WIDTH
NOISE_QUANTILE = 0.1
NOISE_WINDOWS = 20

# A point's mark has bit w set where the response of width w + 1 has a maximum there.
WIDEST, SECOND_WIDEST = 1 << (PEAK_WIDTHS - 1), 1 << (PEAK_WIDTHS - 2)


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    _apply_wavelets(batch.values, batch.offsets, _build_linear_map(), table)
    size = batch.longest + 2 * MARGIN
    scratch = np.zeros(size), np.empty((PEAK_WIDTHS, size)), np.empty((2, size), np.int64)
    _count_ridges(batch.values, batch.offsets, _build_hats(), *scratch, table)


@cache
def _build_linear_map() -> np.ndarray:
    """Each listed coefficient's weights on the first points of a series."""
    # PyWavelets' hat ends 8 widths from its centre, and its transform is a convolution.
    reach = 8 * max(WAVELET_WIDTHS) + WAVELET_POSITIONS + 2
    impulse = np.zeros(2 * reach)
    impulse[reach] = 1.0
    response = pywt.cwt(impulse, WAVELET_WIDTHS, "mexh")[0].T
    shifted = response[reach + np.arange(WAVELET_POSITIONS) - np.arange(reach)[:, None]]
    return np.ascontiguousarray(shifted.reshape(reach, -1).T)


@cache
def _build_hats() -> np.ndarray:
    """Ricker's wavelet of each width, at every half step from its centre."""
    widths = np.arange(1, PEAK_WIDTHS + 1)[:, None]
    squares = (np.arange(MARGIN) / 2 / widths) ** 2
    return 2 / (np.sqrt(3 * widths) * np.pi**0.25) * (1 - squares) * np.exp(-squares / 2)


@summing
def _apply_wavelets(
    values: np.ndarray, offsets: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> None:
    for i in range(len(table)):
        x, found = values[offsets[i] : offsets[i + 1]], table[i].cwt_coefficients
        defined = min(len(x), WAVELET_POSITIONS) * len(WAVELET_WIDTHS)
        for slot in range(defined):
            column = weights[slot]
            total = 0.0
            for t in range(min(len(x), len(column))):
                total += x[t] * column[t]
            found[slot] = total


@exact_inner
def _convolve(padded: np.ndarray, hat: np.ndarray, taps: int, response: np.ndarray) -> None:
    # Mirrored points are added first, so a symmetric stretch gives an exactly symmetric response.
    for t in range(len(response)):
        response[t] = 0.0
    for tap in range((taps + 1) // 2):
        left, right = padded[MARGIN - taps // 2 + tap :], padded[MARGIN + (taps - 1) // 2 - tap :]
        half_steps = taps - 1 - 2 * tap
        weight = hat[half_steps] if half_steps else hat[0] / 2
        for t in range(len(response)):
            response[t] += weight * (left[t] + right[t])


@exact_inner
def _bend_ridges(marks: np.ndarray, original: np.ndarray) -> None:
    """Move ridges one point sideways, which SciPy allows only from the widest response."""
    moved_back_to = len(marks)
    for t in range(1, len(marks) - 1):
        if original[t] & (WIDEST | SECOND_WIDEST) == SECOND_WIDEST:
            if original[t - 1] & WIDEST:
                marks[t - 1] &= ~WIDEST
                # A ridge between two maxima takes both, and goes on from the later one.
                if moved_back_to == t - 2:
                    marks[t - 2] &= ~(WIDEST | SECOND_WIDEST)
                marks[t] |= WIDEST
            elif original[t + 1] & WIDEST:
                marks[t + 1] &= ~WIDEST
                marks[t] |= WIDEST
                moved_back_to = t


@summing_inner
def _find_quantile_near(window: np.ndarray, cut: float) -> float:
    """The noise quantile if it is next to `cut`; otherwise infinity, on the side where it lies."""
    position = NOISE_QUANTILE * (len(window) - 1)
    rank = int(position)
    count = 0
    for t in range(len(window)):
        count += window[t] <= cut
    if count != rank + 1:
        return math.inf if count <= rank else -math.inf
    below, above = -math.inf, math.inf
    for t in range(len(window)):
        if window[t] <= cut:
            below = max(below, window[t])
        else:
            above = min(above, window[t])
    return below + (above - below) * (position - rank) if position > rank else below


@exact_inner
def _stands_out(finest: np.ndarray, t: int, height: float) -> bool:
    """Whether the height is at least the noise around `t`; counting spares sorting the window."""
    size = (len(finest) + NOISE_WINDOWS - 1) // NOISE_WINDOWS
    window = finest[max(t - size // 2, 0) : t + (size + 1) // 2]
    height = abs(height)
    return (
        _find_quantile_near(window, np.nextafter(-height, -math.inf)) >= -height
        and _find_quantile_near(window, height) <= height
    )


@exact
def _count_ridges(
    values: np.ndarray,
    offsets: np.ndarray,
    hats: np.ndarray,
    padded: np.ndarray,
    responses: np.ndarray,
    scratch: np.ndarray,
    table: np.ndarray,
) -> None:
    """The ridges of Du, Kibbe and Lin (2006), by the rules of scipy.signal.find_peaks_cwt."""
    marks, original = scratch[0], scratch[1]
    for i in range(len(table)):
        x = values[offsets[i] : offsets[i + 1]]
        n = len(x)
        for t in range(n + MARGIN):
            padded[MARGIN + t] = x[t] if t < n else 0.0
            marks[t] = original[t] = 0
        for width in range(len(hats)):
            response = responses[width][:n]
            _convolve(padded, hats[width], min(TAPS_PER_WIDTH * (width + 1), n), response)
            for t in range(n - 2):
                is_top = (response[t + 1] > response[t]) & (response[t + 1] > response[t + 2])
                marks[t + 1] = original[t + 1] = original[t + 1] | (is_top << width)
        _bend_ridges(marks[:n], original)

        finest = responses[0][:n]
        narrow = persistent = 0
        for t in range(n):
            if marks[t] & 1:
                narrow += _stands_out(finest, t, finest[t])
            # A ridge needs two maxima, may skip one width, and is judged at its narrow end.
            linked = marks[t] & (marks[t] >> 1 | marks[t] >> 2)
            if linked:
                end = 0
                while not linked >> end & 1:
                    end += 1
                persistent += _stands_out(finest, t, responses[end, t])
        table[i].number_cwt_peaks[0] = narrow
        table[i].number_cwt_peaks[1] = persistent
