"""The candidate's most abnormal sessions, and why."""

from typing import Any

from distributed import Client

from gia_dist.engine import connect
from gia_dist.errors import InputError
from gia_dist.jobs.search import find_extremes, obstacle
from gia_dist.results.outliers import Extremes, Outliers
from gia_dist.runs import open_runs, sampled
from gia_dist.settings import OUTLIERS, Settings


def outliers(
    baseline: Any, candidate: Any, *, client: Client | None = None, **options: Any
) -> Outliers:
    """Learn what the baseline's sessions look like, and list the candidate's oddest."""
    settings = Settings.parse(options, OUTLIERS)
    with connect(settings, client) as engine:
        with engine.stage("reading"):
            runs = open_runs(engine, [baseline, candidate], settings)
        if reason := obstacle(runs[0], runs[1], settings):
            raise InputError(reason)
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


def _notes(extremes: Extremes, settings: Settings) -> list[str]:
    if extremes.p_value is None or extremes.p_value > settings.alpha:
        return []
    habits = "stop and bet" if extremes.assumes_same_bets else "stop"
    return [f"Players who {habits} differently can also cause an excess: `gia verify` checks that."]
