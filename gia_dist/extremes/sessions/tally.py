"""Scoring a block's sessions, down to a small summary that merges."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.sessions.chance import Oddity
from gia_dist.extremes.sessions.excess import LEVELS, Counts, levels
from gia_dist.extremes.sessions.features import Features
from gia_dist.extremes.sessions.model import SessionModel
from gia_dist.hashing import mix
from gia_dist.runs.block import Block

# Units are scored this many at a time, so that very short sessions need little memory.
_BATCH = 16_384
_LENGTH_BITS = 4
_STAKE_CLASSES_AN_OCTAVE = 4


@dataclass(frozen=True)
class Tally:
    tested: Counts  # The sessions that the model has not seen, each cut to its band's length.
    unseen: Integers  # The same sessions, whole, by level.
    causes: Integers  # All sessions, by level and by their most extreme feature.
    records: Features  # The largest value of each feature; for `worst_step`, the smallest.
    top: Block  # The oddest sessions, oddest first.
    top_oddness: Floats
    bets_vary: bool

    @classmethod
    def of(cls, block: Block, model: SessionModel, top: int, seed: int) -> "Tally":
        hashes = block.hashes(seed)
        # Twins of the training sessions have their hashes, and are left out with them.
        unseen = hashes > model.last_hash
        bands = _bands(block.lengths)
        cut_oddness, oddness, cause, records = _score(block, bands, model)
        level = levels(oddness)
        causes = np.bincount(level * len(Oddity) + cause, minlength=LEVELS * len(Oddity))
        oddest = _oddest(oddness, hashes, top)
        return cls(
            tested=Counts.of(_strata(block, bands)[unseen], levels(cut_oddness[unseen])),
            unseen=np.bincount(level[unseen], minlength=LEVELS),
            causes=causes.reshape(LEVELS, len(Oddity)),
            records=records,
            top=replace(block, stake=None, rounds=None, by=None).take(oddest),
            top_oddness=oddness[oddest],
            bets_vary=_bets_vary(block),
        )

    @classmethod
    def merge(cls, parts: list["Tally"], top: int, seed: int) -> "Tally":
        sessions = Block.concat([part.top for part in parts])
        oddness = np.concatenate([part.top_oddness for part in parts])
        oddest = _oddest(oddness, sessions.hashes(seed), top)
        return cls(
            tested=Counts.merge([part.tested for part in parts]),
            unseen=np.sum([part.unseen for part in parts], axis=0),
            causes=np.sum([part.causes for part in parts], axis=0),
            records=_records([part.records for part in parts]),
            top=sessions.take(oddest),
            top_oddness=oddness[oddest],
            bets_vary=any(part.bets_vary for part in parts),
        )


def _bands(lengths: Integers) -> Integers:
    """Lengths rounded down by less than an eighth.

    The test sees only that many steps of a session. Sessions of one band are then exactly alike,
    however the runs' lengths are spread within it.
    """
    dropped = np.maximum(np.frexp(lengths)[1] - _LENGTH_BITS, 0)
    return lengths >> dropped << dropped


def _strata(block: Block, bands: Integers) -> NDArray[np.uint64]:
    """A hash of the band and of the opening bet, which, unlike later bets, no outcome can move."""
    opening = block.offsets[:-1]
    stakes = np.ones(len(block)) if block.stake is None else block.stake[opening]
    classes = np.rint(np.log2(stakes) * _STAKE_CLASSES_AN_OCTAVE).astype(np.int64)
    strata = mix(mix(bands.astype(np.uint64)) + classes.astype(np.uint64))
    if block.by is not None:
        names = block.by.dictionary.to_pylist()
        codes = np.array([zlib.crc32(str(name).encode()) for name in names], dtype=np.uint64)
        strata = mix(strata + codes[_by_indices(block)[opening]])
    return strata // np.uint64(LEVELS)


def _by_indices(block: Block) -> NDArray[np.integer]:
    assert block.by is not None
    return block.by.indices.to_numpy()


def _bets_vary(block: Block) -> bool:
    """Whether the stake, or the `--by` column, changes within any unit."""
    bets = [block.stake, None if block.by is None else _by_indices(block)]
    changes = [bet[1:] != bet[:-1] for bet in bets if bet is not None]
    between_units = block.offsets[1:-1] - 1
    return any(np.count_nonzero(c) > np.count_nonzero(c[between_units]) for c in changes)


def _score(
    block: Block, bands: Integers, model: SessionModel
) -> tuple[Floats, Floats, Integers, Features]:
    """Each unit's oddness when cut and when whole, its most extreme feature, and the records."""
    cut_oddness, oddness = np.empty((2, len(block)))
    cause = np.empty(len(block), dtype=np.int64)
    listing, records = model.for_listing(), []
    for first in range(0, len(block), _BATCH):
        batch = slice(first, first + _BATCH)
        offsets = block.offsets[first : first + _BATCH + 1]
        cut, whole = model.chance.yardstick.measure_twice(block.net, offsets, bands[batch])
        distinct, kinds = whole.distinct()
        rarities = listing.rarities(distinct)
        cause[batch] = rarities.argmax(axis=1)[kinds]
        cut_oddness[batch] = oddness[batch] = listing.oddness(rarities)[kinds]
        other = np.flatnonzero(
            (cut.steps < whole.steps) | (whole.best_step > model.chance.win.record)
        )
        cut_oddness[first + other] = model.oddness(model.rarities(cut.take(other)))
        records.append(_records([distinct]))
    return cut_oddness, oddness, cause, _records(records)


def _records(parts: list[Features]) -> Features:
    values = np.concatenate([np.empty((len(Features._fields), 0)), *parts], axis=1)
    largest = Features(*values.max(axis=1, keepdims=True, initial=-np.inf))
    return largest._replace(worst_step=Features(*values).worst_step.min(initial=np.inf)[None])


def _oddest(oddness: Floats, hashes: NDArray[np.uint64], top: int) -> Integers:
    """Hashes break ties, so that the blocks have no say."""
    if top == 0:
        return np.arange(0)
    least = np.partition(oddness, -top)[-top] if len(oddness) > top else -np.inf
    near = np.flatnonzero(oddness >= least)
    return near[np.lexsort((hashes[near], -oddness[near]))[:top]]
