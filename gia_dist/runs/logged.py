"""Logged columns: whatever a run has beside the columns that have a role.

Every value is a key, which is a float: a number is itself, a flag is 0 or 1, and a text is a hash.
So the same spins have the same keys in any format, and the counts of any two parts can be added.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, join_parts, take_rows

BLANK = -(2.0**400)
FIRST_TEXT = 2.0**400  # The keys of texts lie from here to twice this.
FLAGS = {0.0: "false", 1.0: "true"}
MOST_LABELS = 2048
MOST_PLACES = 64  # Of a list.
FEW_KEYS = 4096

# A column's name, and a place in its list, from 0. A plain column has only place 0.
Slot = tuple[str, int]
# It holds a hash of each row's round, which shows the values that several sessions share.
ROUND: Slot = ("", 0)


def is_number(keys: Floats) -> NDArray[np.bool_]:
    return np.abs(keys) < FIRST_TEXT


def code_type(keys: int) -> np.dtype:
    return np.min_scalar_type(max(keys - 1, 0))


def merge_labels(parts: Iterable[Mapping[float, str]]) -> dict[float, str]:
    """Those of the lowest keys, so that the result does not depend on the parts."""
    labels = {key: text for part in parts for key, text in part.items()}
    return {key: labels[key] for key in sorted(labels)[:MOST_LABELS]}


@dataclass(frozen=True)
class Column:
    """Row i has `keys[codes[i]]`. Keys may repeat, or go unused."""

    codes: np.ndarray
    keys: Floats
    labels: Mapping[float, str] = field(default_factory=dict)  # The texts, and a flag's two words.

    @classmethod
    def blank(cls, rows: int) -> "Column":
        return cls(np.zeros(rows, np.uint8), np.array([BLANK]))

    @classmethod
    def concat(cls, parts: Sequence["Column"]) -> "Column":
        keys = parts[0].keys
        if not all(np.array_equal(part.keys, keys) for part in parts[1:]):
            keys = np.unique(np.concatenate([part.keys for part in parts]))
            parts = [part._on(keys) for part in parts]
        labels = merge_labels(part.labels for part in parts)
        return cls(join_parts([part.codes for part in parts]), keys, labels)

    def take(self, rows: NDArray[np.integer]) -> "Column":
        taken = replace(self, codes=take_rows(rows, self.codes)[0])
        return taken.compact() if len(self.keys) > max(len(rows) // 8, FEW_KEYS) else taken

    def compact(self) -> "Column":
        """With just the keys that occur, distinct and rising."""
        is_used = np.zeros(len(self.keys), bool)
        is_used[self.codes] = True
        return self._on(np.unique(self.keys[is_used]))

    def _on(self, keys: Floats) -> "Column":
        codes = np.searchsorted(keys, self.keys).astype(code_type(len(keys)))
        return Column(codes.take(self.codes), keys, self.labels)


@dataclass(frozen=True)
class LoggedColumns:
    """Of the same rows. A column that is absent is blank in all of them."""

    rows: int
    columns: dict[Slot, Column]
    unread: dict[str, str] = field(default_factory=dict)  # Why not, by the column's name.

    @property
    def nbytes(self) -> int:
        return sum(own.codes.nbytes + own.keys.nbytes for own in self.columns.values())

    def column(self, slot: Slot) -> Column:
        return self.columns.get(slot) or Column.blank(self.rows)

    def __getitem__(self, rows: slice) -> "LoggedColumns":
        columns = {slot: replace(own, codes=own.codes[rows]) for slot, own in self.columns.items()}
        return LoggedColumns(len(range(self.rows)[rows]), columns, self.unread)

    def take(self, rows: NDArray[np.integer]) -> "LoggedColumns":
        columns = {slot: own.take(rows) for slot, own in self.columns.items()}
        return LoggedColumns(len(rows), columns, self.unread)

    @staticmethod
    def concat(parts: Sequence["LoggedColumns"]) -> "LoggedColumns":
        unread = {name: why for part in parts for name, why in part.unread.items()}
        slots = dict.fromkeys(slot for part in parts for slot in part.columns)
        columns = {
            slot: Column.concat([part.column(slot) for part in parts])
            for slot in slots
            if slot[0] not in unread
        }
        return LoggedColumns(sum(part.rows for part in parts), columns, unread)
