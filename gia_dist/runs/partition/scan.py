"""One pass over a run: each piece is loaded, cut into units and reduced, and then dropped.

The client follows the session at each boundary, from the pieces' reports alone.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import no_rows_error, quote
from gia_dist.runs.partition.boundaries import BoundarySession, PieceStatistics
from gia_dist.runs.partition.bundles import Bundle, LoadedPiece, PieceReport, load_bundles
from gia_dist.runs.partition.reducing import (
    MOST_COMPARED,
    InterleavedError,
    PartialResult,
    Reduction,
    SeenSessions,
    merge_results,
    reduce_pieces,
)
from gia_dist.runs.partition.shuffle import shuffle
from gia_dist.runs.partition.steps import Carry
from gia_dist.runs.partition.stretches import HEAD_ROWS, LONGEST_SESSION, Cutting, choose_cutting
from gia_dist.runs.plans import ReadPlan
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows

MERGE_WIDTH = 8
# A text file's rows are an estimate, and some rows are no steps.
SURE_SHARE = 0.6


@dataclass(frozen=True)
class Pace:
    task_rows: int  # About how many one task loads.
    ahead: int  # Tasks that load before their rows are wanted.
    room: int  # The bytes that a shuffle may keep, rather than read its rows twice.
    on_progress: Callable[[int], None] = lambda rows: None


@dataclass(frozen=True)
class ScannedRun:
    future: Any  # Of the `PartialResult` of the whole run.
    counts: Counter[str]
    cutting: Cutting


def scan(engine: Engine, plan: ReadPlan, reduction: Reduction, pace: Pace) -> ScannedRun:
    pace = replace(pace, task_rows=plan.layout.fit_rows(pace.task_rows))

    def load() -> Iterator[Bundle]:
        return _of_one_kind(plan, load_bundles(engine, plan, pace.task_rows, pace.ahead))

    bundles = load()
    head, is_whole = _take_head(bundles, plan.layout)
    if not any(bundle.rows for bundle in head):
        raise no_rows_error(plan.source)
    try:
        cutting = _choose(engine, plan, head, is_whole)
    except InterleavedError:
        bundles = chain(_drain(head), bundles)
    else:
        try:
            return _reduce(engine, plan, chain(_drain(head), bundles), cutting, reduction, pace)
        except InterleavedError:
            if plan.pipe:
                raise InputError(
                    f"In {plan.source}, a session comes back after others, or its rounds fall, or "
                    f"there are over {MOST_COMPARED:,} ids that do not rise. A pipe is read once: "
                    "write each session's rows together and in order, or save the run to a file."
                ) from None
        bundles = load()
    in_order, counts = shuffle(engine, plan, bundles, pace.task_rows, pace.room)
    head, is_whole = _take_head(in_order, plan.layout)
    cutting = _choose(engine, plan, head, is_whole, is_sorted=True)
    found = _reduce(engine, plan, chain(_drain(head), in_order), cutting, reduction, pace, True)
    found.counts.update(counts)
    return found


def _drain(bundles: list[Bundle]) -> Iterator[Bundle]:
    """A bundle's rows are dropped with the last reference to it."""
    while bundles:
        yield bundles.pop(0)


def _of_one_kind(plan: ReadPlan, bundles: Iterator[Bundle]) -> Iterator[Bundle]:
    kinds: set[str] = set()
    for bundle in bundles:
        kinds |= {str(bundle.reports[slot].kind) for slot in bundle.filled}
        if len(kinds) > 1:
            raise InputError(
                f"{plan.source} mixes {' and '.join(sorted(kinds))} in column "
                f"{quote(plan.layout.columns['round'])}. Write it in one way."
            )
        yield bundle


def _take_head(bundles: Iterator[Bundle], layout: Layout) -> tuple[list[Bundle], bool]:
    """Also whether that is the whole run."""
    head, rows = [], 0
    for bundle in bundles:
        head.append(bundle)
        if (rows := rows + bundle.rows) > layout.fit_rows(HEAD_ROWS):
            return head, False
    return head, True


def _choose(
    engine: Engine, plan: ReadPlan, head: list[Bundle], is_whole: bool, is_sorted: bool = False
) -> Cutting:
    follower = _Follower(plan.layout, is_sorted)
    continues = [carry.continues for bundle in head for carry in follower.follow(bundle).values()]
    slots = [list(bundle.filled) for bundle in head]
    task = partial(_inspect_head, plan.layout, is_whole, slots, continues)
    [cutting] = engine.gather([engine.submit(task, *(bundle.future for bundle in head))])
    if cutting is None:
        raise InterleavedError
    return cutting


def _inspect_head(
    layout: Layout,
    is_whole: bool,
    slots: list[list[int]],
    continues: list[bool],
    *loaded: list[LoadedPiece],
) -> Cutting | None:
    pieces = [
        rows
        for own, places in zip(loaded, slots, strict=True)
        for at in places
        if (rows := own[at].rows)
    ]
    try:
        SeenSessions.merge(
            [
                SeenSessions(rows.codes[int(own) :])
                for rows, own in zip(pieces, continues, strict=True)
            ]
        )
    except InterleavedError:
        return None
    wanted = layout.fit_rows(HEAD_ROWS) if "session" in layout.columns else 10_000
    before = np.cumsum([0, *map(len, pieces)])
    first = [
        replace(rows, logged=None).head(wanted - int(at))
        for rows, at in zip(pieces, before, strict=False)
        if at < wanted
    ]
    return choose_cutting(Rows.join(first), layout, is_whole)


