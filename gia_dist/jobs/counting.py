"""The passes over every spin that the direct checks need."""

from dataclasses import dataclass, replace

import dask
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
from gia_dist.engine.tasks import merged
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


def start_samples(engine: Engine, runs: list[Run], spins: int, seed: int) -> list[Future]:
    return engine.start([sampled(run, spins, seed) for run in runs])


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


def _whole(plan: Plan) -> object:
    # Dask would take a dataclass apart and rebuild it in every task.
    return dask.delayed(plan, traverse=False)


def tally_runs(engine: Engine, runs: list[Run], plan: Plan) -> list[Tally]:
    shared = _whole(plan)
    graphs = [
        merged([dask.delayed(tally)(block, shared) for block in run.blocks], merge_tallies)
        for run in runs
    ]
    return engine.gather(engine.start(graphs))


def measure(engine: Engine, run: Run, settings: Settings) -> Measured:
    """One run by itself."""
    if run.table is not None:
        return Exact(run, run.table)
    samples = start_samples(engine, [run], PLANNED_ON, settings.seed)
    plan = first_look(engine, [run], samples, settings.seed).plan
    return Tallied(run, plan, tally_runs(engine, [run], plan)[0])


def compare_runs(
    engine: Engine, runs: list[Run], look: FirstLook, settings: Settings
) -> Comparison:
    before, after = tally_runs(engine, runs, look.plan)
    pair = Pair(look.plan, (before, after))
    players = compare_players(pair)
    adjusted = replace(pair, strata=players.confounded(HINT))
    if players.confounded(CLEAR):
        # A run of spins at a generous stake would pass for memory, so count again without it.
        plan = replace(look.plan, cell_scores=adjusted.cell_scores())
        before, after = tally_runs(engine, runs, plan)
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
    parts = [dask.delayed(replay.differences)(pair, shared) for pair in twins]
    return engine.gather(engine.start([merged(parts, replay.merge_differences)]))[0]
