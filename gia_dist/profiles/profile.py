"""The profile: what one block gives, how parts merge, and the finished whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.digests import Digests, SequenceHashes, bucket_of
from gia_dist.profiles.samples import EVERY_HASH, Sample, extremes_of, in_order, opening_of
from gia_dist.profiles.sums import Sums, add_sums, count_sums
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run


@dataclass(frozen=True)
class Statistics:
    """Of any set of units. Those of disjoint sets merge."""

    sums: Sums
    digests: Digests
    sequences: SequenceHashes
    sample: Sample
    opening: Block
    extremes: Block

    def __sizeof__(self) -> int:
        blocks = (*self.sample.parts, self.opening, self.extremes)
        return self.sums.__sizeof__() + sum(block.nbytes for block in blocks)

    @property
    def steps(self) -> int:
        return int(self.digests.steps.sum())

    @property
    def units(self) -> int:
        return int(self.digests.units.sum())

    def without_by(self) -> "Statistics":
        """As if no `--by` column had been read."""
        sums = self.sums.coarsen({"by": 1})
        parts = tuple(replace(part, by=None) for part in self.sample.parts)
        return replace(
            self,
            sums=replace(sums, levels=sums.levels | {"by": 0}),
            sample=replace(self.sample, parts=parts),
            opening=replace(self.opening, by=None),
            extremes=replace(self.extremes, by=None),
        )

    def finish(self, sample_steps: int | None = None) -> "Statistics":
        """The same, in an order that does not depend on the blocks."""
        return replace(
            self,
            sequences=SequenceHashes.merge([self.sequences]),
            sample=self.sample.finish(sample_steps),
            extremes=in_order([self.extremes]),
        )


@dataclass(frozen=True)
class Profiler:
    """Reduces blocks of one run."""

    contexts: tuple[Context, ...]
    single_spins: bool
    sample_steps: int
    cutoff: int = EVERY_HASH  # No unit with a greater hash is expected to be in the sample.

    def expecting(self, steps: float, longest: int) -> "Profiler":
        # With room for chance, since the sample holds whole units.
        wanted = self.sample_steps + 8 * math.sqrt(self.sample_steps * longest) + 10 * longest
        return self if steps <= wanted else replace(self, cutoff=int(EVERY_HASH * wanted / steps))

    def combine(self, parts: Sequence[Statistics]) -> Statistics:
        return combine(parts)

    def chunk(self, block: Block) -> Statistics:
        coded = CodedBlock(block, self.single_spins)
        return Statistics(
            sums=count_sums(coded, self.contexts),
            digests=Digests.of(coded),
            sequences=SequenceHashes.of(coded),
            sample=Sample.of(block, self.cutoff, self.sample_steps),
            opening=opening_of(block),
            extremes=extremes_of(block, self.single_spins),
        )


def combine(parts: Sequence[Statistics]) -> Statistics:
    if len(parts) == 1:
        return parts[0]
    extremes = Block.concat([part.extremes for part in parts])
    return Statistics(
        sums=add_sums([part.sums for part in parts]),
        digests=Digests.merge([part.digests for part in parts]),
        sequences=SequenceHashes.merge([part.sequences for part in parts]),
        sample=Sample.merge([part.sample for part in parts]),
        opening=opening_of(Block.concat([part.opening for part in parts])),
        extremes=extremes_of(extremes, parts[0].sums.single_spins),
    )


@dataclass(frozen=True)
class BucketFilter:
    """Reduces blocks to their units in some buckets of the digests."""

    buckets: Sequence[int]

    def expecting(self, steps: float, longest: int) -> "BucketFilter":
        return self

    def chunk(self, block: Block) -> Block:
        return block.take(np.flatnonzero(np.isin(bucket_of(block), self.buckets)))

    def combine(self, parts: Sequence[Block]) -> Block:
        return Block.concat(parts)


@dataclass(frozen=True)
class Profile:
    """A run's description, and the statistics of its spins. A prize table has none."""

    run: Run
    statistics: Statistics | None

    def __sizeof__(self) -> int:
        return self.statistics.__sizeof__() if self.statistics else 0

    @property
    def spins(self) -> Statistics:
        assert self.statistics is not None
        return self.statistics
