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
from gia_dist.profiles.profile import Profile
from gia_dist.results.classifier import Classification
from gia_dist.results.verdict import Replay, Verification
from gia_dist.settings import VERIFY, Settings
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import decide, examine
from gia_dist.verdict.margin import CONFIDENCE, check_settings
from gia_dist.verdict.runs import explain_digests

SAMPLED = (
    "The classifier, the search for abnormal sessions, the spin-by-spin comparison and the tests "
    "of lags and periods use it. The other checks saw every spin."
)


def verify(
    baseline: Any, candidate: Any, *, client: Client | None = None, **settings: Any
) -> Verification:
    """Compare two runs, each a path, a URL, or a pandas or Dask frame.

    The settings are the options of `gia verify`, with underscores for dashes.
    """
    parsed = Settings.parse(settings, VERIFY)
    with connect(parsed, client) as engine:
        return verify_on(engine, baseline, candidate, parsed)


def verify_on(engine: Engine, baseline: Any, candidate: Any, settings: Settings) -> Verification:
    classify.check_settings(settings)
    sources = [baseline, candidate] + ([] if settings.control is None else [settings.control])
    return verify_profiles(engine, open_profiles(engine, sources, settings), settings)


def verify_profiles(
    engine: Engine,
    profiles: Sequence[RemoteProfile],
    settings: Settings,
    confidence: float = CONFIDENCE,
    classifies: bool = True,
) -> Verification:
    """A third profile is the classifier's control. `confidence` is that of the margin."""
    check_settings(settings, profiles[0].run.in_stakes)
    checks = list(CHECKS)
    classifier, found = engine.together(
        lambda: _classify(engine, profiles, settings) if classifies else None,
        lambda: _examine(engine, profiles[:2], checks, drop_control(settings)),
    )
    return Verification(
        **vars(decide(found, classifier, checks, settings, confidence)),
        **found.details,
        alpha=settings.alpha,
        exact=found.is_exact,
        baseline=found.figures[0],
        candidate=found.figures[1],
        classifier=classifier,
        replay=found.replay,
        extremes=found.extremes,
        notes=found.notes
        + [f"{note} {SAMPLED}" for note in profiles[0].notes if not found.is_exact],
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


def _examine(
    engine: Engine, profiles: Sequence[RemoteProfile], checks: list[Check], settings: Settings
) -> Examination:
    futures = [profile.future for profile in profiles]
    with engine.stage("checks"):
        [found] = engine.gather(
            [engine.submit(partial(_search_and_examine, checks, settings), *futures)]
        )
        if found.unexamined and all(profile.reread for profile in profiles):
            blocks = [read_buckets(engine, profile, found.unexamined) for profile in profiles]
            [replay] = engine.gather([engine.submit(explain_digests, *futures, *blocks)])
            found = _with_replay(found, replay)
    return found


def _search_and_examine(
    checks: list[Check], settings: Settings, baseline: Profile, candidate: Profile
) -> Examination:
    return examine(
        baseline, candidate, find_extremes(baseline, candidate, settings), checks, settings
    )


def _with_replay(found: Examination, replay: Replay) -> Examination:
    """The same evidence, with the spins behind the differing digests named."""
    assert found.replay is not None
    facts = {
        code: replay.message if words == found.replay.message else words
        for code, words in found.facts.items()
    }
    return replace(found, replay=replay, facts=facts)
