"""Balance curves from sessions laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers, offsets_of, ranges
from gia_dist.runs.block import THESIS_STEP_SPINS, Block

POINT_SPINS = THESIS_STEP_SPINS  # So that every layout gives the same curves.
DIGITS = 6


@dataclass(frozen=True)
class BalanceSeries:
    """Curves, each the balance after every tenth spin, counted from its own start."""

    values: Floats
    offsets: Integers  # Curve i is values[offsets[i]:offsets[i + 1]].
    run: Integers
    fold: Integers
    first: Integers  # The first and last session in it, numbered within its run and fold.
    last: Integers

    def __len__(self) -> int:
        return len(self.run)

    def __sizeof__(self) -> int:
        return sum(part.nbytes for part in vars(self).values())

    def take_curves(self, rows: Integers) -> tuple[Floats, Integers]:
        """The values and offsets of these curves alone."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return self.values[ranges(self.offsets[rows], lengths)], offsets_of(lengths)


def count_series(block: Block, step_spins: int, kind: str, length: int) -> int:
    """How many series a run can make at most."""
    if length == 0:
        return int(np.count_nonzero(block.lengths * step_spins >= POINT_SPINS))
    windows = len(block.net) * step_spins // (_count_points(length) * POINT_SPINS)
    return windows if kind == "windows" else min(windows, len(block))


def make_series(
    runs: Sequence[Block], step_spins: int, kind: str, length: int, folds: int, seed: int
) -> BalanceSeries:
    """The runs' series, by run and then by fold. Sessions join within a fold, in hash order.

    `kind` is "windows", of exactly `length` spins, or "joined", whole sessions that together
    reach it. A length of 0 makes each session one series.
    """
    cut = _cut_windows if kind == "windows" and length else _join_sessions
    parts = []
    for run, block in enumerate(runs):
        order = np.argsort(block.hashes(seed), kind="stable")
        fold_of = block.groups(seed)[order] % folds
        for fold in range(folds):
            units = order[fold_of == fold]
            values, points, first, last = cut(block, units, POINT_SPINS // step_spins, length)
            places = np.full_like(first, run), np.full_like(first, fold)
            parts.append((values, points, *places, first, last))
    values, points, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return BalanceSeries(_round_digits(values), offsets_of(points), *columns)


def pad_curves(points: int, curves: tuple[Floats, Integers]) -> NDArray[np.float32]:
    """A row a curve: its first `points` values, and NaN after its end."""
    values, offsets = curves
    lengths = np.minimum(np.diff(offsets), points)
    rows = np.full((len(lengths), points), np.nan, dtype=np.float32)
    rows[np.arange(points) < lengths[:, None]] = values[ranges(offsets[:-1], lengths)]
    return rows


def _count_points(length: int) -> int:
    return max(-(-length // POINT_SPINS), 1)


def _cut_windows(
    block: Block, units: Integers, point_steps: int, length: int
) -> tuple[Floats, Integers, Integers, Integers]:
    # Steps are joined before they are summed. Dropping each session's last spins would drop
    # mostly losses where players stop at a limit.
    lengths = block.offsets[units + 1] - block.offsets[units]
    net = block.net[ranges(block.offsets[units], lengths)]
    points = _count_points(length)
    width = points * point_steps
    starts = np.arange(len(net) // width) * width
    gains = _sum_steps(net[: len(starts) * width], point_steps).reshape(-1, points)
    first, last = np.searchsorted(np.cumsum(lengths), [starts, starts + width - 1], side="right")
    return gains.cumsum(axis=1).ravel(), np.full_like(starts, points), first, last


def _join_sessions(
    block: Block, units: Integers, point_steps: int, length: int
) -> tuple[Floats, Integers, Integers, Integers]:
    # As in the thesis layout, a session ends at its last tenth spin.
    points = (block.offsets[units + 1] - block.offsets[units]) // point_steps
    units, points = units[points > 0], points[points > 0]
    gains = _sum_steps(block.net[ranges(block.offsets[units], points * point_steps)], point_steps)
    reached = offsets_of(points)
    next_start = np.searchsorted(reached, reached + _count_points(length)).tolist()
    cuts = [0]
    while next_start[cuts[-1]] <= len(units):
        cuts.append(next_start[cuts[-1]])
    bounds = np.array(cuts, dtype=np.int64)
    offsets = reached[bounds]
    # Extended precision, so that a jackpot leaves no rounding error in the curves after it.
    balance = np.concatenate([[0], np.cumsum(gains[: offsets[-1]], dtype=np.longdouble)])
    values = balance[1:] - np.repeat(balance[offsets[:-1]], np.diff(offsets))
    return values.astype(np.float64), np.diff(offsets), bounds[:-1], bounds[1:] - 1


def _sum_steps(net: Floats, point_steps: int) -> Floats:
    return np.einsum("ij->i", net.reshape(-1, point_steps))


def _round_digits(values: Floats) -> Floats:
    """Without the last digits, whose errors depend on the stake: many features count ties."""
    sample = np.abs(values[:: len(values) // 10_000 + 1])
    if not sample.any():
        return values
    typical = np.median(sample[sample > 1e-12 * sample.max()])
    # Adding zero turns -0 into 0.
    return np.round(values, DIGITS - 1 - int(np.floor(np.log10(typical)))) + 0.0
