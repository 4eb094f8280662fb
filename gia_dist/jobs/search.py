"""The search for abnormal sessions, which `outliers` and `verify` share."""

from functools import partial

import dask
from dask.delayed import Delayed
from distributed import Future

from gia_dist.engine import Engine
from gia_dist.engine.reductions import Reduction, reduced
from gia_dist.extremes.sessions.conclusion import Backdrop, conclude, learn
from gia_dist.extremes.sessions.model import FEWEST_SESSIONS, SessionModel
from gia_dist.extremes.sessions.tally import Tally
from gia_dist.extremes.sessions.wording import Terms
from gia_dist.results.outliers import Extremes
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run
from gia_dist.settings import Settings


def find_extremes(
    engine: Engine, baseline: Run, candidate: Run, sample: Future, settings: Settings
) -> Extremes:
    search = Search(engine, baseline, candidate, sample, settings)
    pairs = zip((baseline, candidate), search.reductions, strict=True)
    tallies = [reduced(run.blocks, [reduction])[0] for run, reduction in pairs]
    return engine.gather(engine.start([search.conclusion(*tallies)]))[0]


def obstacle(baseline: Run, candidate: Run, settings: Settings) -> str | None:
    """Why these runs cannot be searched, if they cannot."""
    if not baseline.units or not candidate.units:
        return "A weighted table has no sessions. Give two simulator runs instead."
    sampled_units = int(baseline.units * min(1, settings.sample_spins / baseline.spins))
    if sampled_units < FEWEST_SESSIONS:
        return (
            f"The baseline gives {sampled_units} {Terms.of(baseline).units} to learn from, and "
            f"{FEWEST_SESSIONS} are needed. Simulate more spins."
        )
    return None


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
