"""Recognising that rows of different sessions share a draw, as the seats at one table do."""

import math

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.runs.partition.steps import Steps
from gia_dist.runs.run import DrawDependence

MOST_STEPS = 600_000
FEWEST_DRAWS = 30
CENTRED_STEPS = 20
LONGEST_PERIOD = 128
# Up to so many rows a round, a pattern along the session is too faint to pass for a shared draw.
FEW_ROWS = 30


def measure_dependence(steps: Steps, single_spins: bool) -> DrawDependence | None:
    """The design effect of the rounds, less 1. None where too few hold two sessions' rows."""
    keys = steps.order if steps.draws is None else steps.draws
    if keys is None or len(steps.offsets) < 3 or not len(keys):
        return None
    sessions = np.repeat(np.arange(len(steps.offsets) - 1), np.diff(steps.offsets))
    net = steps.net
    if len(keys) > MOST_STEPS:
        spaced = np.sort(keys[:: len(keys) // 5000 | 1])
        kept = np.flatnonzero(keys <= spaced[len(spaced) * MOST_STEPS // len(keys)])
        keys, sessions, net = keys[kept], sessions[kept], net[kept]
    span = int(keys.max()) - int(keys.min())
    draws = keys - keys.min() if span < 4 * len(keys) else np.unique(keys, return_inverse=True)[1]
    # One player's several bets are summed: only those of different sessions are in question.
    firsts = np.flatnonzero(
        np.append(True, (draws[1:] != draws[:-1]) | (sessions[1:] != sessions[:-1]))
    )
    median = np.sort(net[:: len(net) // 5000 | 1])[
        min(len(net) // (len(net) // 5000 | 1) // 2, len(net) - 1)
    ]
    found = []
    for above in {-1.0 if single_spins else 0.0, 0.0, float(median)}:
        scores = _centre((net > above + 1e-9).astype(float), sessions)
        if len(firsts) < len(scores):
            scores = np.add.reduceat(scores, firsts)
        if (own := _design_effect(scores, draws[firsts])) is not None:
            found.append(own)
    return max(found, key=lambda own: (own.are_shared, own.excess / own.error), default=None)


def _centre(scores: Floats, sessions: Integers) -> Floats:
    lengths = np.bincount(sessions)
    means = np.bincount(sessions, scores) / np.maximum(lengths, 1)
    return scores - np.where(lengths >= CENTRED_STEPS, means, scores.mean())[sessions]


def _design_effect(scores: Floats, draws: Integers) -> DrawDependence | None:
    rows = np.bincount(draws)
    several, variance = rows > 1, scores @ scores / len(scores)
    if np.count_nonzero(several) < FEWEST_DRAWS or variance < 1e-9:
        return None
    rows = rows[several]
    sums, squares = (np.bincount(draws, own)[several] for own in (scores, scores**2))
    products, z = (sums**2 - squares) / (rows * variance), sums / np.sqrt(rows * variance)
    # A welcome bonus, a drift or a period also moves all sessions alike, but it moves
    # neighbouring rounds too, or those a period apart. A shared draw does not.
    longest = min(LONGEST_PERIOD, len(z) // 3) if rows.mean() > FEW_ROWS else 1
    lasting = max(z[lag:] @ z[:-lag] / (len(z) - lag) for lag in range(1, longest + 1))
    error = max(float(products.std()), 1e-3) / math.sqrt(len(z))
    excess = float(products.mean() - max(lasting, 0))
    is_few = rows.mean() <= 2 * FEW_ROWS
    are_shared = excess > (max(0.1, 3 * error) if is_few else max(0.5, 4 * error))
    return DrawDependence(excess, error, float(rows.mean()), bool(are_shared))