class _Follower:
    """Gives each piece its `Carry`, which the pieces after it may yet amend."""

    def __init__(self, layout: Layout, is_sorted: bool) -> None:
        self._layout, self._is_sorted = layout, is_sorted
        self._last: tuple[PieceReport, BoundarySession, dict[int, Carry], int] | None = None
        self._steps = 0  # Of the last session so far.
        self.last_spin: tuple[dict[int, Carry], int] | None = None  # Where that has its last step.

    def follow(self, bundle: Bundle) -> dict[int, Carry]:
        carries: dict[int, Carry] = {}
        for slot, piece in bundle.filled.items():
            report = bundle.reports[slot]
            carries[slot] = carry = self._link(report, piece)
            if piece.sessions > 1:
                carry = Carry()
            steps = piece.last.steps + self._opens_with_step(piece.last, carry)
            self._steps = carry.steps_before + steps
            if steps or not carry.continues:
                self.last_spin = (carries, slot) if steps else None
            self._last = report, piece.last, carries, slot
        return carries

    def _link(self, report: PieceReport, piece: PieceStatistics) -> Carry:
        if self._last is None or self._last[1].code != piece.first.code:
            return Carry()
        before, session, carries, slot = self._last
        if not self._is_sorted and not self._carries_on(before, session, report, piece.first):
            raise InterleavedError
        carries[slot] = replace(carries[slot], is_continued=True)
        if self.last_spin and piece.first.lead_amount:
            carries, slot = self.last_spin
            carries[slot] = replace(
                carries[slot], late_wins=carries[slot].late_wins + piece.first.lead_amount
            )
        return Carry(True, self._steps, session.last, session.last_amount)

    def _carries_on(
        self, before: PieceReport, last: BoundarySession, after: PieceReport, first: BoundarySession
    ) -> bool:
        """If not, the shuffle either sorts the rows or finds the two that clash."""
        assert before.piece is not None and after.piece is not None
        layout, is_numbered = self._layout, after.kind == "round numbers"
        doubts_file = (
            before.piece.file_number != after.piece.file_number and not layout.settings.ids
        )
        if after.kind is None:
            return not (doubts_file and "session" in layout.columns)
        if last.last != first.first:
            return last.last < first.first
        return not is_numbered or not first.opens_staked or layout.has_several_bets

    def _opens_with_step(self, session: BoundarySession, carry: Carry) -> bool:
        if self._layout.scale.is_balance:
            return session.first == carry.last_order + 1
        return session.opens_staked and (carry.continues or self._layout.amount != "balance")


def _reduce(
    engine: Engine,
    plan: ReadPlan,
    bundles: Iterable[Bundle],
    cutting: Cutting,
    reduction: Reduction,
    pace: Pace,
    is_sorted: bool = False,
) -> ScannedRun:
    follower, counts = _Follower(plan.layout, is_sorted), Counter[str]()
    waiting: list[tuple[Bundle, dict[int, Carry]]] = []
    merger = _Merger(engine, reduction)
    rows = steps = longest = 0

    def reduce_waiting(keep: int) -> None:
        # A later piece may still add free games to the session's last spin.
        while len(waiting) > keep and not (
            keep and follower.last_spin and follower.last_spin[0] is waiting[0][1]
        ):
            bundle, carries = waiting.pop(0)
            expected = max(steps, SURE_SHARE * plan.sure_rows * steps / rows)
            own = reduction.expecting(
                expected,
                LONGEST_SESSION
                if cutting.clusters
                else min(longest, cutting.kept_whole or cutting.longest),
            )
            merger.add(
                engine.submit(
                    partial(reduce_pieces, own, plan.layout, cutting, carries), bundle.future
                )
            )

    for bundle in bundles:
        for report in bundle.reports.values():
            counts.update(report.counts)
        if bundle.rows:
            waiting.append((bundle, follower.follow(bundle)))
            rows += bundle.rows
            steps += sum(own.steps for own in bundle.filled.values())
            longest = max(longest, *(own.longest for own in bundle.filled.values()))
            reduce_waiting(keep=1)
            pace.on_progress(rows)
    reduce_waiting(keep=0)
    whole, more = merger.finish()
    counts.update(more)
    return ScannedRun(whole, counts, cutting)


class _Merger:
    """Merges a few results at a time, and each such merge into the total so far."""

    def __init__(self, engine: Engine, reduction: Reduction) -> None:
        self._engine, self._reduction = engine, reduction
        self._total: list[Any] = []
        self._recent: list[Any] = []
        self._unconfirmed: list[Any] = []

    def add(self, future: Any) -> None:
        self._recent.append(future)
        if len(self._recent) < MERGE_WIDTH:
            return
        # On many workers the merges run side by side, and only the total is a chain.
        parts = self._recent if self._engine.threads <= MERGE_WIDTH else [self._merge(self._recent)]
        self._total, self._recent = [self._merge(self._total + parts)], []
        # Waiting for an earlier merge shows a failure soon, and keeps results from piling up.
        self._unconfirmed.append(self._engine.submit(_counts_of, *self._total))
        if len(self._unconfirmed) > 1 + self._engine.threads // MERGE_WIDTH:
            self._engine.gather([self._unconfirmed.pop(0)])

    def finish(self) -> tuple[Any, Counter[str]]:
        whole = self._merge(self._total + self._recent, is_last=True)
        self._total = self._recent = []
        return whole, self._engine.gather([self._engine.submit(_counts_of, whole)])[0]

    def _merge(self, parts: list[Any], is_last: bool = False) -> Any:
        return self._engine.submit(partial(merge_results, self._reduction, is_last), *parts)


def _counts_of(part: PartialResult) -> Counter[str]:
    return part.counts
