"""Contingency tables whose axes hold only the keys that occur, so that any two can be added."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from gia_dist.arrays import Floats, Integers, allocate
from gia_dist.jit import read_only
from gia_dist.profiles import kernels
from gia_dist.profiles.kernels import Codes


@dataclass(frozen=True)
class Factor:
    """A category for each step: step i has `keys[codes[i]]`. Keys are distinct and rising."""

    codes: Codes | None  # None where there is one key.
    keys: np.ndarray

    @classmethod
    def of(cls, numbers: Codes) -> "Factor":
        """From categories that are small whole numbers. It reuses their array."""
        return cls(numbers, np.flatnonzero(kernels.renumber(numbers)))

    @classmethod
    def through(cls, codes: np.ndarray, key_of_code: np.ndarray) -> "Factor":
        """From finer codes, each of which stands for a key."""
        keys, coarse = np.unique(key_of_code, return_inverse=True)
        if len(keys) == 1:
            return cls(None, keys)
        recoded = allocate(len(codes), np.uint16)
        kernels.recode(read_only(codes), coarse.astype(np.uint16), recoded)
        return cls(recoded, keys)

    def expand(self, steps: int) -> Codes:
        return np.zeros(steps, np.uint16) if self.codes is None else self.codes


_CONSTANT = Factor(None, np.zeros(1))


@dataclass(frozen=True)
class Crosstab:
    axes: dict[str, np.ndarray]  # The keys along each axis of `values`, distinct and rising.
    values: np.ndarray

    def __sizeof__(self) -> int:
        return self.values.nbytes

    def total(self, *kept: str) -> Floats:
        """The sums over all other axes, with the kept ones in the table's own order."""
        others = tuple(at for at, name in enumerate(self.axes) if name not in kept)
        return self.values.sum(axis=others, dtype=float)

    def on(self, **keys: np.ndarray) -> "Crosstab":
        """The table on other keys. Those that it lacks get 0, and its others are dropped."""
        return add_crosstabs([self], self.values.dtype, **keys)

    def rekey(self, axis: str, key_of_each: np.ndarray) -> "Crosstab":
        """The table with new keys along an axis. Rows that get the same key are added."""
        return Crosstab(self.axes | {axis: key_of_each}, self.values).on(
            **{axis: np.unique(key_of_each)}
        )


def add_crosstabs(parts: Sequence[Crosstab], dtype: DTypeLike, **keys: np.ndarray) -> Crosstab:
    """The sum, on the given keys and elsewhere on all that occur."""
    axes = {
        name: keys[name] if name in keys else union([part.axes[name] for part in parts])
        for name in parts[0].axes
    }
    shape = [len(own) for own in axes.values()]
    total = _zeros(shape, dtype)
    for part in parts if total.size else []:
        places = [_places(part.axes[name], own) for name, own in axes.items()]
        outer = np.zeros(1, np.int64)
        for place, size in zip(places[:-1], shape[:-1], strict=True):
            dropped = (outer[:, None] < 0) | (place < 0)
            outer = np.where(dropped, -1, outer[:, None] * size + place).ravel()
        rows = read_only(part.values).reshape(len(outer), len(places[-1]))
        kernels.add_rows(rows, outer, places[-1], total.reshape(-1, shape[-1]))
    return Crosstab(axes, total)


def union(keys: Sequence[np.ndarray]) -> np.ndarray:
    if all(np.array_equal(own, keys[0]) for own in keys[1:]):
        return keys[0]
    return np.unique(np.concatenate(keys))


def count(offsets: Integers, groups: Factor | None, **factors: Factor) -> Crosstab:
    """How many steps have each combination of keys. `groups` has a category for each unit."""
    *leading, last = factors.items()
    return count_each(offsets, groups, [dict(leading)], *last)[0]


def count_each(
    offsets: Integers,
    groups: Factor | None,
    leading: Iterable[dict[str, Factor]],
    name: str,
    last: Factor,
) -> list[Crosstab]:
    """`count` for each of some sets of leading factors, all with the same last one."""
    steps, units, tables = int(offsets[-1]), groups or _CONSTANT, []
    shared = read_only(offsets), units.expand(len(offsets) - 1)
    columns, waiting = last.expand(steps), iter(leading)
    while batch := list(islice(waiting, 4)):
        rows = [reduce(cross, factors.values()) if factors else _CONSTANT for factors in batch]
        codes = tuple(own.expand(steps) for own in rows)
        values = tuple(
            _zeros([len(units.keys), len(own.keys), len(last.keys)], np.uint32) for own in rows
        )
        if len(batch) == 4:
            flat = tuple(table.reshape(len(table), -1) for table in values)
            kernels.count_pairs_fourfold(*shared, codes, columns, np.uint64(len(last.keys)), flat)
        else:
            for own, table in zip(codes, values, strict=True):
                kernels.count_pairs(*shared, own, columns, table)
        for factors, table in zip(batch, values, strict=True):
            named = ({"group": groups} if groups else {}) | factors | {name: last}
            axes = {axis: factor.keys for axis, factor in named.items()}
            tables.append(Crosstab(axes, table.reshape([len(keys) for keys in axes.values()])))
    return tables


def cross(major: Factor, minor: Factor) -> Factor:
    """A factor with a category for each pair of theirs."""
    keys = np.arange(len(major.keys) * len(minor.keys))
    if major.codes is None or minor.codes is None:
        return Factor(minor.codes if major.codes is None else major.codes, keys)
    assert len(keys) <= 2**16
    return Factor(major.codes * np.uint16(len(minor.keys)) + minor.codes, keys)


def _zeros(shape: list[int], dtype: DTypeLike) -> np.ndarray:
    values = allocate(math.prod(shape), dtype).reshape(shape)
    values.fill(0)
    return values


def _places(keys: np.ndarray, among: np.ndarray) -> Integers:
    """Where each key is, or -1."""
    places = np.minimum(np.searchsorted(among, keys), len(among) - 1)
    return np.where(among[places] == keys, places, -1)
