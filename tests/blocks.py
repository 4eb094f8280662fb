"""Blocks made straight from arrays."""

import numpy as np
import pyarrow as pa

from gia_dist.hashing import mix
from gia_dist.runs.block import Block


def block_of(net, lengths, stake=None, first_id=0):
    ids = np.arange(first_id, first_id + len(lengths))
    return Block(
        ids=pa.array(ids).cast(pa.string()),
        keys=mix(ids.astype(np.uint64)),
        starts=np.zeros(len(lengths), dtype=np.int64),
        offsets=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
        net=np.asarray(net, dtype=np.float64),
        stake=None if stake is None else np.asarray(stake, dtype=np.float64),
    )
