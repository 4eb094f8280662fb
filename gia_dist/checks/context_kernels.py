"""The loops that find each step's history within its unit.

Outcomes are random, so a branch on one would be mispredicted half the time: these use arithmetic.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.jit import kernel, kernel_with
from gia_dist.profiles.kernels import Codes

Flags = NDArray[np.bool_]

LONGEST_STREAK = 2048
# A session's totals are first judged after so many steps, and its rates are told apart no
# more finely after this many doublings.
FEWEST_STEPS, MOST_DOUBLINGS = 8, 9
RATE_BANDS = 256


@kernel
def find_streaks(
    offsets: Integers, is_known: Flags, flags: Flags, bands: Codes, out: Codes
) -> None:
    """`bands[LONGEST_STREAK + n]` after n unflagged steps, and `- n` after n flagged ones.

    A unit that begins in a streak of unknown length gets 0 until that ends.
    """
    for unit in range(len(is_known)):
        start, stop = np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])
        misses = hits = 0
        for step in range(start, stop):
            length = min(misses, LONGEST_STREAK) - min(hits, LONGEST_STREAK)
            out[step] = bands[np.uint64(LONGEST_STREAK + length)]
            flag = 1 if flags[step] else 0
            misses, hits = (misses + 1) & (flag - 1), (hits + 1) & -flag
        if not is_known[unit]:
            for step in range(start + np.uint64(1), stop):
                out[step] = 0
                if flags[step] != flags[start]:
                    break


@kernel
def count_recent(offsets: Integers, flags: Flags, width: int, bands: Codes, out: Codes) -> None:
    """The band of the number of flags in the last `width` steps."""
    for unit in range(len(offsets) - 1):
        start, stop, total = offsets[unit], offsets[unit + 1], np.uint64(0)
        ready = min(start + width, stop)
        for step in range(np.uint64(start), np.uint64(ready)):
            out[step] = 0
            total += np.uint64(flags[step])
        for step in range(np.uint64(ready), np.uint64(stop)):
            out[step] = bands[total]
            total += np.uint64(flags[step]) - np.uint64(flags[step - np.uint64(width)])


@kernel
def sum_recent(offsets: Integers, net: Floats, width: int, grain: float, out: Codes) -> None:
    """For the sum of the last `width` steps, in grains: twice its octave, plus 1 if it is negative.

    A sum under one grain is 1.
    """
    longest = 0
    for unit in range(len(offsets) - 1):
        longest = max(longest, offsets[unit + 1] - offsets[unit])
    totals, scale = np.empty(longest), (1 + 1e-9) / grain
    for unit in range(len(offsets) - 1):
        own, bands = net[offsets[unit] : offsets[unit + 1]], out[offsets[unit] : offsets[unit + 1]]
        total = 0.0
        for step in range(len(own)):
            totals[step] = total
            total += own[step]
        for step in range(min(width, len(own))):
            bands[step] = 0
        later, bands = totals[width:], bands[width:]
        for step in range(len(bands)):
            bits = np.float64((later[step] - totals[step]) * scale).view(np.int64)
            octave = ((bits >> 52) & 2047) - 1022
            bands[step] = 2 * octave - (bits >> 63) if octave > 0 else 1


@kernel
def follow_hit_rate(offsets: Integers, flags: Flags, out: Codes) -> None:
    """The doublings of the steps so far, and the arcsine of their hit rate in deviations."""
    for unit in range(len(offsets) - 1):
        start, length = offsets[unit], offsets[unit + 1] - offsets[unit]
        done = hits = category = 0
        while done < length:
            stop = _next_update(done, length)
            for step in range(np.uint64(start + done), np.uint64(start + stop)):
                out[step] = category
                hits += flags[step]
            done, doublings = stop, _doublings(stop)
            angle = 2 * math.sqrt(FEWEST_STEPS << doublings) * math.asin(math.sqrt(hits / done))
            category = (1 + doublings) * RATE_BANDS + int(angle + 0.5)


@kernel
def follow_balance(offsets: Integers, net: Floats, cap: float, grain: float, out: Codes) -> None:
    """The quadruplings of the steps so far, and the signed half-octave of balance / root steps."""
    for unit in range(len(offsets) - 1):
        start, length = offsets[unit], offsets[unit + 1] - offsets[unit]
        done, balance, category = 0, 0.0, 0
        while done < length:
            stop = _next_update(done, length)
            for step in range(np.uint64(start + done), np.uint64(start + stop)):
                out[step] = category
                balance += min(net[step], cap)
            done = stop
            band = min(max(math.frexp((balance / grain) ** 2 / done * (1 + 1e-9))[1], 0), 127)
            category = (1 + _doublings(done) // 2) * RATE_BANDS + 128
            category += band if balance > 0 else -band


@kernel_with(inline="always")
def _next_update(done: int, length: int) -> int:
    return min(done + max(FEWEST_STEPS, done >> 3), length)


@kernel_with(inline="always")
def _doublings(steps: int) -> int:
    doublings = 0
    while doublings < MOST_DOUBLINGS and 2 * FEWEST_STEPS << doublings <= steps:
        doublings += 1
    return doublings


@kernel
def look_back(offsets: Integers, codes: Codes, keys: Codes, lag: int, out: Codes) -> None:
    """The key of the step so many before."""
    for unit in range(len(offsets) - 1):
        ready = min(offsets[unit] + lag, offsets[unit + 1])
        for step in range(np.uint64(offsets[unit]), np.uint64(ready)):
            out[step] = 0
        for step in range(np.uint64(ready), np.uint64(offsets[unit + 1])):
            out[step] = keys[codes[step - np.uint64(lag)]]
