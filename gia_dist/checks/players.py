"""Differences in how the runs were played, which are not changes in the game."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from gia_dist.arrays import Floats
from gia_dist.checks import significance
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.contrasts import Contrast, battery
from gia_dist.checks.pair import Pair

LENGTHS, STAKES, MODES = range(3)
_CONTEXTS = (kernels.POSITION, kernels.STAKE, kernels.BY)

# A mere hint is enough to take care, which costs a little power. Saying so takes clear evidence.
HINT, CLEAR = 0.05, 0.001
MOST_UNMATCHED = 0.05


@dataclass(frozen=True)
class Players:
    """P-values, by axis of `Plan.cells`."""

    mix: list[float]  # That the runs' players spread their spins alike along it.
    effect: list[float]  # That the outcomes do not depend on it.
    stopping: float  # That sessions end on the same kind of spin.

    def differ(self, axis: int) -> bool:
        return self.mix[axis] < CLEAR

    @property
    def stop_differently(self) -> bool:
        return self.stopping < CLEAR

    @property
    def alike(self) -> bool:
        return min(*self.mix, self.stopping) >= HINT

    @property
    def may_bet_otherwise(self) -> bool:
        return min(self.mix[STAKES], self.mix[MODES]) < HINT

    def confounded(self, level: float) -> tuple[int, ...]:
        """The axes that both the players and the game seem to differ along."""
        return tuple(a for a in range(3) if self.mix[a] < HINT and self.effect[a] < level)


def compare_players(pair: Pair) -> Players:
    mix = [_mix(pair, context) for context in _CONTEXTS]
    effect = [_effect(pair, axis) if mix[axis] < HINT else 1.0 for axis in range(3)]
    last = np.arange(4)
    contrasts = [Contrast("", last < 1), Contrast("", last < 3)]
    ending = battery(pair, "", 1.0, kernels.ENDING, "", [], contrasts)
    return Players(mix, effect, float((ending.unpaired() / ending.weights).min()))


def _mix(pair: Pair, context: int) -> float:
    arrays = []
    for run in pair.runs:
        counts = run.context(pair.plan, context)[:, :, kernels.COUNT].T
        # The running totals catch a shift that is spread over many levels.
        shares = np.concatenate([counts, counts.cumsum(axis=0)[1:-2]])
        arrays += [shares, np.broadcast_to(run.steps, shares.shape)]
    p_values = significance.unpaired(*arrays)
    return float(p_values.min() * len(p_values))


def _levels(pair: Pair, axis: int) -> Floats:
    """Run x level x column."""
    others = tuple(1 + other for other in range(3) if other != axis)
    cells = np.array([run.by_cell for run in pair.runs])
    return cells.reshape(2, *pair.plan.cells, -1).sum(axis=others)


def _effect(pair: Pair, axis: int) -> float:
    """Spins are taken as independent here, which errs on the side of taking care."""
    levels = _levels(pair, axis)
    counts = levels[:, :, : -kernels.AMOUNTS]
    steps = counts.sum(axis=2)
    sums = np.concatenate([levels @ pair.scores[:2].T, counts], axis=2)
    means = sums.sum(axis=1, keepdims=True) / steps.sum(axis=1)[:, None, None]
    residuals = sums - steps[:, :, None] * means
    variance = means * (1 - means)
    variance[:, :, :2] = pair.plan.outcomes.spread**2

    expected = steps[:, :, None] * variance
    enough = expected >= 10
    enough[:, :, :2] = steps[:, :, None] >= 100
    squares = np.divide(residuals**2, expected, where=enough, out=np.zeros_like(expected))
    freedom = np.maximum(enough.sum(axis=1) - 1, 0).sum(axis=0)
    any_level = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), squares.sum(axis=(0, 1))), 1)

    # The one pattern that would bias a plain comparison: outcomes that follow the runs' mixes.
    leaning = steps[1] / np.maximum(steps.sum(axis=0), 1)
    leaning = leaning - (steps @ leaning / steps.sum(axis=1))[:, None]
    slopes = np.einsum("rl,rlc->c", leaning, residuals[:, :, :2])
    errors = (steps * leaning**2).sum() * pair.plan.outcomes.spread**2
    along = chdtrc(1, slopes**2 / np.maximum(errors, 1e-12))
    return 3 * float(min(along.min(), any_level.min() * max(np.count_nonzero(freedom), 1)))


def unmatched(pair: Pair, axis: int) -> bool:
    """Whether much of one run lies at levels that the other lacks."""
    steps = _levels(pair, axis)[:, :, : -kernels.AMOUNTS].sum(axis=2)
    shares = steps / steps.sum(axis=1, keepdims=True)
    return bool((shares * (steps[::-1] == 0)).sum(axis=1).max() > MOST_UNMATCHED)
