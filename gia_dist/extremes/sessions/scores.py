"""Scoring one run's sessions under the model."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.sessions.chance import AnomalyFeature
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
class SessionPool:
    """The units that a profile keeps: a random sample, and the run's extremes."""

    block: Block
    is_random: NDArray[np.bool_]
    is_tested: NDArray[np.bool_]  # Chosen by one rule in both runs, so they stay exchangeable.


@dataclass(frozen=True)
class SessionScores:
    tested: Counts  # The sessions that the model has not seen, each cut to its band's length.
    causes: Integers  # The same, by level and by their most extreme feature.
    unseen: Integers  # The random ones that it has not seen, whole, by level.
    records: Features  # The largest value of each feature; for `worst_step`, the smallest.
    top: Block  # The most abnormal sessions, in that order.
    top_scores: Floats
    bets_vary: bool

    @classmethod
    def of(cls, pool: SessionPool, model: SessionModel, top: int, seed: int) -> "SessionScores":
        block = pool.block
        hashes, bands = block.hashes(seed), _bands(block.lengths)
        # Partners of the training sessions have their hashes, and are left out with them.
        unseen = hashes > model.last_hash
        tested = unseen & pool.is_tested
        cut_scores, scores, cause, records = _score(block, bands, model)
        level, features = levels(cut_scores[tested]), len(AnomalyFeature)
        causes = np.bincount(level * features + cause[tested], minlength=LEVELS * features)
        oddest = _oddest(scores, hashes, top)
        return cls(
            tested=Counts.of(_strata(block, bands)[tested], level),
            causes=causes.reshape(LEVELS, features),
            unseen=np.bincount(levels(scores[unseen & pool.is_random]), minlength=LEVELS),
            records=records,
            top=block.take(oddest),
            top_scores=scores[oddest],
            bets_vary=_bets_vary(block),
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
        used, places = np.unique(_by_indices(block)[opening], return_inverse=True)
        names = block.by.dictionary.take(used).to_pylist()
        codes = np.array([zlib.crc32(str(name).encode()) for name in names], dtype=np.uint64)
        strata = mix(strata + codes[places])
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
    """Each unit's score when cut and when whole, its most extreme feature, and the records."""
    cut_anomaly_score, anomaly_score = np.empty((2, len(block)))
    cause = np.empty(len(block), dtype=np.int64)
    listing, records = model.for_listing(), []
    for first in range(0, len(block), _BATCH):
        batch = slice(first, first + _BATCH)
        offsets = block.offsets[first : first + _BATCH + 1]
        cut, whole = model.chance.yardstick.measure_twice(block.net, offsets, bands[batch])
        distinct, kinds = whole.distinct()
        rarities = listing.rarities(distinct)
        cause[batch] = rarities.argmax(axis=1)[kinds]
        cut_anomaly_score[batch] = anomaly_score[batch] = listing.anomaly_score(rarities)[kinds]
        other = np.flatnonzero(
            (cut.steps < whole.steps) | (whole.best_step > model.chance.win.record)
        )
        cut_anomaly_score[first + other] = model.anomaly_score(model.rarities(cut.take(other)))
        records.append(_records([distinct]))
    return cut_anomaly_score, anomaly_score, cause, _records(records)


def _records(parts: list[Features]) -> Features:
    values = np.concatenate([np.empty((len(Features._fields), 0)), *parts], axis=1)
    largest = Features(*values.max(axis=1, keepdims=True, initial=-np.inf))
    return largest._replace(worst_step=Features(*values).worst_step.min(initial=np.inf)[None])


def _oddest(anomaly_score: Floats, hashes: NDArray[np.uint64], top: int) -> Integers:
    """Hashes break ties, so that the blocks have no say."""
    if top == 0:
        return np.arange(0)
    least = np.partition(anomaly_score, -top)[-top] if len(anomaly_score) > top else -np.inf
    near = np.flatnonzero(anomaly_score >= least)
    return near[np.lexsort((hashes[near], -anomaly_score[near]))[:top]]
