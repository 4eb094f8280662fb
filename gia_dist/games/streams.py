"""Random streams, keyed by seed, purpose and session, and never by the worker or the block.

Each spin starts the generator (SplitMix64) from a state of its own, so a fault that changes one
spin leaves the others as they were.
"""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.hashing import GOLDEN, mix, mix_one
from gia_dist.jit import kernel

States = NDArray[np.uint64]

# What one call of the generator adds to its state.
STEP = GOLDEN


class Purpose(IntEnum):
    GAME = auto()
    LENGTH = auto()
    STAKE = auto()
    MODE = auto()
    JACKPOT = auto()
    FAULT = auto()
    PRIZE = auto()
    PHASE = auto()
    BUGGED = auto()


@dataclass(frozen=True)
class Streams:
    seed: int
    sessions: Integers

    def keys(self, purpose: Purpose) -> States:
        seed = mix(np.array([self.seed % 2**64], dtype=np.uint64) + STEP)
        return mix(mix(seed + np.uint64(purpose)) + self.sessions.astype(np.uint64) * STEP)

    def per_session(self, purpose: Purpose) -> Floats:
        """One number from [0, 1) for each session."""
        return _fractions(self.keys(purpose))

    def per_spin(self, purpose: Purpose, offsets: Integers) -> Floats:
        return _fractions(spin_states(self.keys(purpose), offsets))


def _fractions(states: States) -> Floats:
    return (states >> np.uint64(11)).view(np.int64).astype(np.float64) * 2.0**-53


@kernel
def spin_states(keys: States, offsets: Integers) -> States:
    states = np.empty(offsets[-1], dtype=np.uint64)
    for session in range(len(keys)):
        state = keys[session]
        for spin in range(offsets[session], offsets[session + 1]):
            state += STEP
            states[spin] = mix_one(state)
    return states


@kernel
def fraction(state: np.uint64, call: int) -> float:
    """What a spin's generator gives at this call, from [0, 1)."""
    return np.int64(mix_one(state + np.uint64(call) * STEP) >> np.uint64(11)) * 2.0**-53


@kernel
def below(state: np.uint64, call: int, count: int) -> int:
    """One of 0 to `count` - 1."""
    return int(fraction(state, call) * count)
