"""Same-seed runs: recognising them, and comparing them spin by spin."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats, Integers
from gia_dist.checks import significance
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.outcomes import just_above, just_below
from gia_dist.checks.plan import Plan
from gia_dist.checks.tally import Tally, merge_tallies, tally
from gia_dist.checks.wording import amount, multiple
from gia_dist.results.verdict import DifferingSpin, Replay
from gia_dist.runs.block import GROUPS, Block, twins_of

Twins = tuple[Block, Block]
Pairing = Literal["ids", "openings"]

NAMED = 5
LOOKED_AT = 300_000
OPENING = 64
SAME_STREAM = 0.25  # Of the agreement on wins that chance leaves room for.
SIGN_BUDGET = 0.4


def recognise(baseline: Block, candidate: Block, plan: Plan) -> Pairing | None:
    """How the samples' units pair off, if they share a random stream."""
    twins = _first_twins(baseline, candidate)
    if len(twins[0]):
        differ = _differ(twins)
        equal = not differ.any() and np.ptp(twins[0].net) > 0
        whole = len(differ) == len(baseline.net) == len(candidate.net)
        if (equal and whole) or _agreement(twins, plan, np.ones_like(differ)).in_step:
            return "ids"
    matched = len(by_openings(baseline, candidate, plan)[0])
    long_enough = min((sample.lengths >= OPENING).sum() for sample in (baseline, candidate))
    return "openings" if matched >= max(5, long_enough / 4) else None


def _first_twins(baseline: Block, candidate: Block) -> Twins:
    left, right = twins_of(baseline, candidate)
    kept = np.searchsorted(np.cumsum(baseline.lengths[left]), LOOKED_AT) + 1
    return trimmed((baseline.take(left[:kept]), candidate.take(right[:kept])))


def by_openings(baseline: Block, candidate: Block, plan: Plan) -> Twins:
    """For runs that name their sessions differently: pair them by their first wins."""

    def openings(block: Block) -> tuple[np.ndarray, np.ndarray]:
        units = np.flatnonzero(block.lengths >= OPENING)
        won = _won(block.net[block.offsets[units, None] + np.arange(OPENING)], plan)
        telling = np.abs(won.sum(axis=1) - OPENING / 2) <= OPENING / 2 - 8
        return units[telling], np.packbits(won[telling]).view(np.uint64)

    (left, first), (right, second) = openings(baseline), openings(candidate)
    _, found, partners = np.intersect1d(first, second, return_indices=True)
    before, after = baseline.take(left[found]), candidate.take(right[partners])
    return trimmed((before, replace(after, keys=before.keys)))


def trimmed(twins: Twins) -> Twins:
    """Each unit cut to the steps that both twins played."""
    common = np.minimum(twins[0].lengths, twins[1].lengths)
    return _first_steps(twins[0], common), _first_steps(twins[1], common)


def _first_steps(block: Block, lengths: np.ndarray) -> Block:
    if np.array_equal(lengths, block.lengths):
        return block
    return block.take(np.arange(len(block)), lengths)


def _won(net: Floats, plan: Plan) -> np.ndarray:
    return net > just_above(np.array(plan.outcomes.won_above))


def _differ(twins: Twins) -> np.ndarray:
    before, after = twins[0].net, twins[1].net
    differ = before != after
    differ[differ] = (after[differ] > just_above(before[differ])) | (
        after[differ] < just_below(before[differ])
    )
    return differ


@dataclass(frozen=True)
class Agreement:
    """Independent runs agree on most spins too, since most lose. So only the wins count."""

    wins: float
    both: float
    by_chance: float

    @property
    def in_step(self) -> bool:
        excess = self.both - self.by_chance
        room = self.wins - self.by_chance
        return excess > SAME_STREAM * room and excess > 5 * math.sqrt(self.by_chance + 1)


def _agreement(twins: Twins, plan: Plan, where: np.ndarray) -> Agreement:
    before, after = (_won(twin.net, plan)[where] for twin in twins)
    # Chance is read off neighbouring spins, so a session's own kind of bet is no agreement.
    chance = np.count_nonzero(before[1:] & after[:-1])
    wins = min(np.count_nonzero(before), np.count_nonzero(after))
    return Agreement(int(wins), int(np.count_nonzero(before & after)), int(chance))


@dataclass(frozen=True)
class Differences:
    compared: int
    higher: Integers  # By group.
    lower: Integers
    slipped: int  # Differing steps at which the twins have counted their rounds otherwise.
    afterwards: Floats  # The fields of an Agreement, past each unit's first difference.
    first: list[DifferingSpin]
    tallies: tuple[Tally, Tally]  # Of the units that differ: the rest would cancel.

    @property
    def differing(self) -> int:
        return int(self.higher.sum() + self.lower.sum())

    @property
    def parted(self) -> bool:
        """The streams do not meet again after a difference."""
        wins, both, by_chance = self.afterwards
        room = wins - by_chance
        return bool(room >= 10 and both - by_chance < SAME_STREAM * room)


