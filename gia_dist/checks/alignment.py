"""Recognising that two runs share a seed, and finding each spin's partner."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers, ranges
from gia_dist.checks.scoring import Scoring
from gia_dist.hashing import mix
from gia_dist.jit import kernel, read_only
from gia_dist.profiles import grid
from gia_dist.profiles.coding import factorize
from gia_dist.profiles.digests import digest_each
from gia_dist.runs.block import Block

LOOKED_AT = 300_000
SHIFTS = np.arange(1, 129)
# Of the agreement on wins that chance leaves room for. One script of bets, played with two
# seeds, can reach a third.
IN_STEP, PARTED = 0.6, 0.25
OPENING = 64
OPENING_BITS = 30
TELLING_STEPS = 1000


@dataclass(frozen=True)
class Agreement:
    """Independent runs agree on most spins too, since most lose. So only the wins count."""

    wins: int
    both: int
    by_chance: int

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray) -> "Agreement":
        # Chance is the best that any shift gives, so a session's own kind of bet, or a cycle of
        # bets in each round, is no agreement.
        shifted = [np.count_nonzero(before[shift:] & after[:-shift]) for shift in SHIFTS]
        wins = min(np.count_nonzero(before), np.count_nonzero(after))
        return cls(int(wins), int(np.count_nonzero(before & after)), int(max(shifted)))

    @property
    def in_step(self) -> bool:
        excess, room = self.both - self.by_chance, self.wins - self.by_chance
        return excess > IN_STEP * room and excess > 5 * math.sqrt(self.by_chance + 1)

    @property
    def is_chance(self) -> bool:
        room = self.wins - self.by_chance
        return room >= 10 and self.both - self.by_chance < PARTED * room


@dataclass(frozen=True)
class Alignment:
    """Two blocks in order of session, and their steps that are partners."""

    baseline: Block
    candidate: Block
    left: Integers  # Rising.
    right: Integers
    by_ids: bool  # Else the runs name their sessions differently.

    def differ(self) -> np.ndarray:
        return differ(self.baseline.net[self.left], self.candidate.net[self.right])

    def agreement(self, scoring: Scoring, pairs: Integers | slice) -> Agreement:
        least = grid.just_above(scoring.won_above)
        left, right = self.left[pairs][:LOOKED_AT], self.right[pairs][:LOOKED_AT]
        return Agreement.of(self.baseline.net[left] > least, self.candidate.net[right] > least)

    def firsts(self) -> Integers:
        """Where each session's pairs begin, and then their end."""
        return np.unique(np.searchsorted(self.left, self.baseline.by_session().offsets))


def differ(before: Floats, after: Floats) -> np.ndarray:
    found = before != after
    old, new = before[found], after[found]
    found[found] = (new > grid.just_above(old)) | (new < grid.just_below(old))
    return found


@dataclass(frozen=True)
class _Sessions:
    """Sessions of the two runs that may be partners."""

    blocks: tuple[Block, Block]
    whole: tuple[Block, Block]  # With a unit a session.
    units: tuple[Integers, Integers]
    by_ids: bool

    def bounds(self, side: int) -> Integers:
        offsets, units = self.whole[side].offsets, self.units[side]
        return np.array([offsets[units], offsets[units + 1]])

    def alignments(self, most_steps: float = math.inf) -> Iterator[Alignment]:
        """By round number; by that less each session's first; and by position."""
        before, after = self.blocks
        left, right = self.bounds(0), self.bounds(1)
        kept = np.searchsorted(np.cumsum(left[1] - left[0]), most_steps) + 1
        left, right = left[:, :kept].copy(), right[:, :kept].copy()
        left[1] = np.minimum(left[1], left[0] + most_steps)
        same = np.zeros(left.shape[1], np.int64)
        if before.rounds is not None and after.rounds is not None:
            yield self._merge(before.rounds, after.rounds, left, right, same)
            origins = [
                rounds[bounds[0]] - whole.starts[units[:kept]]
                for rounds, bounds, whole, units in zip(
                    (before.rounds, after.rounds),
                    (left, right),
                    self.whole,
                    self.units,
                    strict=True,
                )
            ]
            if (shifts := origins[0] - origins[1]).any():
                yield self._merge(before.rounds, after.rounds, left, right, shifts)
            if all(map(_counts_by_one, self.blocks)):
                return
        yield self._merge(before.positions, after.positions, left, right, same)

    def _merge(self, *columns: Integers) -> Alignment:
        room = int(np.diff(columns[2], axis=0).sum())
        left, right = np.empty(room, np.int64), np.empty(room, np.int64)
        numbers, others, bounds, other_bounds, shifts = map(read_only, columns)
        found = _merge_join(numbers, others, bounds, other_bounds, shifts, left, right)
        return Alignment(*self.blocks, left[:found], right[:found], self.by_ids)


