"""The tasks of a scan: reducing loaded pieces, and merging neighbours' results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from gia_dist.runs.block import Block
from gia_dist.runs.formats.piece import batch_sizes
from gia_dist.runs.partition.bundles import LoadedPiece
from gia_dist.runs.partition.steps import Carry, make_steps
from gia_dist.runs.partition.stretches import Cutting, cut, join_units
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.layouts import Layout

# A block costs a fixed time too, so smaller ones are joined.
SMALLEST_BLOCK, LOOSE_BYTES = 500_000, 32_000_000
# Past the first, rising ids are kept as a range. Past the second, the run is shuffled.
MOST_RISING, MOST_COMPARED = 2_000_000, 32_000_000


class Reduction(Protocol):
    """A statistic of a run: what one block gives, and how parts combine."""

    def chunk(self, block: Block) -> Any: ...

    def combine(self, parts: Sequence[Any]) -> Any: ...

    def expecting(self, steps: float, longest: int) -> Self:
        """The same, for a run of at least so many steps, in units of up to `longest`."""


class InterleavedError(Exception):
    """A session's rows do not lie together and in order, so the run must be shuffled."""


@dataclass(frozen=True)
class SeenSessions:
    codes: Codes
    ranges: list[tuple[int, int]] = field(default_factory=list)

    @classmethod
    def merge(cls, parts: Sequence["SeenSessions"]) -> "SeenSessions":
        """It raises where a session may have begun twice."""
        codes = np.concatenate([part.codes for part in parts])
        ranges = sorted(own for part in parts for own in part.ranges)
        is_rising = bool((codes[1:] > codes[:-1]).all())
        rising = codes if is_rising else np.sort(codes)
        ends = np.array(ranges, np.uint64).reshape(-1, 2)
        within = np.searchsorted(rising, ends[:, 1], "right") > np.searchsorted(rising, ends[:, 0])
        repeats = not is_rising and (rising[1:] == rising[:-1]).any()
        if (
            repeats
            or within.any()
            or (ends[1:, 0] <= ends[:-1, 1]).any()
            or len(codes) > MOST_COMPARED
        ):
            raise InterleavedError
        if is_rising and len(codes) > MOST_RISING and not (ranges and codes[0] < ranges[-1][1]):
            return cls(codes[:0].copy(), [*ranges, (int(codes[0]), int(codes[-1]))])
        return cls(codes, ranges)


@dataclass(frozen=True)
class PartialResult:
    """Of consecutive pieces."""

    result: Any  # None where no unit has been reduced yet.
    loose: list[Block]  # The units that are not in it, in order. The outermost may be incomplete.
    counts: Counter[str]
    seen: SeenSessions

    def __sizeof__(self) -> int:
        held = self.result.__sizeof__() + self.seen.codes.nbytes
        return held + sum(block.nbytes for block in self.loose)


def reduce_pieces(
    reduction: Reduction,
    layout: Layout,
    cutting: Cutting,
    carries: dict[int, Carry],
    loaded: list[LoadedPiece],
) -> PartialResult:
    """`carries` are by the pieces' places in the list."""
    whole, loose, begun, counts = [], [], [], Counter[str]()
    for slot, carry in carries.items():
        rows = loaded[slot].rows
        assert rows is not None
        steps = make_steps(rows, layout, carry)
        block = cut(rows, steps, cutting, carry)
        counts.update(steps.counts, sessions=int(np.count_nonzero(block.starts == 0)))
        begun.append(SeenSessions(rows.codes[int(carry.continues) :]))
        first = min(int(carry.continues), len(block))
        stop = max(len(block) - carry.is_continued, first)
        loose += [
            block.take(units)
            for units in (np.arange(first), np.arange(stop, len(block)))
            if len(units)
        ]
        whole += [block.between(first, stop)] if stop > first else []
    sizes = [len(block.net) for block in whole]
    batches = [
        whole[own.start : own.stop]
        for own in batch_sizes(sizes, layout.fit_rows(SMALLEST_BLOCK))
        if own
    ]
    counts["units"] += sum(map(len, whole))
    results = [reduction.chunk(Block.concat(batch)) for batch in batches]
    result = reduction.combine(results) if results else None
    return PartialResult(result, loose, counts, SeenSessions.merge(begun))


def merge_results(reduction: Reduction, is_last: bool, *parts: PartialResult) -> PartialResult:
    """`is_last` says that the parts are the whole run, so that every unit is complete."""
    seen = SeenSessions.merge([part.seen for part in parts])
    results = [part.result for part in parts if part.result is not None]
    loose, counts = [block for part in parts for block in part.loose], Counter[str]()
    for part in parts:
        counts.update(part.counts)
    if loose:
        block = join_units(loose)
        loose = [block]
        is_large = len(block.net) > SMALLEST_BLOCK or block.nbytes > LOOSE_BYTES
        if is_last or (is_large and len(block) > 2):
            outer = np.array([] if is_last else [0, len(block) - 1], np.int64)
            loose = [block.take(outer)] if len(outer) else []
            complete = block if is_last else block.between(1, len(block) - 1)
            counts["units"] += len(complete)
            results.append(reduction.chunk(complete))
    return PartialResult(reduction.combine(results) if results else None, loose, counts, seen)
