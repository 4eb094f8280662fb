"""The main job: did this update change how the game behaves?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Never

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
from gia_dist.settings.keywords import collect_settings, document_settings
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import decide, examine
from gia_dist.verdict.margin import check_settings
from gia_dist.verdict.runs import explain_digests

SAMPLED = (
    "The classifier, the search for abnormal sessions, the spin-by-spin comparison and the tests "
    "of lags and periods use it. The other checks saw every spin."
)


@document_settings
def verify(
    baseline: Any = None,
    candidate: Any = None,
    *,
    client: Client | None = None,
    baseline_command: str | Sequence[str] | None = None,
    candidate_command: str | Sequence[str] | None = None,
    alpha: float = 0.01,
    margin: float | str | None = None,
    max_win: float | None = None,
    expect_change: str | Sequence[str] | None = None,
    expect_rtp: float | str | None = None,
    expect_identical: bool = False,
    expect_rng_change: bool = False,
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
    control: Any = None,
    series: str = "windows",
    length: int = 500,
    features: str = "kernels",
    imputer: str = "soft-impute",
    estimator: Any = "extra-trees",
    calibration: str = "sigmoid",
    calibration_folds: int = 1,
    folds: int | None = None,
    train_series: int = 50000,
    tune: bool = False,
    trees: int = 200,
    max_features: float | str = "sqrt",
    max_depth: int | None = None,
    min_split: int = 2,
    min_leaf: int = 1,
    bootstrap: bool = False,
    svm_c: float = 1.0,
    svm_loss: str = "squared",
    lstm_layers: int = 2,
    lstm_units: int = 100,
    **unknown: Never,
) -> Verification:
    """Say whether the game behaves as it did before the update.

    Parameters
    ----------
    baseline, candidate : str, path, data frame or Simulator
        The runs before and after the update. A string is a path, a glob or a URL, and never a
        command. Leave a run out to give `baseline_command` or `candidate_command` in its place.
    client : distributed.Client, optional
        A cluster of your own, which is left open.

    Returns
    -------
    Verification
        Its `verdict` is "changed", "unchanged" or "inconclusive", and its `findings` say why.

    Examples
    --------
    >>> gia_dist.verify("baseline.parquet", "candidate.parquet", margin="1%").verdict
    'changed'
    """
    given = Settings.parse(collect_settings(locals()), VERIFY)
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
    explain = partial(explain_digests, drop_control(settings))
    return found.with_replay(*engine.gather([engine.submit(explain, *futures, *blocks)]))


def _search_and_examine(
    checks: list[Check], settings: Settings, baseline: Profile, candidate: Profile
) -> Examination:
    return examine(
        baseline, candidate, find_extremes(baseline, candidate, settings), checks, settings
    )
