"""The candidate's most abnormal sessions, and why."""

from functools import partial
from typing import Any

from distributed import Client

from gia_dist.engine import connect
from gia_dist.errors import InputError
from gia_dist.jobs.profiling import open_profiles
from gia_dist.jobs.search import find_extremes, why_not_searched
from gia_dist.profiles.profile import Profile
from gia_dist.results.outliers import Extremes, Outliers
from gia_dist.settings import OUTLIERS, Settings


def outliers(
    baseline: Any, candidate: Any, *, client: Client | None = None, **options: Any
) -> Outliers:
    """Learn what the baseline's sessions look like, and list the candidate's oddest."""
    settings = Settings.parse(options, OUTLIERS)
    with connect(settings, client) as engine:
        before, after = open_profiles(engine, [baseline, candidate], settings)
        with engine.stage("extremes"):
            [found] = engine.gather(
                [engine.submit(partial(_search, settings), before.future, after.future)]
            )
    if not isinstance(found, Extremes):
        raise InputError(found)
    notes = [
        f"{note} Beyond it, only sessions that hold a record were scored." for note in before.notes
    ]
    if found.p_value is not None and found.p_value <= settings.alpha:
        habits = "stop and bet" if found.assumes_same_bets else "stop"
        notes.append(
            f"Players who {habits} differently can also cause an excess: `gia verify` checks that."
        )
    return Outliers(
        baseline=before.run.reading,
        candidate=after.run.reading,
        extremes=found,
        notes=notes,
        settings=settings.to_dict(OUTLIERS),
        timings=dict(engine.timings),
    )


def _search(settings: Settings, baseline: Profile, candidate: Profile) -> Extremes | str | None:
    return why_not_searched(baseline, candidate) or find_extremes(baseline, candidate, settings)
