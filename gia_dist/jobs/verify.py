"""The main job: did this update change how the game behaves?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client

from gia_dist.checks import CHECKS
from gia_dist.checks.protocol import Check
from gia_dist.engine import Engine, connect
from gia_dist.errors import InputError
from gia_dist.jobs import classify
from gia_dist.jobs.featurize import drop_control
from gia_dist.jobs.profiling import RemoteProfile, open_profiles, read_buckets, sample_of
from gia_dist.jobs.search import find_extremes
from gia_dist.jobs.simulated import (
    Attempt,
    LastLook,
    SimulatedRuns,
    choose_runs,
    has_simulator,
    note_unused_sizes,
)
from gia_dist.profiles.profile import Profile
from gia_dist.results.classifier import Classification
from gia_dist.results.verdict import Verification
from gia_dist.settings import VERIFY, Settings
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import decide, examine
from gia_dist.verdict.margin import check_settings
from gia_dist.verdict.runs import explain_digests

SAMPLED = (
    "The classifier, the search for abnormal sessions, the spin-by-spin comparison and the tests "
    "of lags and periods use it. The other checks saw every spin."
)


def verify(
    baseline: Any = None, candidate: Any = None, *, client: Client | None = None, **settings: Any
) -> Verification:
    """Compare two runs, each a path, a URL, or a pandas or Dask frame.

    The settings are the options of `gia verify`, with underscores for dashes.
    """
    given = Settings.parse(settings, VERIFY)
    runs, chosen = choose_runs(given, baseline=baseline, candidate=candidate)
    with connect(chosen, client) as engine:
        result = verify_on(engine, runs[0], runs[1], chosen)
    return replace(result, notes=result.notes + note_unused_sizes(given, chosen))


def verify_on(
    engine: Engine,
    baseline: Any,
    candidate: Any,
    settings: Settings,
    attempt: Attempt | None = None,
) -> Verification:
    classify.check_settings(settings)
    sources, settings = choose_runs(settings, baseline=baseline, candidate=candidate)
    sources += [] if settings.control is None else [settings.control]
    if not has_simulator(sources):
        return verify_profiles(engine, open_profiles(engine, sources, settings), settings)
    with SimulatedRuns(engine, sources, settings, attempt=attempt).running() as runs:
        last = runs.look_until_settled(
            partial(_examine, engine, settings=settings),
            partial(_classify, engine, settings=settings),
        )
    return _make_result(engine, last, settings)


def verify_profiles(
    engine: Engine, profiles: Sequence[RemoteProfile], settings: Settings, classifies: bool = True
) -> Verification:
    """A third profile is the classifier's control."""
    check_settings(settings, profiles[0].run.in_stakes)

    def examine_in_stage() -> Examination:
        with engine.stage("checks"):
            return _examine(engine, profiles, settings)

    classifier, found = engine.together(
        lambda: _classify(engine, profiles, settings) if classifies else None, examine_in_stage
    )
    decision = decide(found, classifier, CHECKS, settings)
    return _make_result(engine, LastLook(profiles, found, decision, [], classifier), settings)


def _make_result(engine: Engine, last: LastLook, settings: Settings) -> Verification:
    found = last.found
    return Verification(
        **vars(last.decision),
        **found.details,
        alpha=settings.alpha,
        exact=found.is_exact,
        baseline=found.figures[0],
        candidate=found.figures[1],
        classifier=last.classifier,
        replay=found.replay,
        extremes=found.extremes,
        looks=last.looks,
        notes=found.notes
        + [f"{note} {SAMPLED}" for note in last.profiles[0].notes if not found.is_exact],
        settings=settings.to_dict(VERIFY),
        timings=dict(engine.timings),
    )


def _classify(
    engine: Engine, profiles: Sequence[RemoteProfile], settings: Settings
) -> Classification | None:
    if any(profile.run.tables for profile in profiles[:2]):
        return None
    if profiles[-1].run.tables:
        raise InputError("--control needs a simulator run; a prize table has no sessions.")
    baseline, candidate, *control = (sample_of(engine, profile) for profile in profiles)
    step_spins = profiles[0].run.step_spins
    return classify.classify(
        engine, baseline, candidate, next(iter(control), None), step_spins, settings
    )


def _examine(engine: Engine, profiles: Sequence[RemoteProfile], settings: Settings) -> Examination:
    profiles, task = (
        profiles[:2],
        partial(_search_and_examine, list(CHECKS), drop_control(settings)),
    )
    futures = [profile.future for profile in profiles]
    [found] = engine.gather([engine.submit(task, *futures)])
    if not (found.unexamined and all(profile.reread for profile in profiles)):
        return found
    blocks = [read_buckets(engine, profile, found.unexamined) for profile in profiles]
    return found.with_replay(*engine.gather([engine.submit(explain_digests, *futures, *blocks)]))


def _search_and_examine(
    checks: list[Check], settings: Settings, baseline: Profile, candidate: Profile
) -> Examination:
    return examine(
        baseline, candidate, find_extremes(baseline, candidate, settings), checks, settings
    )
