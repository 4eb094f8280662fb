"""The fixed grids that amounts, stakes and positions are counted on.

No grid depends on a run, so any two profiles can be compared. They are part of the stored format.
An amount is a net result, in stakes where the run shows `single_spins`.
"""

import numpy as np

from gia_dist.arrays import Floats, Integers

# Searched, since logarithms and powers may differ in their last bit between processors.
_POWERS = np.array([float(f"1e{power}") for power in range(-20, 41)])

# Each class of single spins ends at one of these wins.
_CLASS_TOPS = np.array(
    [
        *(-10, -2, -1, -0.001, 0, 0.1, 0.25, 0.5, 0.999, 1, 1.49, 1.99, 2.49, 2.99, 3.99, 4.99),
        *(9.99, 19.9, 49.9, 99.9, 199, 499, 999, 4990),
    ]
)

_DECADES = np.outer(10 ** np.arange(1, 18), [10, 15, 20, 30, 40, 50, 60, 80]).ravel() // 10
# The first position in each band, counted from 0.
POSITION_EDGES = np.concatenate([[0, 1, 2, 3, 5], _DECADES])


def just_above(values: Floats | float) -> Floats:
    """Amounts that agree to six digits are one: a win divided by its stake is rarely exact."""
    return values + 6e-6 * np.maximum(np.abs(values), 0.01)


def just_below(values: Floats | float) -> Floats:
    return -just_above(-values)


def round_amounts(values: Floats) -> Floats:
    """To six significant digits."""
    unit = _unit(np.maximum(np.abs(values), 0.01), 6)
    return np.round(np.rint(values / unit) * unit, 8) + 0.0


def cut_digits(values: Floats, digits: int) -> Floats:
    """To so many significant digits, towards 0."""
    sizes = np.abs(values)
    unit = _unit(np.maximum(sizes, 1e-8), digits)
    return round_amounts(np.sign(values) * np.floor(sizes / unit + 1e-7) * unit)


def prize_of(net: Floats, single_spins: bool) -> Floats:
    """The amount's prize: the net result of its win, rounded up to three significant digits."""
    win = np.round(round_amounts(net) + single_spins, 8)
    size = np.clip(np.abs(win), 1e-3 if single_spins else 1e-6, 1e12)
    unit = _unit(size, 3)
    return np.round(np.ceil(np.sign(win) * size / unit - 1e-6) * unit - single_spins, 9) + 0.0


def class_of(prizes: Floats, single_spins: bool) -> Integers:
    """Some twenty classes, from 1 up. Where the scale is unknown, each is an octave."""
    if single_spins:
        return 1 + np.searchsorted(just_above(_CLASS_TOPS - 1), prizes)
    return 100 + np.sign(prizes).astype(np.int64) * (np.frexp(prizes)[1] + 30)


def band_stakes(stakes: Floats, level: int) -> Floats:
    """The least stake of the band. Bands of one digit, of 1, 2 and 5, and of decades nest."""
    if not level:
        return stakes
    unit = _unit(np.maximum(stakes, 1e-8), 1)
    firsts = np.array((range(1, 10), (1, 2, 5), (1,))[level - 1])
    digits = np.maximum(np.searchsorted(firsts, stakes / unit + 1e-7, "right") - 1, 0)
    return round_amounts(firsts[digits] * unit)


def _unit(sizes: Floats, digits: int) -> Floats:
    return _POWERS[np.searchsorted(_POWERS, sizes, "right") - digits]
