"""The candidate's most abnormal sessions, and why."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Never

from distributed import Client

from gia_dist.engine import connect
from gia_dist.errors import InputError
from gia_dist.jobs.profiling import open_profiles
from gia_dist.jobs.search import find_extremes, why_not_searched
from gia_dist.profiles.profile import Profile
from gia_dist.results.outliers import Extremes, Outliers
from gia_dist.settings import OUTLIERS, Settings
from gia_dist.settings.keywords import collect_settings, document_settings


@document_settings
def outliers(
    baseline: Any,
    candidate: Any,
    *,
    client: Client | None = None,
    label: Mapping[str, object] | None = None,
    layout: str | None = None,
    column: Mapping[str, str | int] | None = None,
    stake: float | None = None,
    unit: float | None = None,
    na_is_loss: bool = False,
    dates: str | None = None,
    ids: str | None = None,
    by: str | None = None,
    outcome: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    baseline_layout: str | None = None,
    baseline_column: Mapping[str, str | int] | None = None,
    baseline_stake: float | None = None,
    baseline_unit: float | None = None,
    candidate_layout: str | None = None,
    candidate_column: Mapping[str, str | int] | None = None,
    candidate_stake: float | None = None,
    candidate_unit: float | None = None,
    top: int = 20,
    seed: int = 0,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float = 120.0,
    block_spins: float = 2000000,
    progress: bool = False,
    sample_spins: float | None = None,
    **unknown: Never,
) -> Outliers:
    """List the candidate's sessions that are least like the baseline's, and say why.

    Parameters
    ----------
    baseline, candidate : str, path or data frame
        The runs before and after the update. A string is a path, a glob or a URL.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    Outliers
        Its `extremes` holds the sessions, with the most abnormal first.

    Examples
    --------
    >>> result = gia_dist.outliers("baseline.parquet", "candidate.parquet", top=3)
    >>> len(result.extremes.sessions)
    3
    """
    settings = Settings.parse(collect_settings(locals()), OUTLIERS)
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