def differences(twins: Twins, plan: Plan) -> Differences:
    twins = trimmed(twins)
    compared = len(twins[0].net)
    units = np.unique(
        np.searchsorted(twins[0].offsets, np.flatnonzero(_differ(twins)), "right") - 1
    )
    before, after = twins = twins[0].take(units), twins[1].take(units)
    differ = _differ(twins)
    groups = np.repeat(before.groups(plan.seed), before.lengths)
    earlier = np.cumsum(differ) - differ
    past_first = earlier > np.repeat(earlier[before.offsets[:-1]], before.lengths)
    return Differences(
        compared=compared,
        higher=np.bincount(groups[differ & (after.net > before.net)], minlength=GROUPS),
        lower=np.bincount(groups[differ & (after.net < before.net)], minlength=GROUPS),
        slipped=_slipped(before, after, differ),
        afterwards=np.array(list(vars(_agreement(twins, plan, past_first)).values()), float),
        first=_first(twins, differ, plan),
        tallies=(tally(before, plan), tally(after, plan)),
    )


def _slipped(before: Block, after: Block, differ: np.ndarray) -> int:
    if before.rounds is None or after.rounds is None:
        return 0
    # Runs may number their rounds from different starts.
    lead = after.rounds - before.rounds
    return int(
        np.count_nonzero(differ & (lead != np.repeat(lead[before.offsets[:-1]], before.lengths)))
    )


def _first(twins: Twins, differ: np.ndarray, plan: Plan) -> list[DifferingSpin]:
    before, after = twins
    ids = before.sessions.fill_null("")
    order = pa.table({"size": pc.utf8_length(ids), "id": ids, "start": before.starts})
    found = []
    for unit in pc.sort_indices(order, [(name, "ascending") for name in order.column_names])[
        :NAMED
    ]:
        at, stop = before.offsets[unit.as_py() :][:2]
        for step in at + np.flatnonzero(differ[at:stop])[:NAMED]:
            place = before.starts[unit.as_py()] + step - at + 1
            found.append(
                DifferingSpin(
                    session=ids[unit.as_py()].as_py() or None,
                    round=int(place if before.rounds is None else before.rounds[step]),
                    baseline=float(before.net[step] + plan.single_spins),
                    candidate=float(after.net[step] + plan.single_spins),
                )
            )
    return found[:NAMED]


def merge_differences(parts: list[Differences]) -> Differences:
    first = [spin for part in parts for spin in part.first]
    first.sort(key=lambda spin: (len(spin.session or ""), spin.session or "", spin.round))
    before, after = (merge_tallies([part.tallies[side] for part in parts]) for side in (0, 1))
    return Differences(
        compared=sum(part.compared for part in parts),
        higher=np.sum([part.higher for part in parts], axis=0),
        lower=np.sum([part.lower for part in parts], axis=0),
        slipped=sum(part.slipped for part in parts),
        afterwards=np.sum([part.afterwards for part in parts], axis=0),
        first=first[:NAMED],
        tallies=(before, after),
    )


def describe(found: Differences, plan: Plan, steps: list[int]) -> Replay:
    higher, lower = int(found.higher.sum()), int(found.lower.sum())
    identical = not found.differing and steps[0] == steps[1] == found.compared
    noun = "spins" if plan.step_spins == 1 else "ten-spin steps"
    if identical:
        message = f"the runs are identical: all {found.compared:,} {noun} are the same"
    elif not found.differing:
        message = (
            f"the runs share a seed, and are identical on the {found.compared:,} {noun} in both"
        )
    elif found.parted:
        message = (
            "the runs share a seed, but their random streams part for good, so they were compared "
            f"as independent runs; they first differ at {_spin(found.first[0], plan)}"
        )
    else:
        message = (
            f"the runs share a seed, and {found.differing:,} of {found.compared:,} {noun} differ: "
            f"{higher:,} pay more and {lower:,} less; the first is {_spin(found.first[0], plan)}"
        )
    if 2 * found.slipped > found.differing:
        message += "; where they differ, their round numbers mostly do too, so one may lack rows"
    return Replay(found.compared, found.differing, higher, lower, identical, found.first, message)


def _spin(spin: DifferingSpin, plan: Plan) -> str:
    sizes = [
        multiple(size - 1) if plan.single_spins else amount(size)
        for size in (spin.baseline, spin.candidate)
    ]
    session = "" if spin.session is None else f" of session {spin.session!r}"
    noun = "round" if plan.step_spins == 1 else "step"
    return f"{noun} {spin.round}{session}, {sizes[0]} to {sizes[1]}"


def sign_test(found: Differences, replay: Replay) -> Evidence:
    p_value = significance.paired((found.higher - found.lower)[None].astype(float))[0]
    return Evidence("replay", min(1.0, float(p_value) / SIGN_BUDGET), replay.message)
