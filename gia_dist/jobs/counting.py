"""The passes over every spin that the direct checks need."""

from dataclasses import dataclass, replace

import dask
from dask.delayed import Delayed
from distributed import Future

from gia_dist.checks import replay
from gia_dist.checks.comparison import Comparison, compare
from gia_dist.checks.hidden import Hidden, find_hidden
from gia_dist.checks.measures import Exact, Measured, Tallied
from gia_dist.checks.pair import Pair
from gia_dist.checks.plan import Plan, make_plan
from gia_dist.checks.players import CLEAR, HINT, compare_players
from gia_dist.checks.tally import Tally, merge_tallies, tally
from gia_dist.engine import Engine
from gia_dist.engine.reductions import Reduction, reduced
from gia_dist.runs import paired_blocks, sampled
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run
from gia_dist.settings import Settings

# Spins enough to choose the classes for a run's own figures.
PLANNED_ON = 500_000


@dataclass(frozen=True)
class FirstLook:
    """What the samples say."""

    plan: Plan
    hidden: Hidden
    pairing: replay.Pairing | None


def draw_samples(engine: Engine, runs: list[Run], spins: int, seed: int) -> list[Future]:
    with engine.stage("sampling"):
        samples = engine.start([sampled(run, spins, seed) for run in runs])
        engine.wait(samples)
    return samples


def first_look(engine: Engine, runs: list[Run], samples: list[Future], seed: int) -> FirstLook:
    shape = max(run.steps for run in runs), runs[0].step_spins, runs[0].in_stakes
    return engine.gather([engine.submit(_look, *shape, seed, *samples)])[0]


def _look(steps: int, step_spins: int, in_stakes: bool, seed: int, *blocks: Block) -> FirstLook:
    samples = list(blocks)
    plan = make_plan(samples, steps, step_spins, in_stakes, seed)
    if len(samples) == 1:
        return FirstLook(plan, Hidden(False, False), None)
    hidden = find_hidden(samples, in_stakes)
    return FirstLook(plan, hidden, replay.recognise(samples[0], samples[1], plan))


def _whole(plan: Plan) -> Delayed:
    # Dask would take a dataclass apart and rebuild it in every task.
    return dask.delayed(plan, traverse=False)


def tallying(plan: Plan) -> Reduction:
    return Reduction(tally, merge_tallies, _whole(plan))


def _tally_runs(engine: Engine, runs: list[Run], plan: Plan) -> list[Tally]:
    reductions = [tallying(plan)]
    return engine.gather(engine.start([reduced(run.blocks, reductions)[0] for run in runs]))


def measure(engine: Engine, run: Run, settings: Settings) -> Measured:
    """One run by itself."""
    if run.table is not None:
        return Exact(run, run.table)
    samples = engine.start([sampled(run, PLANNED_ON, settings.seed)])
    plan = first_look(engine, [run], samples, settings.seed).plan
    return Tallied(run, plan, _tally_runs(engine, [run], plan)[0])


def compare_runs(
    engine: Engine, runs: list[Run], look: FirstLook, tallies: list[Tally], settings: Settings
) -> Comparison:
    pair = Pair(look.plan, (tallies[0], tallies[1]))
    players = compare_players(pair)
    adjusted = replace(pair, strata=players.confounded(HINT))
    if players.confounded(CLEAR):
        # A run of spins at a generous stake would pass for memory, so count again without it.
        plan = replace(look.plan, cell_scores=adjusted.cell_scores())
        before, after = _tally_runs(engine, runs, plan)
        adjusted = Pair(plan, (before, after), adjusted.strata)
    return compare(pair, adjusted, players, look.hidden, settings)


def compare_twins(
    engine: Engine, runs: list[Run], samples: list[Future], look: FirstLook
) -> replay.Differences:
    shared = _whole(look.plan)
    if look.pairing == "ids":
        twins = paired_blocks(engine, runs[0], runs[1])
    else:
        twins = [dask.delayed(replay.by_openings)(*samples, shared)]
    reduction = Reduction(replay.differences, replay.merge_differences, shared)
    return engine.gather(engine.start(reduced(twins, [reduction])))[0]
