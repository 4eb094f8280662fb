"""Blocks of whole units. The few units that straddle parts are joined in blocks of their own."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import dask
import numpy as np
from dask.delayed import Delayed

from gia_dist.runs.block import Block
from gia_dist.runs.ids import Codes
from gia_dist.runs.loading import Options
from gia_dist.runs.parts import Part, on_rows
from gia_dist.runs.sessions import Sessions
from gia_dist.runs.steps import Link, Scale
from gia_dist.runs.stretches import Cutting, cut, unit_keys

# Each block costs the jobs a fixed time, so a seam serves several parts; but not so many that
# Dask holds much in memory for it.
PARTS_A_SEAM = 8

Unit = tuple[int, int]  # A session's code, and the number of a stretch.


def blocks_of(
    parts: list[Part], sessions: Sessions, scale: Scale, cutting: Cutting, options: Options
) -> tuple[list[Delayed], int]:
    """The run's blocks, and how many units they hold."""
    links: list[dict[int, Link]] = [{} for _ in parts]
    units = [int(cutting.units_in(s.inner_lengths) @ s.inner_counts) for s in sessions.surveys]
    homes: dict[Unit, list[int]] = defaultdict(list)
    for fragment in (fragment for chain in sessions.chains for fragment in chain):
        links[fragment.part][fragment.edge.fragment] = fragment.link
        numbers = cutting.numbers(fragment)
        units[fragment.part] += len(numbers)
        for number in {*numbers[:1], *numbers[-1:]}:
            homes[fragment.edge.code, number].append(fragment.part)
    cuts = on_rows(parts, [partial(cut, scale, cutting, own) for own in links], options)
    straddling = {unit: shared for unit, shared in homes.items() if len(shared) > 1}
    count = sum(units) - sum(len(shared) - 1 for shared in straddling.values())
    return _sewn(cuts, units, straddling), count


def _sewn(
    cuts: list[Delayed], units: list[int], straddling: dict[Unit, list[int]]
) -> list[Delayed]:
    loose: list[list[Unit]] = [[] for _ in cuts]
    seams: dict[int, list[Unit]] = defaultdict(list)
    for unit, shared in straddling.items():
        seams[min(shared) // PARTS_A_SEAM].append(unit)
        for part in shared:
            loose[part].append(unit)
    ends = [
        dask.delayed(partial(_only, _keys(own)))(block) if own else None
        for block, own in zip(cuts, loose, strict=True)
    ]
    blocks = []
    for part, (block, own) in enumerate(zip(cuts, loose, strict=True)):
        if units[part] > len(own):
            blocks.append(dask.delayed(partial(_without, _keys(own)))(block) if own else block)
        is_last = (part + 1) % PARTS_A_SEAM == 0 or part + 1 == len(cuts)
        if is_last and (seam := seams.get(part // PARTS_A_SEAM)):
            sources = sorted({source for unit in seam for source in straddling[unit]})
            blocks.append(dask.delayed(partial(_joined, _keys(seam)))(*(ends[i] for i in sources)))
    return blocks


def _keys(units: list[Unit]) -> Codes:
    codes, numbers = zip(*units, strict=True)
    return unit_keys(np.array(codes, np.uint64), np.array(numbers))


def _only(keys: Codes, block: Block) -> Block:
    return block.take(np.flatnonzero(np.isin(block.keys, keys)))


def _without(keys: Codes, block: Block) -> Block:
    return block.select(np.flatnonzero(~np.isin(block.keys, keys)))


def _joined(keys: Codes, *ends: Block) -> Block:
    block = _only(keys, Block.concat(ends))
    block = block.take(np.lexsort((block.starts, block.keys)))
    firsts = np.unique(block.keys, return_index=True)[1]
    return replace(
        block,
        ids=block.ids.take(firsts),
        keys=block.keys[firsts],
        starts=block.starts[firsts],
        offsets=np.append(block.offsets[firsts], block.offsets[-1]),
    )