def _counts_by_one(block: Block) -> bool:
    assert block.rounds is not None
    spans = block.rounds[block.offsets[1:] - 1] - block.rounds[block.offsets[:-1]]
    return bool((spans + 1 == block.lengths).all())


def align(baseline: Block, candidate: Block, scoring: Scoring, force: bool) -> Alignment | None:
    """None where the runs have different seeds, unless `force` pairs them all the same."""
    blocks, whole = (baseline, candidate), (baseline.by_session(), candidate.by_session())
    same_ids = _Sessions(blocks, whole, _common(whole[0].codes, whole[1].codes), True)
    if (way := _way_in_step(same_ids, scoring)) is not None:
        return _nth(same_ids.alignments(), way)
    if _open_alike(same_ids, scoring):
        return max(
            same_ids.alignments(), key=lambda found: np.append(found.differ(), True).argmax()
        )
    if renamed := _pair_by_content(blocks, whole, scoring):
        return _nth(renamed.alignments(), _way_in_step(renamed, scoring) or 0)
    return next(same_ids.alignments()) if force else None


def _nth(alignments: Iterator[Alignment], place: int) -> Alignment:
    *_, last = (found for _, found in zip(range(place + 1), alignments, strict=False))
    return last


def _common(left: np.ndarray, right: np.ndarray) -> tuple[Integers, Integers]:
    """Where both have a key, in the order of the left. A key that repeats counts once."""
    _, first, second = np.intersect1d(left, right, return_indices=True)
    order = np.argsort(first)
    return first[order], second[order]


def _way_in_step(sessions: _Sessions, scoring: Scoring) -> int | None:
    """Which of the alignments has the most agreement, if that is beyond chance."""
    best, most = None, 0
    for way, found in enumerate(sessions.alignments(LOOKED_AT)):
        firsts = found.firsts()
        # Streams that part early in each session still agree on its first spins.
        openings = [ranges(firsts[:-1], np.minimum(np.diff(firsts), steps)) for steps in (1, 16)]
        agreements = [found.agreement(scoring, pairs) for pairs in openings]
        agreements.append(found.agreement(scoring, slice(None)))
        both = max((own.both for own in agreements if own.in_step), default=0)
        # A few more pairs are no reason to ignore the round numbers.
        if both > 1.05 * most:
            best, most = way, both
    return best


