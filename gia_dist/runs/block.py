"""The block: whole units of play, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers, join_parts, offsets_of, ranges, slice_rows, take_rows
from gia_dist.hashing import mix
from gia_dist.runs.logged import LoggedColumns

# The thesis layout has one step for so many spins.
THESIS_STEP_SPINS = 10

# The classifier's folds are made of these groups, so they do not depend on the blocks.
GROUPS = 1024

BY_UNIT = ("ids", "codes", "keys", "starts", "clusters")
BY_STEP = ("net", "stake", "rounds", "by", "logged")


@dataclass(frozen=True, kw_only=True)
class Block:
    """Units, each a session or a stretch of a long one, with their steps in order.

    A step is one spin, or ten in the thesis layout. No unit is empty, or in two blocks.
    """

    ids: pa.Array  # The session of each unit, as text or a number; null where the run has none.
    codes: NDArray[np.uint64]  # A number for that session: the id itself, if it is one.
    keys: NDArray[np.uint64]  # A hash of the code and the stretch's number.
    starts: Integers  # How many steps of the session came before the unit.
    offsets: Integers  # Unit i has the steps offsets[i]:offsets[i + 1].
    net: Floats  # Won less staked at each step, in stakes where they are known.
    stake: Floats | None = None  # In money. None where the run has no such column.
    rounds: Integers | None = None  # The run's own round numbers.
    by: pa.DictionaryArray | None = None  # The `--by` column, as text.
    logged: LoggedColumns | None = None
    # Equal for units that share draws, which are sampled and tested together. None: the keys.
    clusters: NDArray[np.uint64] | None = None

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
    def positions(self) -> Integers:
        """Of each step in its session, from 0."""
        return ranges(self.starts, self.lengths)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if part is not None)

    def __sizeof__(self) -> int:
        # Dask spills by this figure.
        return self.nbytes

    def hashes(self, seed: int) -> NDArray[np.uint64]:
        """A seeded random order of the units. High bits choose samples, and low bits groups."""
        keys = self.keys if self.clusters is None else self.clusters
        return mix(keys ^ mix(np.array([(seed + 1) % 2**64], dtype=np.uint64)))

    def groups(self, seed: int) -> Integers:
        return (self.hashes(seed) % np.uint64(GROUPS)).astype(np.int64)

    def take(self, units: NDArray[np.integer]) -> "Block":
        """A copy of these units."""
        lengths = self.offsets[units + 1] - self.offsets[units]
        return self._select(units, lengths, ranges(self.offsets[units], lengths))

    def take_steps(self, steps: Integers) -> "Block":
        """A copy of these steps, which rise. Units that have none of them are dropped."""
        lengths = np.diff(np.searchsorted(steps, self.offsets))
        return self._select(np.flatnonzero(lengths), lengths[lengths > 0], steps)

    def between(self, first: int, stop: int) -> "Block":
        """A view of these consecutive units."""
        steps = slice(self.offsets[first], self.offsets[stop])
        columns = slice_rows(slice(first, stop), *self._columns(BY_UNIT))
        columns += slice_rows(steps, *self._columns(BY_STEP))
        offsets = self.offsets[first : stop + 1] - self.offsets[first]
        return Block(offsets=offsets, **dict(zip(BY_UNIT + BY_STEP, columns, strict=True)))

    def by_session(self) -> "Block":
        """The same steps with a unit a session, of a block that is in order of session."""
        firsts = np.flatnonzero(np.append(True, self.codes[1:] != self.codes[:-1]))
        return replace(
            self,
            ids=self.ids.take(firsts),
            codes=self.codes[firsts],
            keys=mix(self.codes[firsts]),
            starts=self.starts[firsts],
            offsets=np.append(self.offsets[firsts], self.offsets[-1]),
            clusters=None,
        )

    @staticmethod
    def concat(blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        if len({block.clusters is None for block in blocks}) > 1:
            # A simulator's shards are each cut into units by themselves.
            blocks = [
                replace(own, clusters=own.keys) if own.clusters is None else own for own in blocks
            ]
        names = BY_UNIT + BY_STEP
        columns = {name: join_parts([getattr(block, name) for block in blocks]) for name in names}
        lengths = np.concatenate([block.lengths for block in blocks])
        return Block(offsets=offsets_of(lengths), **columns)

    def _columns(self, names: tuple[str, ...]) -> list:
        return [getattr(self, name) for name in names]

    def _select(self, units: NDArray[np.integer], lengths: Integers, steps: Integers) -> "Block":
        columns = take_rows(units, *self._columns(BY_UNIT)) + take_rows(
            steps, *self._columns(BY_STEP)
        )
        named = dict(zip(BY_UNIT + BY_STEP, columns, strict=True))
        return Block(offsets=offsets_of(lengths), **named)
