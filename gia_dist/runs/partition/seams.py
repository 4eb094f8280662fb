"""Blocks of whole units. The few units that straddle parts are joined in blocks of their own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import dask
import numpy as np
from dask.delayed import Delayed

from gia_dist.engine.tasks import merged
from gia_dist.runs.block import Block
from gia_dist.runs.partition.parts import Part, bundled, on_rows
from gia_dist.runs.partition.sessions import Sessions
from gia_dist.runs.partition.steps import SessionLink
from gia_dist.runs.partition.stretches import Cutting, cut, unit_keys
from gia_dist.runs.partition.survey import Survey
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.layouts import Scale
from gia_dist.runs.schema.rows import Rows

# Each block costs the jobs a fixed time, so a seam serves several parts; but not so many that
# Dask holds much in memory for it.
PARTS_A_SEAM = 8

Unit = tuple[int, int]  # A session's code, and the number of a stretch.


def blocks_of(
    parts: list[Part], sessions: Sessions, scale: Scale, cutting: Cutting, block_rows: int
) -> tuple[list[Delayed], int]:
    """The run's blocks, and how many units they hold."""
    bundles = bundled(parts, block_rows / 2)
    bundle_of = [index for index, bundle in enumerate(bundles) for _ in bundle]
    links: list[dict[int, SessionLink]] = [{} for _ in parts]
    units = [sum(_inner_units(part.survey, cutting) for part in bundle) for bundle in bundles]
    homes: dict[Unit, list[int]] = defaultdict(list)  # A bundle for each part that has the unit.
    for fragment in (fragment for chain in sessions.chains for fragment in chain):
        links[fragment.part][fragment.edge.fragment] = fragment.link
        numbers = cutting.numbers(fragment)
        units[bundle_of[fragment.part]] += len(numbers)
        for number in {*numbers[:1], *numbers[-1:]}:
            homes[fragment.edge.code, number].append(bundle_of[fragment.part])
    rest = iter(links)
    cutters = [partial(_cut, scale, cutting, list(islice(rest, len(own)))) for own in bundles]
    cuts = on_rows(bundles, cutters)
    straddling = {unit: shared for unit, shared in homes.items() if len(shared) > 1}
    count = sum(units) - sum(len(shared) - 1 for shared in straddling.values())
    rows = [sum(part.rows for part in bundle) for bundle in bundles]
    return _coalesced(_sewn(cuts, rows, units, straddling), block_rows), count


def _inner_units(survey: Survey, cutting: Cutting) -> int:
    return int(cutting.units_in(survey.inner_lengths) @ survey.inner_counts)


def _cut(scale: Scale, cutting: Cutting, links: list[dict[int, SessionLink]], *rows: Rows) -> Block:
    return Block.concat(list(map(partial(cut, scale, cutting), links, rows)))


def _sewn(
    cuts: list[Delayed], rows: list[int], units: list[int], straddling: dict[Unit, list[int]]
) -> Iterator[tuple[Delayed, int]]:
    """Each block, and roughly how many rows it has."""
    loose: list[list[Unit]] = [[] for _ in cuts]
    seams: dict[int, list[Unit]] = defaultdict(list)
    for unit, shared in straddling.items():
        seams[min(shared) // PARTS_A_SEAM].append(unit)
        for part in shared:
            loose[part].append(unit)
    ends = {
        i: dask.delayed(partial(_only, _keys(own)))(cuts[i]) for i, own in enumerate(loose) if own
    }
    for first in range(0, len(cuts), PARTS_A_SEAM):
        seam_rows = 0
        for part in range(len(cuts))[first : first + PARTS_A_SEAM]:
            if not loose[part] and units[part]:
                yield cuts[part], rows[part]
            elif units[part] > len(loose[part]):
                yield dask.delayed(partial(_without, _keys(loose[part])))(cuts[part]), rows[part]
            else:
                seam_rows += rows[part]
        if seam := seams.get(first // PARTS_A_SEAM):
            sources = sorted({source for unit in seam for source in straddling[unit]})
            yield dask.delayed(partial(_joined, _keys(seam)))(*map(ends.get, sources)), seam_rows


def _coalesced(blocks: Iterable[tuple[Delayed, int]], block_rows: int) -> list[Delayed]:
    """Many small files make few blocks. Large blocks are left alone, as joining copies them."""
    groups: list[list[Delayed]] = []
    room = 0.0
    for block, rows in blocks:
        if rows >= room:
            groups.append([])
            room = block_rows / 2
        groups[-1].append(block)
        room -= rows
    return [merged(group, Block.concat) for group in groups]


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
