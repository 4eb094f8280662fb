"""The block: whole units of play, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers, concatenated, offsets_of, picked, ranges, sliced
from gia_dist.hashing import mix

# The thesis layout has one step for so many spins.
THESIS_STEP_SPINS = 10

# Sums, folds, twins and samples all follow these groups, so no answer depends on the blocks.
GROUPS = 1024


@dataclass(frozen=True)
class Block:
    """Units, each a session or a stretch of a long one, with their steps in order.

    A step is one spin, or ten in the thesis layout. No unit is empty, or in two blocks.
    """

    ids: pa.Array  # The session of each unit, as text or a number; null where the run has none.
    keys: NDArray[np.uint64]  # A hash of the id and the stretch's number. Twins share it.
    starts: Integers  # How many steps of the session came before the unit.
    offsets: Integers  # Unit i has the steps offsets[i]:offsets[i + 1].
    net: Floats  # Won less staked at each step, in stakes where they are known.
    stake: Floats | None = None  # In money. None where the run has no such column.
    rounds: Integers | None = None  # The run's own round numbers.
    by: pa.DictionaryArray | None = None  # The `--by` column, as text.

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def sessions(self) -> pa.Array:
        """The ids as text. Spelling out every number would double the time to read short ones."""
        return self.ids.cast(pa.string())

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if part is not None)

    def __sizeof__(self) -> int:
        # Dask spills by this figure.
        return self.nbytes

    def hashes(self, seed: int) -> NDArray[np.uint64]:
        """A seeded random order of the units. High bits choose samples, and low bits groups."""
        return mix(self.keys ^ mix(np.array([(seed + 1) % 2**64], dtype=np.uint64)))

    def groups(self, seed: int) -> Integers:
        return (self.hashes(seed) % np.uint64(GROUPS)).astype(np.int64)

    def sample(self, share: float, seed: int) -> "Block":
        """About this share of the units. A smaller share gives a subset of a larger one."""
        if share >= 1:
            return self
        return self.take(np.flatnonzero(self.hashes(seed) < np.uint64(share * 2.0**64)))

    def take(self, units: NDArray[np.integer], lengths: Integers | None = None) -> "Block":
        """These units, whole or cut to their first `lengths` steps."""
        lengths = self.lengths[units] if lengths is None else lengths
        offsets, steps = offsets_of(lengths), ranges(self.offsets[units], lengths)
        return Block(
            self.ids.take(units),
            self.keys[units],
            self.starts[units],
            offsets,
            *picked(steps, self.net, self.stake, self.rounds, self.by),
        )

    def select(self, units: NDArray[np.integer]) -> "Block":
        """`take`, but a view where the units are consecutive."""
        if not len(units) or (np.diff(units) != 1).any():
            return self.take(units)
        first, stop = int(units[0]), int(units[-1]) + 1
        steps = slice(self.offsets[first], self.offsets[stop])
        return Block(
            self.ids[first:stop],
            self.keys[first:stop],
            self.starts[first:stop],
            self.offsets[first : stop + 1] - self.offsets[first],
            *sliced(steps, self.net, self.stake, self.rounds, self.by),
        )

    @staticmethod
    def concat(blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        names = [name for name in vars(blocks[0]) if name != "offsets"]
        columns = {name: concatenated([getattr(block, name) for block in blocks]) for name in names}
        lengths = np.concatenate([block.lengths for block in blocks])
        return Block(offsets=offsets_of(lengths), **columns)


def twins_of(first: Block, second: Block) -> tuple[Integers, Integers]:
    """Where each block has the units that both have, in the order of their keys."""
    left, right = np.argsort(first.keys), np.argsort(second.keys)
    wanted, present = first.keys[left], second.keys[right]
    places = np.searchsorted(present, wanted)
    found = np.flatnonzero(places < len(present))
    found = found[present[places[found]] == wanted[found]]
    return left[found], right[places[found]]
