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
        return Spins(
            self.sessions[:kept], self.modes[:kept], offsets, self.stake[:spins], self.win[:spins]
        )

    def shortened(self, lengths: Integers) -> "Spins":
        kept = self.numbers <= self.each_spin(lengths)
        return replace(
            self, offsets=offsets_of(lengths), stake=self.stake[kept], win=self.win[kept]
        )


def numbers_within(offsets: Integers) -> Integers:
    """Each row's place in its session, from 1."""
    numbers = np.arange(1, offsets[-1] + 1)
    numbers -= np.repeat(offsets[:-1], np.diff(offsets))
    return numbers
