"""The shards' seeds and sizes, and where the looks fall. Neither depends on time or on workers."""

import hashlib
from collections.abc import Iterator, Sequence

from gia_dist.results.base import Shard
from gia_dist.settings.simulating import USUAL_MIN_SPINS

FIRST_LOOK = 100_000
# Seeds run from 1 to this, which suits a signed 32-bit integer and Lehmer's generator.
SEEDS = 2**31 - 2
# Coprime with it, so no seed comes twice; and its golden section, so seeds lie far apart, for a
# simulator that seeds its sessions with seed + 1, seed + 2...
SEED_STEP = 1_327_217_887
# A shard's size, and the growth from one look to the next, as shares of the spins so far. Once
# `unchanged` is allowed the steps are small, so that few spins are played in vain.
EARLY_SHARD, EARLY_LOOK = 1.5, 1.0
LATE_SHARD, LATE_LOOK = 0.25, 0.2


def derive_seed(seed: int | str) -> int:
    """The first shard's."""
    return 1 + int.from_bytes(hashlib.sha256(str(seed).encode()).digest()) % SEEDS


def plan_shards(
    first_seed: int, least: int, most: int, longest: int, stored: Sequence[Shard] = ()
) -> Iterator[Shard]:
    """Up to `most` spins in all. A stored run's shards come first, just as they were asked for."""
    total, seed = 0, first_seed
    for shard in stored:
        if total and total + shard.asked > most:
            return
        yield Shard(shard.seed, shard.asked)
        total, seed = total + shard.asked, _follow_seed(shard.seed)
    while total < most:
        size = _choose_size(total, least, most, longest)
        yield Shard(seed, size)
        total, seed = total + size, _follow_seed(seed)


def _follow_seed(seed: int) -> int:
    return 1 + (seed - 1 + SEED_STEP) % SEEDS


def _choose_size(total: int, least: int, most: int, longest: int) -> int:
    # The first two are of one size, which shows up a simulator that ignores its seed.
    first = min(FIRST_LOOK // 2, -(-most // 2), longest)
    if total < 2 * first:
        return min(first, most - total)
    growth = total * (EARLY_SHARD if total < least else LATE_SHARD)
    size = min(max(_round_down(growth), first), longest)
    # A stored profile that ends a shard at the usual minimum can be replayed just that far.
    room = min(mark for mark in (least, most, USUAL_MIN_SPINS) if mark > total) - total
    if room <= min(1.25 * size, longest / 2):
        return room
    # The shards shrink towards a mark, so that the workers reach it together.
    return min(size, _round_down(room / 2))


def _round_down(spins: float) -> int:
    digits = str(int(spins))
    return int(digits[:2].ljust(len(digits), "0"))


def group_by_look(shards: Iterator[Shard], least: int, stored: int = 0) -> Iterator[list[Shard]]:
    """The shards that each look adds. `stored` is the number that a stored run has."""
    group: list[Shard] = []
    total, due = 0, float(FIRST_LOOK)
    for count, shard in enumerate(shards, 1):
        group.append(shard)
        total += shard.asked
        if total >= due or count == stored:
            yield group
            group = []
            due = min(total * (1 + EARLY_LOOK), least) if total < least else total * (1 + LATE_LOOK)
    if group:
        yield group
