"""Finding the units of one run that replay another, by their sequence hashes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gia_dist.profiles.coding import CodedBlock
from gia_dist.profiles.digests import SequenceHashes
from gia_dist.profiles.profile import Profile
from gia_dist.wording import join_and

NAMED = 5


@dataclass(frozen=True)
class Repeats:
    """One run's units that replay another."""

    units: int  # That have a sequence hash.
    sequences: int
    repeating: int  # Units with a sequence that another unit has before them.
    most_copies: int  # Of any one sequence.
    examples: list[str]  # The ids of the sessions that have that one.

    def name_sessions(self) -> str:
        names = [repr(name) for name in self.examples]
        more = ["others"] * (self.most_copies > NAMED)
        return f" (sessions {join_and(names + more)} match spin for spin)" if len(names) > 1 else ""


def find_repeats(profiles: Sequence[Profile]) -> list[Repeats]:
    def sequences(profile: Profile) -> SequenceHashes:
        if not profile.run.shares_draws:
            return profile.spins.sequences
        # Such a run's stretches begin too short to hold a sequence.
        sessions = profile.spins.sample.block.by_session()
        return SequenceHashes.of(CodedBlock(sessions, profile.spins.sums.single_spins))

    if all(profile.run.shares_draws for profile in profiles):
        return [Repeats(0, 0, 0, 0, [])] * len(profiles)  # Equal bets on one draw match.
    found = list(map(sequences, profiles))
    return [_repeats(own.up_to(min(other.cutoff for other in found))) for own in found]


def _repeats(found: SequenceHashes) -> Repeats:
    # Few hashes recur, and finding those first is many times as fast as sorting them all by unit.
    rising = np.sort(found.hashes)
    rows = np.flatnonzero(np.isin(found.hashes, rising[1:][rising[1:] == rising[:-1]]))
    rows = rows[np.lexsort((found.keys[rows], found.hashes[rows]))]
    hashes, keys = found.hashes[rows], found.keys[rows]
    distinct = (hashes != np.roll(hashes, 1)) | (keys != np.roll(keys, 1))
    rows, hashes, keys = rows[distinct], hashes[distinct], keys[distinct]
    _, firsts, copies = np.unique(hashes, return_index=True, return_counts=True)
    repeating = _count_distinct(np.delete(keys, firsts))
    examples: list[str] = []
    if repeating:
        ids = found.ids.take(rows[hashes == hashes[firsts[copies.argmax()]]]).drop_null()
        examples = sorted(set(ids.cast(pa.string()).to_pylist()), key=lambda id: (len(id), id))
    most = int(copies.max()) if repeating else 0
    return Repeats(_count_distinct(found.keys), len(rising), repeating, most, examples[:NAMED])


def _count_distinct(keys: np.ndarray) -> int:
    # Many times as fast as np.unique, which hashes integers.
    return int(np.count_nonzero(np.diff(np.sort(keys)))) + (len(keys) > 0)
