"""Rows as they were read, in fragments: what one piece holds of each session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gia_dist.arrays import (
    Floats,
    Integers,
    join_parts,
    offsets_of,
    slice_rows,
    steps_of,
    take_rows,
)
from gia_dist.lazy import cached
from gia_dist.runs.faults import RowError, RowFault
from gia_dist.runs.logged import LoggedColumns
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.ordering import OrderCounts

_BY_ROW = ("amount", "stake", "order", "by", "draws", "logged", "origin")


@dataclass(frozen=True)
class Rows:
    ids: pa.Array  # Of each fragment, as in `Block`.
    codes: Codes  # Of each fragment.
    offsets: Integers  # Fragment i has the rows offsets[i]:offsets[i + 1].
    # The net result in stakes, where the row has a stake above 0; else the file's own figure.
    amount: Floats
    stake: Floats | None = None
    order: Integers | None = None
    by: pa.DictionaryArray | None = None
    draws: Integers | None = None  # The round that a row belongs to, where `order` is not that.
    logged: LoggedColumns | None = None
    origin: Integers | None = None  # Each row's number as read. None until rows are moved.
    is_numbered: bool = False  # The order is of round numbers, which must not repeat.
    has_free: bool = False  # Some row may have no stake.
    has_several_bets: bool = False  # Its round numbers may repeat.

    def __len__(self) -> int:
        return len(self.amount)

    def __sizeof__(self) -> int:
        return sum(getattr(part, "nbytes", 0) for part in vars(self).values())

    @property
    def origins(self) -> Integers:
        return np.arange(len(self)) if self.origin is None else self.origin

    @cached
    def is_free(self) -> NDArray[np.bool_] | None:
        """Which rows have no stake, if any."""
        return self.stake == 0 if self.stake is not None and self.has_free else None

    @cached
    def order_counts(self) -> OrderCounts:
        return OrderCounts.of(self.order, self.offsets)

    def sort(self) -> "Rows":
        """One fragment a session, in order. Rows of equal order stay as they were."""
        is_grouped = _are_distinct(self.codes)
        if is_grouped and not (self.order_counts.falls or self.order_counts.ties):
            return self
        rows, rank = self, self._rank()
        if not is_grouped or self._count_rank(rank).falls:
            rows = self._sort_rows(rank)
        if rows.is_numbered and rows.order_counts.ties and not rows.has_several_bets:
            rows._require_distinct_rounds()
        return rows

    def by_code(self) -> "Rows":
        if (self.codes[1:] > self.codes[:-1]).all():
            return self
        fragments = np.argsort(self.codes)
        offsets, rows = steps_of(self.offsets, fragments)
        return self._with(fragments, offsets, rows)

    def between(self, start: int, stop: int) -> "Rows":
        """A copy of these rows, which does not keep the others in memory."""
        first = np.searchsorted(self.offsets, start, "right") - 1
        fragments = np.arange(first, np.searchsorted(self.offsets, stop) if stop > start else first)
        offsets = np.append(np.maximum(self.offsets[fragments], start), stop) - start
        return self._with(fragments, offsets, np.arange(start, stop))

    def head(self, count: int) -> "Rows":
        """A view of the first so many rows."""
        if count >= len(self):
            return self
        kept = int(np.searchsorted(self.offsets, count))
        columns = dict(zip(_BY_ROW, slice_rows(slice(count), *self._columns()), strict=True))
        offsets = np.append(self.offsets[:kept], count)
        return replace(
            self, ids=self.ids[:kept], codes=self.codes[:kept], offsets=offsets, **columns
        )

    def fragment_of(self, rows: Any) -> Any:
        return np.searchsorted(self.offsets, rows, "right") - 1

    def session(self, fragment: int) -> str | None:
        return self.ids[fragment].cast(pa.string()).as_py()

    def clash(self, problem: str, first: int, second: int) -> RowError:
        """The fault of two rows of one session."""
        origins = tuple(sorted(self.origins[[first, second]].tolist()))
        return RowError(RowFault(problem, origins, session=self.session(self.fragment_of(first))))

    @staticmethod
    def concat(parts: Sequence["Rows"]) -> "Rows":
        columns = {
            name: join_parts([getattr(part, name) for part in parts])
            for name in ("ids", "codes", *_BY_ROW)
        }
        lengths = np.concatenate([np.diff(part.offsets) for part in parts])
        has_free = any(part.has_free for part in parts)
        return replace(parts[0], offsets=offsets_of(lengths), has_free=has_free, **columns)

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        """Consecutive pieces as one, in which a session that runs on has one fragment."""
        if len(parts) == 1:
            return parts[0]
        rows = Rows.concat([replace(part, origin=None) for part in parts])
        firsts = np.flatnonzero(np.append(True, rows.codes[1:] != rows.codes[:-1]))
        offsets = np.append(rows.offsets[firsts], len(rows))
        return replace(rows, ids=rows.ids.take(firsts), codes=rows.codes[firsts], offsets=offsets)

    def _columns(self) -> list[Any]:
        return [getattr(self, name) for name in _BY_ROW]

    def _with(self, fragments: Integers, offsets: Integers, rows: Integers) -> "Rows":
        ids, codes = take_rows(fragments, self.ids, self.codes)
        columns = dict(zip(_BY_ROW, take_rows(rows, *self._columns()), strict=True))
        columns["origin"] = rows if self.origin is None else columns["origin"]
        return replace(self, ids=ids, codes=codes, offsets=offsets, **columns)

    def _rank(self) -> Integers | None:
        if self.order is None or not self.is_numbered or (free := self.is_free) is None:
            return self.order
        # Free games may carry the number of the spin that won them, and come after it.
        return 2 * self.order + free

    def _count_rank(self, rank: Integers | None) -> OrderCounts:
        return self.order_counts if rank is self.order else OrderCounts.of(rank, self.offsets)

    def _sort_rows(self, rank: Integers | None) -> "Rows":
        encoded = pc.dictionary_encode(pa.array(self.codes))
        places = np.argsort(np.argsort(encoded.dictionary.to_numpy()))
        of_fragment = places[encoded.indices.to_numpy()]
        fragments = np.empty(len(places), np.int64)
        fragments[of_fragment] = np.arange(len(of_fragment))
        session = np.repeat(of_fragment, np.diff(self.offsets))
        rows = _stable_order(session) if rank is None else _stable_order_by_both(session, rank)
        return self._with(fragments, offsets_of(np.bincount(session)), rows)

    def _require_distinct_rounds(self) -> None:
        assert self.order is not None
        repeats = self.order[1:] == self.order[:-1]
        repeats[self.offsets[1:-1] - 1] = False
        if (free := self.is_free) is not None:
            repeats &= ~free[1:]
        if self.by is not None:
            # Rows of one round that are of other kinds are its several bets.
            values = self.by.dictionary_decode()
            repeats &= pc.equal(values[1:], values[:-1]).to_numpy(zero_copy_only=False)
        if repeats.any():
            row = int(repeats.argmax())
            raise self.clash(repeated_round(int(self.order[row])), row, row + 1)


def repeated_round(number: int) -> str:
    return f"has round {number} twice"


def _are_distinct(codes: Codes) -> bool:
    if (codes[1:] > codes[:-1]).all():
        return True
    # Shuffled rows repeat an id early, which saves sorting them all to find out.
    return all(np.diff(np.sort(part)).all() for part in (codes[:10_000], codes))


def _bits(values: Integers) -> int:
    return (int(values.max()) - int(values.min())).bit_length()


def _stable_order(keys: Integers) -> Integers:
    index_bits = len(keys).bit_length()
    if _bits(keys) + index_bits > 63:
        return np.argsort(keys, kind="stable")
    # NumPy's plain sort is vectorised, and ten times as fast as its stable argsort.
    packed = (keys - keys.min()) << index_bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << index_bits) - 1
    return packed


def _stable_order_by_both(major: Integers, minor: Integers) -> Integers:
    minor_bits = _bits(minor)
    if _bits(major) + minor_bits + len(major).bit_length() <= 63:
        return _stable_order((major << minor_bits) | (minor - minor.min()))
    by_minor = _stable_order(minor)
    return by_minor[_stable_order(major[by_minor])]
