"""The profile: what one block gives, how parts merge, and the finished whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.columns import SAMPLE_STEPS, ColumnStatistics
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
    columns: ColumnStatistics | None = None  # The blocks above have no logged columns.

    def __sizeof__(self) -> int:
        blocks = (*self.sample.parts, self.opening, self.extremes)
        counted = self.sums.__sizeof__() + (self.columns.__sizeof__() if self.columns else 0)
        return counted + sum(block.nbytes for block in blocks)

    @property
    def steps(self) -> int:
        return int(self.digests.steps.sum())

    @property
    def units(self) -> int:
        return int(self.digests.units.sum())

    def without_by(self) -> "Statistics":
        """As if no `--by` column had been read."""
        sums = self.sums.coarsen({"by": 1})
        columns = self.columns and replace(self.columns, sample=_without_by(self.columns.sample))
        return replace(
            self,
            sums=replace(sums, levels=sums.levels | {"by": 0}),
            sample=_without_by(self.sample),
            columns=columns,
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
            columns=self.columns and self.columns.finish(),
        )


def _without_by(sample: Sample) -> Sample:
    return replace(sample, parts=tuple(replace(part, by=None) for part in sample.parts))


@dataclass(frozen=True)
class Profiler:
    """Reduces blocks of one run."""

    contexts: tuple[Context, ...]
    single_spins: bool
    sample_steps: int
    sample_units: float = math.inf
    cutoff: int = EVERY_HASH  # No unit with a greater hash is expected to be in the sample,
    column_cutoff: int = EVERY_HASH  # or in that of the logged columns.

    def expecting(self, steps: float, longest: int) -> "Profiler":
        def cutoff(kept: float) -> int:
            # With room for chance, since a sample holds whole units.
            wanted = kept + 8 * math.sqrt(kept * longest) + 10 * longest
            return EVERY_HASH if steps <= wanted else int(EVERY_HASH * wanted / steps)

        most_steps = min(self.sample_steps, self.sample_units * max(longest, 1))
        return replace(self, cutoff=cutoff(most_steps), column_cutoff=cutoff(SAMPLE_STEPS))

    def combine(self, parts: Sequence[Statistics]) -> Statistics:
        return combine(parts)

    def chunk(self, block: Block) -> Statistics:
        columns = None
        if block.logged:
            columns = ColumnStatistics.of(block, self.single_spins, self.column_cutoff)
            block = replace(block, logged=None)
        coded = CodedBlock(block, self.single_spins)
        return Statistics(
            sums=count_sums(coded, self.contexts),
            digests=Digests.of(coded),
            sequences=SequenceHashes.of(coded),
            sample=Sample.of(block, self.cutoff, self.sample_steps, self.sample_units),
            opening=opening_of(block),
            extremes=extremes_of(block, self.single_spins),
            columns=columns,
        )


def combine(parts: Sequence[Statistics]) -> Statistics:
    if len(parts) == 1:
        return parts[0]
    extremes = Block.concat([part.extremes for part in parts])
    columns = [part.columns for part in parts if part.columns]
    return Statistics(
        sums=add_sums([part.sums for part in parts]),
        digests=Digests.merge([part.digests for part in parts]),
        sequences=SequenceHashes.merge([part.sequences for part in parts]),
        sample=Sample.merge([part.sample for part in parts]),
        opening=opening_of(Block.concat([part.opening for part in parts])),
        extremes=extremes_of(extremes, parts[0].sums.single_spins),
        columns=ColumnStatistics.merge(columns) if columns else None,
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
