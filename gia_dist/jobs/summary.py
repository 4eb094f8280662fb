"""One run's figures, and whether they fit what was declared."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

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
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import decide, examine_alone
from gia_dist.verdict.margin import check_settings


def summary(run: Any = None, *, client: Client | None = None, **settings: Any) -> Summary:
    """Measure a run: a path, a URL, or a pandas or Dask frame. With `rtp`, give a verdict on it."""
    given = Settings.parse(settings, SUMMARY)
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
