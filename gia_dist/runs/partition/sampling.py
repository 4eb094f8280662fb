"""A seeded sample of a run's units, gathered on one worker."""

from dataclasses import replace

import dask
import numpy as np
from dask.delayed import Delayed

from gia_dist.engine.tasks import merged
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run


def sampled(run: Run, spins: int, seed: int) -> Delayed:
    """Whole units, up to about so many spins, in the order of `Block.hashes`, less `rounds`."""
    share = spins / run.spins
    if len(run.blocks) == 1:
        return dask.delayed(_ordered_sample)(run.blocks[0], share, seed)
    parts = [dask.delayed(_sample)(block, share, seed) for block in run.blocks]
    return dask.delayed(_ordered_sample)(merged(parts, Block.concat), 1, seed)


def _sample(block: Block, share: float, seed: int) -> Block:
    return replace(block, rounds=None).sample(share, seed)


def _ordered_sample(block: Block, share: float, seed: int) -> Block:
    block = _sample(block, share, seed)
    return block.take(np.argsort(block.hashes(seed)))
