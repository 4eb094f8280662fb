"""The search for abnormal sessions in two profiles, which `outliers` and `verify` share."""

from dataclasses import replace

import numpy as np

from gia_dist.extremes.sessions.model import FEWEST_SESSIONS
from gia_dist.extremes.sessions.scores import SessionPool
from gia_dist.extremes.sessions.search import search
from gia_dist.extremes.sessions.wording import Terms
from gia_dist.profiles.profile import Profile, Statistics
from gia_dist.profiles.samples import extreme_units
from gia_dist.results.outliers import Extremes
from gia_dist.runs.block import Block
from gia_dist.settings import Settings


def why_not_searched(baseline: Profile, candidate: Profile) -> str | None:
    if not (baseline.statistics and candidate.statistics):
        return "A prize table has no sessions. Give two simulator runs instead."
    if (units := len(baseline.statistics.sample.block)) < FEWEST_SESSIONS:
        more = (
            "Simulate more spins" if baseline.spins.sample.is_whole_run else "Raise --sample-spins"
        )
        return (
            f"The baseline gives {units} {Terms.of(baseline.run).units} to learn from, and "
            f"{FEWEST_SESSIONS} are needed. {more}."
        )
    return None


def find_extremes(baseline: Profile, candidate: Profile, settings: Settings) -> Extremes | None:
    if why_not_searched(baseline, candidate):
        return None
    runs = baseline.spins, candidate.spins
    low, high = sorted(run.sample.cutoff for run in runs)
    chosen = [np.empty(0, np.uint64)] * 2
    cutoff = high
    # The extremes can join the test only beside samples that hold equal shares of their runs.
    if 2 * low >= high and not all(run.sample.is_whole_run for run in runs):
        both = Block.concat([_bare(run.extremes) for run in runs])
        units, split = extreme_units(both, runs[0].sums.single_spins), len(runs[0].extremes)
        chosen, cutoff = [both.keys[units[units < split]], both.keys[units[units >= split]]], low
    pools = _pool(runs[0], cutoff, chosen[0]), _pool(runs[1], cutoff, chosen[1])
    terms, sample = Terms.of(candidate.run), runs[0].sample.block
    return search(pools, sample, terms, settings.top, settings.alpha, settings.seed)


def _bare(block: Block) -> Block:
    return replace(block, stake=None, rounds=None, by=None, clusters=None)


def _pool(run: Statistics, cutoff: int, chosen: np.ndarray) -> SessionPool:
    block, own_cutoff = run.sample.block, np.uint64(run.sample.cutoff)
    if not run.sample.is_whole_run:
        others = np.flatnonzero(run.extremes.hashes(0) > own_cutoff)
        block = Block.concat(
            [replace(own, rounds=None) for own in (block, run.extremes.take(others))]
        )
    hashes = block.hashes(0)
    is_random = hashes <= own_cutoff
    return SessionPool(
        block, is_random, (is_random & (hashes <= np.uint64(cutoff))) | np.isin(block.keys, chosen)
    )
