"""An all-to-all exchange whose number of tasks grows as n log n."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import ceil, log
from operator import getitem
from typing import Any

import dask
from dask.delayed import Delayed

WIDTH = 32

Split = Callable[[Any], list[Any]]


def exchange(
    first: Callable[[Split], list[Delayed]],
    bounds: Sequence[Any],
    split: Callable[[Sequence[Any], Any], list[Any]],
    merge: Callable[..., Any],
) -> list[list[Delayed]]:
    """For each range between the bounds, the shares that make it up, in the inputs' order.

    `split(bounds, value)` cuts a value at some of the bounds, and `merge(*shares)` joins shares.
    `first(function)` applies the first split to every input, within the task that reads it.
    """
    ranges = len(bounds) + 1
    stages = max(1, ceil(log(ranges, WIDTH) - 1e-9))
    width = min(ranges, ceil(ranges ** (1 / stages)))
    cuts = [ranges * index // width for index in range(width + 1)]
    splits = first(partial(split, [bounds[cut - 1] for cut in cuts[1:-1]]))
    outputs = []
    for index, (start, stop) in enumerate(pairwise(cuts)):
        shares = [dask.delayed(getitem)(pieces, index) for pieces in splits]
        if stop - start == 1:
            outputs.append(shares)
            continue
        groups = [shares[i : i + width] for i in range(0, len(shares), width)]
        merge_and = partial(_merge_then, merge, groups)
        outputs += exchange(merge_and, bounds[start : stop - 1], split, merge)
    return outputs


def _merge_then(
    merge: Callable[..., Any], groups: list[list[Delayed]], split: Split
) -> list[Delayed]:
    return [dask.delayed(partial(_merge_and_split, merge, split))(*group) for group in groups]


def _merge_and_split(merge: Callable[..., Any], split: Split, *shares: Any) -> list[Any]:
    return split(merge(*shares))
