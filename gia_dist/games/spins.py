"""Simulated sessions, laid end to end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers, offsets_of

MODES = ("normal", "auto", "turbo")


@dataclass(frozen=True)
class Spins:
    sessions: Integers  # Their numbers, from 1.
    modes: NDArray[np.int8]  # Each session's place in MODES.
    offsets: Integers  # Session i has the spins offsets[i]:offsets[i + 1].
    stake: Floats  # In money.
    win: Floats  # In stakes.
    log: Integers | None = None  # The outcomes, with a row for each spin.

    def __len__(self) -> int:
        return len(self.win)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def numbers(self) -> Integers:
        return numbers_within(self.offsets)

    def each_spin(self, by_session: NDArray) -> NDArray:
        return np.repeat(by_session, self.lengths)

    def first(self, spins: int) -> "Spins":
        """At most this many spins, with the last session cut short."""
        if spins >= len(self):
            return self
        kept = np.searchsorted(self.offsets, spins)
        offsets = np.append(self.offsets[:kept], spins)
        fewer = replace(self, sessions=self.sessions[:kept], modes=self.modes[:kept])
        return fewer._select(slice(spins), offsets)

    def shorten(self, lengths: Integers) -> "Spins":
        return self._select(self.numbers <= self.each_spin(lengths), offsets_of(lengths))

    def _select(self, kept: slice | NDArray[np.bool_], offsets: Integers) -> "Spins":
        log = None if self.log is None else self.log[kept]
        return replace(self, offsets=offsets, stake=self.stake[kept], win=self.win[kept], log=log)


def numbers_within(offsets: Integers) -> Integers:
    """Each row's place in its session, from 1."""
    numbers = np.arange(1, offsets[-1] + 1)
    numbers -= np.repeat(offsets[:-1], np.diff(offsets))
    return numbers
