"""The candidate's most abnormal sessions, and why."""

from functools import partial
from typing import Any

import dask
from dask.delayed import Delayed
from distributed import Client, Future

from gia_dist.engine import Engine, connect
from gia_dist.engine.reductions import Reduction, reduced
from gia_dist.errors import InputError
from gia_dist.extremes.sessions.conclusion import Backdrop, conclude, learn
from gia_dist.extremes.sessions.model import FEWEST_SESSIONS, SessionModel
from gia_dist.extremes.sessions.tally import Tally
from gia_dist.extremes.sessions.wording import Terms
from gia_dist.results.outliers import Extremes, Outliers
from gia_dist.runs import open_runs, sampled
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run
from gia_dist.settings import OUTLIERS, Settings


def outliers(
    baseline: Any, candidate: Any, *, client: Client | None = None, **options: Any
) -> Outliers:
    """Learn what the baseline's sessions look like, and list the candidate's oddest."""
    settings = Settings.parse(options, OUTLIERS)
    with connect(settings, client) as engine:
        with engine.stage("reading"):
            runs = open_runs(engine, [baseline, candidate], settings)
        if obstacle := _obstacle(runs[0], runs[1], settings):
            raise InputError(obstacle)
        with engine.stage("extremes"):
            (sample,) = engine.start([sampled(runs[0], settings.sample_spins, settings.seed)])
            extremes = find_extremes(engine, runs[0], runs[1], sample, settings)
        return Outliers(
            baseline=runs[0].reading,
            candidate=runs[1].reading,
            extremes=extremes,
            notes=_notes(extremes, settings),
            settings=settings.to_dict(OUTLIERS),
            timings=dict(engine.timings),
        )


def find_extremes(
    engine: Engine, baseline: Run, candidate: Run, sample: Future, settings: Settings
) -> Extremes:
    search = Search(engine, baseline, candidate, sample, settings)
    pairs = zip((baseline, candidate), search.reductions, strict=True)
    tallies = [reduced(run.blocks, [reduction])[0] for run, reduction in pairs]
    return engine.gather(engine.start([search.conclusion(*tallies)]))[0]


def can_find_extremes(baseline: Run, candidate: Run, settings: Settings) -> bool:
    return _obstacle(baseline, candidate, settings) is None


def _obstacle(baseline: Run, candidate: Run, settings: Settings) -> str | None:
    if not baseline.units or not candidate.units:
        return "A weighted table has no sessions. Give two simulator runs instead."
    sampled_units = int(baseline.units * min(1, settings.sample_spins / baseline.spins))
    if sampled_units < FEWEST_SESSIONS:
        return (
            f"The baseline gives {sampled_units} {Terms.of(baseline).units} to learn from, and "
            f"{FEWEST_SESSIONS} are needed. Simulate more spins."
        )
    return None


def _notes(extremes: Extremes, settings: Settings) -> list[str]:
    if extremes.p_value is None or extremes.p_value > settings.alpha:
        return []
    habits = "stop and bet" if extremes.assumes_same_bets else "stop"
    return [f"Players who {habits} differently can also cause an excess: `gia verify` checks that."]


class Search:
    """A model of the baseline's sample, and what each run's blocks are reduced to under it."""

    def __init__(
        self, engine: Engine, baseline: Run, candidate: Run, sample: Future, settings: Settings
    ) -> None:
        # Bound arguments keep Dask from taking dataclasses apart in search of tasks.
        terms, seed = Terms.of(candidate), settings.seed
        learnt = engine.submit(partial(learn, units=baseline.units, terms=terms, seed=seed), sample)
        engine.wait([learnt])
        self.reductions = [
            Reduction(
                partial(_tally_block, top=top, seed=seed),
                partial(Tally.merge, top=top, seed=seed),
                learnt,
            )
            for top in (0, settings.top)
        ]
        self._learnt, self._conclude = learnt, partial(conclude, terms=terms, alpha=settings.alpha)

    def conclusion(self, baseline: Delayed, candidate: Delayed) -> Delayed:
        return dask.delayed(self._conclude)(self._learnt, baseline, candidate)


def _tally_block(block: Block, learnt: tuple[SessionModel, Backdrop], top: int, seed: int) -> Tally:
    return Tally.of(block, learnt[0], top, seed)
