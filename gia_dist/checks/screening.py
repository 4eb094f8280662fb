"""Picking the one period and the one lag that the runs' samples disagree on most.

Only these are then tested, and the test pays for all that were looked at.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.scoring import Scoring
from gia_dist.jit import kernel, read_only
from gia_dist.profiles.coding import CodedBlock
from gia_dist.runs.block import Block

LONGEST = 128
CANDIDATES = np.arange(2, LONGEST + 1)
# Positions past this are folded, which keeps only the periods that divide it.
FOLD = 32 * 9 * 25 * 7 * 11


@dataclass(frozen=True)
class Pick:
    steps: int
    share: float  # Its part of the budget: short ones are likelier, and get more.


def _pick(steps: int) -> Pick:
    return Pick(int(steps), float(1 / steps / (1 / CANDIDATES).sum()))


def won_steps(sample: CodedBlock, scoring: Scoring) -> NDArray[np.bool_]:
    return sample.hits if scoring.by_hit else sample.above(scoring.won_above)


def pick_lag(won: list[NDArray[np.bool_]]) -> Pick:
    gap = _autocorrelation(won[-1]) - _autocorrelation(won[0])
    variance = 1 / len(won[0]) + 1 / len(won[-1])
    return _pick(CANDIDATES[np.argmax(gap**2 / variance / 2 - np.log(CANDIDATES))])


def _autocorrelation(won: NDArray[np.bool_]) -> Floats:
    # 64 equal lanes lie side by side in the bits of a word, so a lag is a plain slice.
    width = len(won) // 64
    rate = won.mean()
    if width <= LONGEST or rate in (0, 1):
        centred = won - rate
        products = np.array([centred[lag:] @ centred[:-lag] for lag in CANDIDATES])
        return products / max(centred @ centred, 1e-300)
    lanes = np.ascontiguousarray(won[: 64 * width].reshape(64, width).T)
    words = np.packbits(lanes).view(np.uint64)
    both = np.array([np.bitwise_count(words[lag:] & words[:-lag]).sum() for lag in CANDIDATES])
    return (both / (64 * (width - CANDIDATES)) - rate**2) / (rate * (1 - rate))


def pick_period(samples: list[Block], won: list[NDArray[np.bool_]]) -> Pick:
    longest = max(int((sample.starts + sample.lengths).max()) for sample in samples)
    excess, variance = np.zeros((2, min(longest, FOLD)))
    for sign, sample, wins in zip((-1, 1), samples, won, strict=False):
        offsets, starts = read_only(sample.offsets), read_only(sample.starts)
        _add_by_position(wins, offsets, starts, wins.mean(), sign, excess, variance)
    periods = CANDIDATES if longest <= FOLD else CANDIDATES[FOLD % CANDIDATES == 0]
    return _pick(periods[np.argmax(_period_scores(excess, variance, periods))])


@kernel
def _add_by_position(
    won: NDArray[np.bool_],
    offsets: Integers,
    starts: Integers,
    rate: float,
    sign: int,
    excess: Floats,
    variance: Floats,
) -> None:
    weight = sign / len(won)
    for unit in range(len(starts)):
        position = starts[unit] % FOLD
        rest = won[offsets[unit] : offsets[unit + 1]]
        while len(rest):
            sums, variances = excess[position:], variance[position:]
            steps = min(len(rest), len(sums))
            for step in range(steps):
                sums[step] += weight * (rest[step] - rate)
                variances[step] += weight**2 * rate * (1 - rate)
            rest, position = rest[steps:], 0


@kernel
def _period_scores(excess: Floats, variance: Floats, periods: Integers) -> Floats:
    """For each period, about the log of the odds for one odd place in it, or for a wave."""
    scores = np.empty(len(periods))
    for index in range(len(periods)):
        period = periods[index]
        sums, variances = np.zeros(period), np.zeros(period)
        for start in range(0, len(excess), period):
            for place in range(min(period, len(excess) - start)):
                sums[place] += excess[start + place]
                variances[place] += variance[start + place]
        spike = sine = cosine = 0.0
        total = 1e-300
        for place in range(period):
            spike = max(spike, sums[place] ** 2 / (variances[place] + 1e-300) / 2)
            sine += sums[place] * math.sin(2 * math.pi * place / period)
            cosine += sums[place] * math.cos(2 * math.pi * place / period)
            total += variances[place]
        wave = (sine**2 + cosine**2) / total if period > 3 else 0.0
        scores[index] = max(spike - math.log(period), wave - math.log(4)) - math.log(period)
    return scores
