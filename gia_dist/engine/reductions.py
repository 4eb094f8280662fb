"""Statistics of many blocks, each declared as what one block gives and how parts merge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
from dask.delayed import Delayed

from gia_dist.engine.tasks import merged


@dataclass(frozen=True)
class Reduction:
    part: Callable[[Any, Any], Any]  # Of a block and `shared`.
    merge: Callable[[list[Any]], Any]
    shared: Any  # A finished future, or a Delayed value. Blocks that waited for it would pile up.


def reduced(blocks: Sequence[Delayed], reductions: Sequence[Reduction]) -> list[Delayed]:
    """One task does all that a block is read for.

    Given a graph for each, Dask would finish the first while holding every block for the next.
    """
    of_block = dask.delayed(partial(_parts, [reduction.part for reduction in reductions]))
    parts = [of_block(block, *(each.shared for each in reductions)) for block in blocks]
    totals = merged(parts, partial(_totals, [reduction.merge for reduction in reductions]))
    return [totals[index] for index in range(len(reductions))]


def _parts(functions: list[Callable[[Any, Any], Any]], block: Any, *shared: Any) -> list[Any]:
    return [function(block, value) for function, value in zip(functions, shared, strict=True)]


def _totals(merges: list[Callable[[list[Any]], Any]], parts: list[list[Any]]) -> list[Any]:
    return [merge([part[index] for part in parts]) for index, merge in enumerate(merges)]
