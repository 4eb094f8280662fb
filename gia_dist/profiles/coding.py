"""A block's steps, coded for counting; and the contexts that they are counted in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, allocate
from gia_dist.hashing import factorize_floats
from gia_dist.jit import read_only
from gia_dist.lazy import cached
from gia_dist.profiles import grid, kernels
from gia_dist.profiles.crosstab import Crosstab, Factor, count
from gia_dist.profiles.kernels import Codes, WideCodes
from gia_dist.runs.block import Block

# Tests treat each group of units as one cluster. A unit's group follows from its key alone.
SUM_GROUPS = 256
FEW_CATEGORIES = 64


@dataclass(frozen=True)
class Context:
    """Something that is known before a step is played, such as the losing streak so far.

    Counts of the next outcome by context do not depend on when players choose to stop.
    """

    name: str  # Profiles store the counts under it: a new definition needs a new name.
    # A new array with each step's category, from 1 up; 0 where the step has too little history.
    categorize: Callable[["CodedBlock"], Codes]
    needs_single_spins: bool = False


@dataclass(frozen=True)
class CodedBlock:
    block: Block
    single_spins: bool  # Each step is one spin, in stakes.

    @cached
    def offsets(self) -> NDArray[np.int64]:
        return read_only(self.block.offsets)

    @cached
    def groups(self) -> Factor:
        """Of each unit."""
        return Factor.of((self.block.hashes(0) % np.uint64(SUM_GROUPS)).astype(np.uint16))

    @cached
    def amounts(self) -> tuple[WideCodes, Floats]:
        return factorize(self.block.net)

    @cached
    def stakes(self) -> tuple[WideCodes | None, Floats]:
        """As `factorize` gives them, but with no codes where all are equal."""
        stake = self.block.stake
        if stake is None or (stake[0] == stake[-1] and (stake == stake[0]).all()):
            return None, np.ones(1) if stake is None else grid.round_amounts(stake[:1])
        return factorize(stake)

    @cached
    def prizes(self) -> Factor:
        codes, amounts = self.amounts
        return Factor.through(codes, grid.prize_of(amounts, self.single_spins))

    @cached
    def classes(self) -> Factor:
        codes, amounts = self.amounts
        prizes = grid.prize_of(amounts, self.single_spins)
        return Factor.through(codes, grid.class_of(prizes, self.single_spins))

    @cached
    def positions(self) -> Factor:
        """Key k is the band that begins at `grid.POSITION_EDGES[k - 1]`."""
        bands = self.new_codes()
        starts = read_only(self.block.starts)
        kernels.band_positions(self.offsets, starts, grid.POSITION_EDGES, bands)
        return Factor.of(bands)

    @cached
    def hits(self) -> NDArray[np.bool_]:
        """The spins that paid; where single spins are not seen, the steps that gained."""
        return self.above(-1.0 if self.single_spins else 0.0)

    def above(self, net: float) -> NDArray[np.bool_]:
        """The steps whose prize is above this net result."""
        prizes = self.prizes
        first = int(np.searchsorted(prizes.keys, net + 1e-7))
        return prizes.expand(len(self.block.net)) >= first

    def new_codes(self) -> Codes:
        return allocate(len(self.block.net), np.uint16)

    def categorize(self, context: Context) -> Factor:
        numbers = context.categorize(self)
        size = int(numbers.max()) + 1
        # A few empty rows cost less than a pass to number the others.
        return Factor(numbers, np.arange(size)) if size <= FEW_CATEGORIES else Factor.of(numbers)

    def count(self, context: Context, **by: Factor) -> Crosstab:
        """By group, category and outcome class, unless another factor is given."""
        by = by or {"outcome": self.classes}
        return count(self.offsets, self.groups, category=self.categorize(context), **by)


def factorize(values: Floats) -> tuple[WideCodes, Floats]:
    """Each value's code, and each code's value to six digits. Two codes may have one value."""
    codes, distinct = factorize_floats(values)
    return read_only(codes), grid.round_amounts(distinct)
