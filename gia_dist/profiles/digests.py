"""Hashes that show which units of two runs differ, and which units of one run replay another."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gia_dist.arrays import Floats, Integers, join_parts
from gia_dist.hashing import GOLDEN, mix
from gia_dist.jit import read_only
from gia_dist.profiles import kernels
from gia_dist.profiles.coding import CodedBlock
from gia_dist.profiles.kernels import Hashes
from gia_dist.runs.block import Block

BUCKETS = 2**16
# So many runs of equal outcomes hold 63 bits or more, in any game of independent spins.
SEQUENCE_RUNS = 40
MOST_SEQUENCES = 250_000
# One sequence in so many is kept. A unit's first always is, and stays when others must go.
_THINNING_BITS = 5
_FIRST_BITS = 12


@dataclass(frozen=True)
class Digests:
    """Sums over the units in each bucket. A unit's bucket follows from its key."""

    results: Hashes  # Of a hash of the unit's key and its net results, in order.
    steps: Integers
    units: Integers
    stakes: int  # The sum, over all units, of a hash of its results and its stakes.
    nameless: int  # The same for its results alone, without its key: ids may be random.

    @classmethod
    def of(cls, coded: CodedBlock) -> "Digests":
        block = coded.block
        buckets, results = bucket_of(block), np.zeros(BUCKETS, np.uint64)
        own = digest_each(block, *coded.amounts)
        np.add.at(results, buckets, mix(own ^ block.keys))
        steps = np.bincount(buckets, block.lengths, BUCKETS).astype(np.int64)
        codes, levels = coded.stakes
        tokens = _tokens(levels)
        sums = (
            tokens * block.lengths.astype(np.uint64)
            if codes is None
            else np.add.reduceat(tokens.take(codes), block.offsets[:-1])
        )
        stakes = 0 if block.stake is None else mix(sums ^ own).sum()
        units = np.bincount(buckets, minlength=BUCKETS)
        return cls(results, steps, units, int(stakes), int(own.sum()))

    @classmethod
    def merge(cls, parts: Sequence["Digests"]) -> "Digests":
        return cls(
            results=np.sum([part.results for part in parts], axis=0),
            steps=np.sum([part.steps for part in parts], axis=0),
            units=np.sum([part.units for part in parts], axis=0),
            stakes=sum(part.stakes for part in parts) % 2**64,
            nameless=sum(part.nameless for part in parts) % 2**64,
        )

    @property
    def text(self) -> str:
        """Equal for the same spins, whatever their file's format or the order of its rows."""
        data = self.results.astype("<u8").tobytes() + self.stakes.to_bytes(8, "little")
        return hashlib.sha256(data).hexdigest()[:32]


def bucket_of(block: Block) -> Integers:
    return (block.keys >> np.uint64(48)).astype(np.int64)


def _tokens(values: Floats) -> Hashes:
    return mix(values.view(np.uint64) + GOLDEN) | np.uint64(1)


def digest_each(block: Block, codes: kernels.WideCodes, values: Floats) -> Hashes:
    """A hash of each unit's values, in order."""
    digests = np.empty(len(block), np.uint64)
    kernels.digest_units(read_only(block.offsets), codes, _tokens(values), digests)
    return digests


@dataclass(frozen=True)
class SequenceHashes:
    """Hashes of sequences of outcomes too long to recur by chance. Copies match at any offset."""

    hashes: Hashes
    ranks: Hashes  # All that have a rank up to `cutoff` are here.
    keys: Hashes  # Of the unit that each lies in,
    ids: pa.Array  # and its session.
    cutoff: int

    @classmethod
    def of(cls, coded: CodedBlock) -> "SequenceHashes":
        block, prizes = coded.block, coded.prizes
        room = len(block.net) // 8 + 64
        hashes, units = np.empty(room, np.uint64), np.empty(room, np.int64)
        found = kernels.hash_sequences(
            coded.offsets,
            prizes.expand(len(block.net)),
            _tokens(prizes.keys),
            SEQUENCE_RUNS,
            np.uint64(pow(int(GOLDEN), SEQUENCE_RUNS, 2**64)),
            np.uint64(2 ** (64 - _THINNING_BITS)),
            hashes,
            units,
        )
        hashes, is_first = hashes[:found].copy(), units[:found] < 0
        units = np.where(is_first, ~units[:found], units[:found])
        ranks = np.where(is_first, hashes >> np.uint64(_FIRST_BITS), hashes)
        return cls(hashes, ranks, block.keys[units], block.ids.take(units), 2**64 - 1)

    @classmethod
    def merge(cls, parts: Sequence["SequenceHashes"]) -> "SequenceHashes":
        names = ("hashes", "ranks", "keys", "ids")
        columns = {name: join_parts([getattr(part, name) for part in parts]) for name in names}
        cutoff, ranks = min(part.cutoff for part in parts), columns["ranks"]
        if len(ranks) > MOST_SEQUENCES:
            cutoff = min(
                cutoff, max(int(np.partition(ranks, MOST_SEQUENCES)[MOST_SEQUENCES]) - 1, 0)
            )
        return cls(**columns, cutoff=cutoff).up_to(cutoff)

    def up_to(self, cutoff: int) -> "SequenceHashes":
        kept = np.flatnonzero(self.ranks <= np.uint64(cutoff))
        columns = self.hashes[kept], self.ranks[kept], self.keys[kept], self.ids.take(kept)
        return SequenceHashes(*columns, cutoff)
