"""Cutting sessions into units, by one rule that depends on the data and never on its pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gia_dist.arrays import Integers, offsets_of
from gia_dist.hashing import mix
from gia_dist.runs.block import Block
from gia_dist.runs.partition.sessions import Linked, Sessions
from gia_dist.runs.partition.steps import SessionLink, steps_from
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.layouts import Scale
from gia_dist.runs.schema.rows import Rows

ENOUGH_SESSIONS = 20
LONGEST_SESSION = 100_000
WANTED_STRETCHES = 1000
STRETCH_STEPS = (25, 50, 100, 200, 500, 1000, 2000, 5000)


@dataclass(frozen=True)
class Cutting:
    stretch: int  # Steps in a stretch.
    longest: int  # A session of more steps is cut.
    # Where it is set, stretches are ranges of round numbers from this one, so that two runs of
    # one seed have the same stretches even if one lacks some rounds.
    first_round: int | None = None

    def units_in(self, steps: Integers) -> Integers:
        """Of whole sessions."""
        return np.where(steps > self.longest, -(-steps // self.stretch), 1)

    def numbers(self, fragment: Linked) -> range:
        """Which of its session's units a fragment has steps of."""
        link = fragment.link
        if self.first_round is not None:
            first, last = (n - self.first_round for n in (fragment.edge.first, fragment.edge.last))
        elif link.total > self.longest:
            first, last = link.before, link.before + fragment.steps - 1
        else:
            first = last = 0
        return (
            range(first // self.stretch, last // self.stretch + 1) if fragment.steps else range(0)
        )


def cutting_for(runs: Sequence[Sessions], step_spins: int, by_round: bool) -> Cutting:
    """`by_round` says that no run has sessions, and that all have round numbers."""
    most = min(min(run.steps for run in runs) / WANTED_STRETCHES, STRETCH_STEPS[-1] / step_spins)
    stretch = max(steps for steps in STRETCH_STEPS if steps <= max(most, STRETCH_STEPS[0]))
    if by_round and all(_is_dense(run) for run in runs):
        return Cutting(stretch, 0, min(run.chains[0][0].edge.first for run in runs))
    has_few = any(run.count < ENOUGH_SESSIONS for run in runs)
    return Cutting(stretch, stretch if has_few else LONGEST_SESSION)


def unit_keys(codes: Codes, numbers: Integers) -> Codes:
    keys = mix(codes)
    later = np.flatnonzero(numbers)
    keys[later] = mix(mix(~codes[later]) + numbers[later].astype(np.uint64))
    return keys


def cut(scale: Scale, cutting: Cutting, links: Mapping[int, SessionLink], rows: Rows) -> Block:
    """The rows as units, of which those at an edge may lack steps that other parts have."""
    steps = steps_from(rows, scale, links)
    lengths = np.diff(steps.offsets)
    before, is_cut = np.zeros(len(lengths), np.int64), lengths > cutting.longest
    for fragment, link in links.items():
        before[fragment], is_cut[fragment] = link.before, link.total > cutting.longest
    if not is_cut.any() and lengths.all():
        return Block(rows.ids, mix(rows.codes), before, **vars(steps))
    rounds = None
    if cutting.first_round is not None and steps.rounds is not None:
        rounds = steps.rounds - cutting.first_round
        first, last = rounds[:1], rounds[-1:]
    else:
        first, last = before * is_cut, (before + lengths - 1) * is_cut
    first, last = first // cutting.stretch, last // cutting.stretch
    counts = (last - first + 1) * (lengths > 0)
    fragments = np.repeat(np.arange(len(counts)), counts)
    numbers = (first - offsets_of(counts)[:-1])[fragments] + np.arange(len(fragments))
    if rounds is not None:
        within = np.searchsorted(rounds, numbers * cutting.stretch)
    else:
        within = np.maximum(numbers * cutting.stretch - before[fragments], 0)
    return Block(
        ids=rows.ids.take(fragments),
        keys=unit_keys(rows.codes[fragments], numbers),
        starts=before[fragments] + within,
        offsets=np.append(steps.offsets[fragments] + within, len(steps.net)),
        net=steps.net,
        stake=steps.stake,
        rounds=steps.rounds,
        by=steps.by,
    )


def _is_dense(run: Sessions) -> bool:
    """Whether the run is one sequence, with so few rounds missing that no stretch is empty."""
    if len(run.chains) > 1 or run.rows != run.steps or run.count > 1:
        return False
    edges = [fragment.edge for fragment in run.chains[0]]
    gaps = [b.first - a.last for a, b in pairwise(edges)]
    gaps += [survey.widest_gap for survey in run.surveys]
    return max(gaps) <= STRETCH_STEPS[0] and edges[-1].last - edges[0].first < 1.25 * run.steps
