"""Balance curves, thinned for drawing."""

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.results.outliers import BalanceRange
from gia_dist.runs.block import Block

_CURVE_POINTS = 120
_RANGE_POINTS = 30
# The range ends where fewer sessions than this are still playing.
_RANGE_SESSIONS = 20


def balance_curve(net: Floats, step_spins: int) -> tuple[list[int], list[float]]:
    steps = np.unique(np.linspace(0, len(net), _CURVE_POINTS).astype(np.int64))
    return (steps * step_spins).tolist(), _balances(net)[steps].tolist()


def balance_range(sessions: Block, step_spins: int) -> BalanceRange:
    lengths, starts = sessions.lengths, sessions.offsets[:-1]
    reach = np.sort(lengths)[-min(_RANGE_SESSIONS, len(lengths))]
    # Points crowd towards the start, where the range widens fastest.
    steps = np.unique((reach * np.linspace(0, 1, _RANGE_POINTS) ** 2).astype(np.int64))
    balances = _balances(sessions.net)
    quantiles = []
    for step in steps:
        playing = starts[lengths >= step]
        ordered = np.sort(balances[playing + step] - balances[playing])
        outside = len(ordered) // 100
        quantiles.append(ordered[[outside, len(ordered) // 2, -1 - outside]])
    return BalanceRange((steps * step_spins).tolist(), *np.transpose(quantiles).tolist())


def _balances(net: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(net)])
