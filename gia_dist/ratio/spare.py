"""Scoring the series that no model trains on, block by block, with dask-ml."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask_ml.wrappers import ParallelPostFit

if TYPE_CHECKING:
    from distributed import Future


def predictions(scorer: "Future", blocks: Sequence[tuple[range, Delayed]]) -> Delayed:
    """The scores of the blocks' rows, end to end."""
    if not blocks:
        return dask.delayed(np.empty, pure=False)(0)
    inputs = da.concatenate(
        [da.from_delayed(block, (len(rows), np.nan), np.float32) for rows, block in blocks],
        allow_unknown_chunksizes=True,
    )
    # Given a Delayed for its estimator, the wrapper never brings the model to the client.
    wrapper = ParallelPostFit(dask.delayed(_same, pure=False)(scorer), predict_meta=np.empty(0))
    scores = wrapper.predict(inputs).to_delayed(optimize_graph=False)
    return dask.delayed(np.concatenate, pure=False)(list(scores))


def _same(scorer: object) -> object:
    return scorer