def _open_alike(sessions: _Sessions, scoring: Scoring) -> bool:
    """Whether some session begins alike in both runs for longer than chance allows."""
    before, after = sessions.blocks
    (start, stop), (other, other_stop) = sessions.bounds(0), sessions.bounds(1)
    lengths = np.minimum(stop - start, other_stop - other)
    opens = (
        sessions.whole[0].starts[sessions.units[0]] + sessions.whole[1].starts[sessions.units[1]]
    )
    kept = (opens == 0) & (lengths > 4)
    start, other, lengths = start[kept], other[kept], lengths[kept]

    def count_agreed(start: Integers, other: Integers, lengths: Integers) -> Integers:
        agreed = np.empty(len(start), np.int64)
        _count_agreed(read_only(before.net), read_only(after.net), start, other, lengths, agreed)
        return agreed

    def most_bits(start: Integers, other: Integers, lengths: Integers) -> float:
        agreed = np.minimum(count_agreed(start, other, lengths), TELLING_STEPS)
        net = before.net[ranges(start, agreed)]
        prizes = np.searchsorted(scoring.prizes, grid.prize_of(net, scoring.single_spins))
        # A run of one result may be a session's own kind of bet, so it counts once.
        bits = -np.log2(scoring.shares[prizes]) * (net != np.roll(net, 1))
        session = np.repeat(np.arange(len(start)), agreed)
        return float(np.bincount(session, bits).max(initial=0))

    bits = most_bits(start, other, lengths)
    if bits < OPENING_BITS + math.log2(len(start) + 1):
        return False
    # Two controls: another session's opening, which a script would match too; and the last
    # spins of the sessions that part, since the rows of one round hold fewer bits than they seem.
    scripted = 0.0
    if len(start) > 2:
        shorter = np.minimum(lengths[1:], lengths[:-1])
        scripted = most_bits(start[1:], other[:-1], shorter)
    rest = np.minimum(lengths - count_agreed(start, other, lengths), 20_000 // len(start) + 1)
    places = ranges(lengths - rest, rest)
    later = most_bits(
        np.repeat(start, rest) + places,
        np.repeat(other, rest) + places,
        np.repeat(lengths, rest) - places,
    )
    return bits > scripted + OPENING_BITS / 2 and (bits > 2 * later or later > 10 * OPENING_BITS)


def _pair_by_content(
    blocks: tuple[Block, Block], whole: tuple[Block, Block], scoring: Scoring
) -> _Sessions | None:
    """For runs that name their sessions differently: pair them by their first wins."""

    def openings(block: Block) -> tuple[Integers, np.ndarray]:
        units = np.flatnonzero((block.lengths >= OPENING) & (block.starts == 0))
        net = block.net[block.offsets[units, None] + np.arange(OPENING)]
        won = net > grid.just_above(scoring.won_above)
        telling = np.count_nonzero(won[:, 1:] != won[:, :-1], axis=1) >= 14
        return units[telling], np.packbits(won[telling]).view(np.uint64)

    (left, first), (right, second) = map(openings, whole)
    found, partners = _common(first, second)
    is_varied = 2 * len(np.unique(first)) > len(first)
    if not is_varied or len(found) < max(5, min(len(first), len(second)) / 4):
        return None
    # The other sessions can be paired only where they are the same throughout.
    keys = []
    for block, units in zip(whole, (left[found], right[partners]), strict=True):
        own = digest_each(block, *factorize(block.net))
        own[units] = np.arange(len(units))
        order = np.argsort(own, kind="stable")
        own[order] = mix(own[order]) + (
            np.arange(len(own)) - np.searchsorted(own[order], own[order])
        ).astype(np.uint64)
        keys.append(own)
    return _Sessions(blocks, whole, _common(*keys), False)


@kernel
def _merge_join(
    numbers: Integers,
    other_numbers: Integers,
    bounds: Integers,
    other_bounds: Integers,
    shifts: Integers,
    left: Integers,
    right: Integers,
) -> int:
    found = 0
    for session in range(len(shifts)):
        step, other = bounds[0, session], other_bounds[0, session]
        while step < bounds[1, session] and other < other_bounds[1, session]:
            lead = numbers[step] - other_numbers[other] - shifts[session]
            if lead == 0:
                left[found], right[found] = step, other
                found += 1
            step += lead <= 0
            other += lead >= 0
    return found


@kernel
def _count_agreed(
    before: Floats,
    after: Floats,
    starts: Integers,
    others: Integers,
    lengths: Integers,
    out: Integers,
) -> None:
    for session in range(len(out)):
        steps = 0
        while steps < min(lengths[session], 100_000):
            result = before[starts[session] + steps]
            if abs(after[others[session] + steps] - result) > 6e-6 * max(abs(result), 0.01):
                break
            steps += 1
        out[session] = steps
