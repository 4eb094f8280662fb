"""Same-seed runs as matched pairs: what differs between them, spin by spin and by their digests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Integers, ranges, take_rows
from gia_dist.checks.alignment import Alignment, align
from gia_dist.checks.pair import Pair
from gia_dist.checks.scoring import Scoring
from gia_dist.profiles.coding import SUM_GROUPS, CodedBlock, Context
from gia_dist.profiles.digests import BUCKETS, Digests
from gia_dist.profiles.profile import Profile
from gia_dist.profiles.samples import in_order
from gia_dist.profiles.sums import count_sums
from gia_dist.results.verdict import DifferingSpin
from gia_dist.runs.block import Block

NAMED = 5
# Two runs of shorter units could have the same ones, under other ids, by chance.
TELLING_STEPS = 64

Place = tuple[str | None, int]  # A session, and a round.


def _no_signs() -> Integers:
    return np.zeros(SUM_GROUPS, np.int64)


@dataclass(frozen=True)
class MatchedPairs:
    compared: int  # Steps, one by one or by their digests.
    is_whole: bool = True  # No step of either run went unexamined.
    share_a_seed: bool = True  # False for runs that were paired only because they should be alike.
    higher: Integers = field(default_factory=_no_signs)  # By group: steps that pay more.
    lower: Integers = field(default_factory=_no_signs)
    first: list[DifferingSpin] = field(default_factory=list)
    missing: int = 0  # The baseline's steps that the candidate lacks.
    extra: int = 0
    first_missing: Place | None = None
    have_parted: bool = False  # The streams do not meet again after a difference.
    differing_units: int = 0  # By the digests, where the samples do not hold every step.
    alignment: Alignment | None = None
    pair: Pair | None = None  # For the paired tests, where steps differ.

    @property
    def differing(self) -> int:
        return int(self.higher.sum() + self.lower.sum())

    @property
    def agree(self) -> bool:
        """On all the steps that both have."""
        return not (self.differing or self.differing_units)

    @property
    def identical(self) -> bool:
        return self.agree and self.is_whole and not (self.missing or self.extra)


def match_runs(
    profiles: Sequence[Profile], pair: Pair, contexts: Sequence[Context], force: bool
) -> MatchedPairs | None:
    """None where the runs have different seeds, unless `force` says that they should not."""
    before, after = spins = [profile.spins for profile in profiles]
    same_units = _same_size(before.digests, after.digests).all()
    renamed = before.digests.nameless == after.digests.nameless
    if (same_units and not differing_buckets(before.digests, after.digests).any()) or (
        renamed and before.steps == after.steps >= TELLING_STEPS * before.units
    ):
        return MatchedPairs(before.steps)
    is_whole = all(run.sample.is_whole_run for run in spins)
    blocks = [
        run.sample.block if is_whole else in_order([run.sample.block, run.opening]) for run in spins
    ]
    recognised = align(blocks[0], blocks[1], pair.scoring, force=False)
    alignment = recognised or (
        align(blocks[0], blocks[1], pair.scoring, force=True) if force else None
    )
    if alignment is None:
        return None
    found = replace(compare_steps(alignment, pair.scoring), share_a_seed=bool(recognised))
    if not is_whole:
        gap = before.steps - after.steps
        units = _count_differing(before.digests, after.digests) if alignment.by_ids else 0
        found = replace(
            found,
            is_whole=False,
            missing=max(gap, 0),
            extra=max(-gap, 0),
            first_missing=None,
            differing_units=units,
        )
    if found.agree or found.have_parted or not recognised:
        return found
    if same_units and alignment.by_ids and not (found.missing or found.extra):
        return replace(found, pair=pair)
    return replace(found, pair=_pair_of(alignment, profiles[0], contexts, pair.by))


def _same_size(before: Digests, after: Digests) -> np.ndarray:
    return (before.steps == after.steps) & (before.units == after.units)


def differing_buckets(before: Digests, after: Digests) -> np.ndarray:
    """Those with as many steps in both runs, but other results."""
    return _same_size(before, after) & (before.results != after.results)


def _count_differing(before: Digests, after: Digests) -> int:
    """By linear counting, since two differing units may share a bucket."""
    buckets = int(differing_buckets(before, after).sum())
    estimate = -BUCKETS * math.log1p(-min(buckets, BUCKETS - 1) / BUCKETS)
    return min(round(estimate), int(before.units.sum()))


def compare_steps(alignment: Alignment, scoring: Scoring) -> MatchedPairs:
    before, after, left = alignment.baseline, alignment.candidate, alignment.left
    pairs = np.flatnonzero(alignment.differ())
    steps = left[pairs]
    units = np.searchsorted(before.offsets, steps, "right") - 1
    groups = (before.hashes(0)[units] % np.uint64(SUM_GROUPS)).astype(np.int64)
    results = before.net[steps], after.net[alignment.right[pairs]]
    first = [
        DifferingSpin(
            *place_of(before, steps[at]),
            *(float(net[at] + scoring.single_spins) for net in results),
        )
        for at in _earliest(before, units)
    ]
    lacking = np.ones(len(before.net), bool)
    lacking[left] = False
    return MatchedPairs(
        compared=len(left),
        higher=np.bincount(groups[results[1] > results[0]], minlength=SUM_GROUPS),
        lower=np.bincount(groups[results[1] < results[0]], minlength=SUM_GROUPS),
        first=first,
        missing=len(before.net) - len(left),
        extra=len(after.net) - len(left),
        first_missing=place_of(before, int(lacking.argmax())) if lacking.any() else None,
        have_parted=_have_parted(alignment, pairs, scoring),
        alignment=alignment,
    )


def _earliest(block: Block, units: Integers) -> list[int]:
    """Of steps in these rising units, the first few: sessions go in the natural order of ids."""
    distinct, firsts = np.unique(units, return_index=True)
    ids = block.ids.take(distinct).cast(pa.string()).fill_null("")
    order = pa.table({"size": pc.utf8_length(ids), "id": ids, "step": firsts})
    chosen = pc.sort_indices(order, [(name, "ascending") for name in order.column_names])[:NAMED]
    stops = np.append(firsts[1:], len(units))
    return [at for i in chosen.to_pylist() for at in range(firsts[i], stops[i])[:NAMED]][:NAMED]


def place_of(block: Block, step: int) -> Place:
    unit = int(np.searchsorted(block.offsets, step, "right")) - 1
    position = block.starts[unit] + step - block.offsets[unit] + 1
    session = block.ids[unit].cast(pa.string()).as_py()
    return session, int(position if block.rounds is None else block.rounds[step])


def _have_parted(alignment: Alignment, differing: Integers, scoring: Scoring) -> bool:
    firsts = alignment.firsts()
    sessions, earliest = np.unique(np.searchsorted(firsts, differing, "right"), return_index=True)
    starts = differing[earliest] + 1
    return alignment.agreement(scoring, ranges(starts, firsts[sessions] - starts)).is_chance


def _pair_of(
    alignment: Alignment, baseline: Profile, contexts: Sequence[Context], by: str | None
) -> Pair:
    """The steps that both runs have, each in the baseline's unit."""
    before, other = alignment.baseline.take_steps(alignment.left), alignment.candidate
    net, stake, values = take_rows(alignment.right, other.net, other.stake, other.by)
    blocks = [before, replace(before, net=net, stake=stake, by=values)]
    single_spins = baseline.spins.sums.single_spins
    sums = [count_sums(CodedBlock(block, single_spins), contexts) for block in blocks]
    return Pair.of(baseline.run, sums, blocks, by)
