"""Bringing together the twins of two runs: the units that have one key."""

from collections.abc import Sequence
from functools import partial

import dask
import numpy as np
from dask.delayed import Delayed

from gia_dist.engine import Engine
from gia_dist.runs.block import Block, twins_of
from gia_dist.runs.partition.arranging import MOST_COMPARED
from gia_dist.runs.partition.exchange import Split, exchanged
from gia_dist.runs.run import Run
from gia_dist.runs.schema.ids import Codes

# Runs in one order meet in about two pairs a block, and in two more at their seams.
PAIRS_A_BLOCK = 3


def paired_blocks(engine: Engine, a: Run, b: Run) -> list[Delayed]:
    """Graphs of (Block, Block), with the same units in the same order.

    Each unit that both runs have is in one pair. Twins may differ in length, and a pair may be
    empty; there is always at least one.
    """
    if len(a.blocks) == len(b.blocks) == 1:
        return [dask.delayed(_twins)(a.blocks[0], b.blocks[0])]
    if a.units + b.units <= MOST_COMPARED:
        keys = [dask.delayed(_keys)(block) for block in (*a.blocks, *b.blocks)]
        [meetings] = engine.gather(engine.start([dask.delayed(_meetings)(len(a.blocks), *keys)]))
        if len(meetings) <= PAIRS_A_BLOCK * len(keys):
            return [dask.delayed(_twins)(a.blocks[i], b.blocks[j]) for i, j in meetings or [(0, 0)]]
    count = max(len(a.blocks), len(b.blocks))
    bounds = [2**64 * index // count for index in range(1, count)]
    sides = [exchanged(partial(_each, run.blocks), bounds, _split, _merged) for run in (a, b)]
    return [
        dask.delayed(_twins)(dask.delayed(_merged)(*left), dask.delayed(_merged)(*right))
        for left, right in zip(*sides, strict=True)
    ]


def _keys(block: Block) -> Codes:
    return block.keys


def _meetings(first_of_b: int, *keys: Codes) -> list[tuple[int, int]]:
    """The pairs of blocks that share a unit."""
    blocks = np.repeat(np.arange(len(keys), dtype=np.int32), [len(own) for own in keys])
    joined = np.concatenate(keys)
    order = np.argsort(joined)
    joined, blocks = joined[order], blocks[order]
    twins = np.flatnonzero(joined[1:] == joined[:-1])
    left, right = np.sort([blocks[twins], blocks[twins + 1]], axis=0).astype(np.int64)
    pairs = np.unique(left * len(keys) + right - first_of_b)
    return [divmod(pair, len(keys)) for pair in pairs.tolist()]


def _twins(a: Block, b: Block) -> tuple[Block, Block]:
    in_a, in_b = twins_of(a, b)
    order = np.argsort(in_a)
    return a.select(in_a[order]), b.select(in_b[order])


def _each(blocks: list[Delayed], split: Split) -> list[Delayed]:
    return [dask.delayed(split)(block) for block in blocks]


def _split(bounds: Sequence[int], block: Block) -> list[Block]:
    ranges = np.searchsorted(np.array(bounds, np.uint64), block.keys, "right")
    return [block.take(np.flatnonzero(ranges == index)) for index in range(len(bounds) + 1)]


def _merged(*blocks: Block) -> Block:
    return Block.concat(blocks)
