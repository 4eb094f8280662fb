"""One run's figures, and whether they fit what was declared."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Never

from distributed import Client

from gia_dist.checks import CHECKS
from gia_dist.engine import Engine, connect
from gia_dist.jobs.profiling import RemoteProfile, open_profiles
from gia_dist.jobs.simulated import (
    LastLook,
    SimulatedRuns,
    choose_runs,
    has_simulator,
    note_unused_sizes,
)
from gia_dist.results.verdict import Summary
from gia_dist.settings import SUMMARY, Settings
from gia_dist.settings.keywords import collect_settings, document_settings
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import decide, examine_alone
from gia_dist.verdict.margin import check_settings


@document_settings
def summary(
    run: Any = None,
    *,
    client: Client | None = None,
    command: str | Sequence[str] | None = None,
    par: str | os.PathLike[str] | None = None,
    rtp: float | str | None = None,
    alpha: float = 0.01,
    margin: float | str | None = None,
    max_win: float | None = None,
    min_spins: float | None = None,
    max_spins: float | None = None,
    shard_spins: float | None = None,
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
    seed: int = 0,
    scheduler: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    timeout: float = 120.0,
    block_spins: float = 2000000,
    progress: bool = False,
    **unknown: Never,
) -> Summary:
    """Measure one run, and test the figures that `rtp` or `par` declares.

    Parameters
    ----------
    run : str, path, data frame or Simulator
        A string is a path, a glob or a URL. Leave it out to give `command` in its place.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    Summary
        The figures are in its `run`. Its `verdict` is None where nothing was declared.

    Examples
    --------
    >>> gia_dist.summary("baseline.parquet").run.spins
    40000
    """
    given = Settings.parse(collect_settings(locals()), SUMMARY)
    [run], chosen = choose_runs(given, run=run)
    with connect(chosen, client) as engine:
        result = summarize_on(engine, run, chosen)
    return replace(result, notes=result.notes + note_unused_sizes(given, chosen))


def summarize_on(engine: Engine, run: Any, settings: Settings) -> Summary:
    if not has_simulator([run]):
        (profile,) = open_profiles(engine, [run], settings, figures_only=True)
        return summarize_profile(engine, profile, settings)
    with SimulatedRuns(engine, [run], settings, figures_only=True).running() as runs:
        last = runs.look_until_settled(partial(_examine, engine, settings=settings))
    return _make_result(engine, last, settings)


def summarize_profile(engine: Engine, profile: RemoteProfile, settings: Settings) -> Summary:
    check_settings(settings, profile.run.in_stakes)
    with engine.stage("checks"):
        found = _examine(engine, [profile], settings)
    decision = decide(found, None, CHECKS, settings) if found.gaps or found.filed else None
    return _make_result(engine, LastLook([profile], found, decision, [], None), settings)


def _examine(engine: Engine, profiles: Sequence[RemoteProfile], settings: Settings) -> Examination:
    task = partial(examine_alone, settings=settings)
    return engine.gather([engine.submit(task, profiles[0].future)])[0]


def _make_result(engine: Engine, last: LastLook, settings: Settings) -> Summary:
    found = last.found
    result = Summary(
        **found.details,
        verdict=None,
        message="no RTP was declared (--rtp), so there is no verdict",
        p_value=None,
        alpha=settings.alpha,
        findings=[],
        checks=[],
        sensitivity=None,
        run=found.figures[0],
        looks=last.looks,
        notes=found.notes,
        settings=settings.to_dict(SUMMARY),
        timings=dict(engine.timings),
    )
    if last.decision is None:
        return result
    decision = vars(last.decision)
    return replace(result, **{name: decision[name] for name in decision.keys() & vars(result)})
