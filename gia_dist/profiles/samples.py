"""The units that a profile keeps whole: a random sample, the run's opening, and its extremes.

Each is the top of some order of the units, so merging gives the same ones whatever the blocks were.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.extremes.sessions.features import ROUNDING, Yardstick
from gia_dist.profiles import kernels
from gia_dist.runs.block import Block

EVERY_HASH = 2**64 - 1
OPENING_STEPS = 20_000
# For each figure and each octave of length: so many units, but not so many steps.
EXTREME_UNITS, EXTREME_STEPS = 32, 2**17
# Trimming copies the sample, so it waits until there is this much.
_SLACK = 1.25
_MEASURED_UNITS = 100_000  # At a time, as a unit's figures take 300 bytes.


@dataclass(frozen=True)
class Sample:
    """A bottom-k sample: all the units whose hashes are at most `cutoff`."""

    parts: tuple[Block, ...]
    cutoff: int
    most_steps: int  # The unit that passes either limit is the last.
    most_units: float = math.inf

    @classmethod
    def of(cls, block: Block, cutoff: int, most_steps: int, most_units: float) -> "Sample":
        return cls((up_to(block, cutoff),), cutoff, most_steps, most_units)

    @classmethod
    def merge(cls, samples: Sequence["Sample"]) -> "Sample":
        cutoff = min(sample.cutoff for sample in samples)
        parts = tuple(up_to(part, cutoff) for sample in samples for part in sample.parts)
        most_steps = min(sample.most_steps for sample in samples)
        merged = cls(parts, cutoff, most_steps, min(sample.most_units for sample in samples))
        return merged._trim() if merged._fullness > _SLACK else merged

    @property
    def steps(self) -> int:
        return sum(len(part.net) for part in self.parts)

    @property
    def is_whole_run(self) -> bool:
        return self.cutoff == EVERY_HASH

    @property
    def block(self) -> Block:
        """Of a finished sample."""
        (block,) = self.parts
        return block

    def finish(self, most_steps: int | None = None) -> "Sample":
        """One block, by session and then by position."""
        sample = replace(self, most_steps=most_steps or self.most_steps)._trim()
        return replace(sample, parts=(in_order(sample.parts),))

    @property
    def _fullness(self) -> float:
        return max(
            self.steps / max(self.most_steps, 1), sum(map(len, self.parts)) / self.most_units
        )

    def _trim(self) -> "Sample":
        if self._fullness <= 1:
            return self
        hashes = np.concatenate([part.hashes(0) for part in self.parts])
        order = np.argsort(hashes)
        reached = np.cumsum(np.concatenate([part.lengths for part in self.parts])[order])
        last = min(int(np.searchsorted(reached, self.most_steps, "right")), self.most_units)
        cutoff = int(hashes[order[min(int(last), len(order) - 1)]])
        return replace(self, parts=tuple(up_to(part, cutoff) for part in self.parts), cutoff=cutoff)


def in_order(parts: Sequence[Block]) -> Block:
    """The distinct units of all the parts, by session and then by position."""
    block = Block.concat([part for part in parts if len(part)] or parts[:1])
    codes, starts = block.codes, block.starts
    if ((codes[1:] > codes[:-1]) | ((codes[1:] == codes[:-1]) & (starts[1:] > starts[:-1]))).all():
        return block
    order = np.lexsort((starts, codes))
    return block.take(order[np.append(True, np.diff(block.keys[order]) != 0)])


def opening_of(block: Block) -> Block:
    """The first units, by session and position. Same-seed runs agree there, if anywhere."""
    first = np.arange(len(block))
    if len(block) > OPENING_STEPS:
        first = np.flatnonzero(
            block.codes <= np.partition(block.codes, OPENING_STEPS)[OPENING_STEPS]
        )
    order = first[np.lexsort((block.starts[first], block.codes[first]))]
    return block.take(order[: np.searchsorted(np.cumsum(block.lengths[order]), OPENING_STEPS) + 1])


def extremes_of(block: Block, single_spins: bool) -> Block:
    if len(block) > _MEASURED_UNITS:
        ends = [*range(0, len(block), _MEASURED_UNITS), len(block)]
        block = Block.concat(
            [extremes_of(block.between(*own), single_spins) for own in pairwise(ends)]
        )
    return block.take(extreme_units(block, single_spins))


def extreme_units(block: Block, single_spins: bool) -> Integers:
    """The units that hold a record among those of about their length, in any of some figures."""
    hit_above = -1 + ROUNDING if single_spins else -ROUNDING
    cap = 99.0 if single_spins else np.inf
    found = Yardstick(hit_above, hit_above if single_spins else -np.inf, cap, 1 / 3).measure(block)
    returns, hit_rate = found.capped_net / found.steps, found.hits / found.steps
    figures = [returns, -returns, hit_rate, -hit_rate, found.best_step, found.third_step]
    figures += [-found.worst_step, found.dry_streak, found.hit_streak, found.repeat_streak]
    bands = np.frexp(found.steps)[1].astype(np.int64)
    room = np.clip(EXTREME_STEPS >> np.arange(bands.max() + 1), 1, EXTREME_UNITS)
    ties = np.array(block.keys)
    kept = np.unique([kernels.keep_largest(figure, bands, room, ties) for figure in figures])
    return kept[kept >= 0]


def up_to(block: Block, cutoff: int) -> Block:
    if cutoff == EVERY_HASH:
        return block
    kept = block.hashes(0) <= np.uint64(cutoff)
    return block if kept.all() else block.take(np.flatnonzero(kept))
