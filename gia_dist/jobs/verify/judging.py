"""From two runs to a verdict."""

from dataclasses import replace
from typing import Any

from distributed import Client

from gia_dist.checks.figures import Estimate, odd_rtp_notes
from gia_dist.checks.margin import against_declared, assess, check_settings
from gia_dist.checks.measures import Exact, joint_support
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.verdict import Decision, decide
from gia_dist.checks.wording import moved
from gia_dist.engine import Engine, connect
from gia_dist.jobs import classify
from gia_dist.jobs.verify.examination import Examination
from gia_dist.jobs.verify.runs import examine_runs
from gia_dist.jobs.verify.tables import examine_tables
from gia_dist.results.verdict import RunFigures, Verification
from gia_dist.runs import open_runs
from gia_dist.settings import VERIFY, Settings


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
    with engine.stage("reading"):
        runs = open_runs(engine, sources, settings)
    check_settings(settings, runs[0].in_stakes)
    examine = examine_tables if any(run.table for run in runs[:2]) else examine_runs
    examination = examine(engine, runs, settings)
    return judge(examination, settings, dict(engine.timings))


def judge(found: Examination, settings: Settings, timings: dict[str, float]) -> Verification:
    baseline, candidate = found.measured
    expected = settings.expect_rtp
    counted = [candidate] if expected else found.measured
    support = joint_support(counted, found.measured, settings.max_win)
    if expected:
        found.grounds.gating.append(against_declared(candidate.rate, expected, support, settings))
    difference = candidate.rate.less(Estimate(expected - 1, 0.0)) if expected else found.difference
    margin = assess(difference, support, settings, expected)
    if found.proof and not expected:
        margin = replace(margin, lack=None, reassurance=found.proof)
    elif found.lack:
        margin = replace(margin, lack=found.lack)
    decision = decide(found.grounds, settings.alpha, margin, found.obstacle)

    highest = max(run.support.largest_gain for run in found.measured)
    figures = [run.figures(highest) for run in found.measured]
    odd = [note for pair in zip(figures, RUN_NAMES, strict=True) for note in odd_rtp_notes(*pair)]
    return Verification(
        **vars(replace(decision, message=_headline(decision, found, figures))),
        alpha=settings.alpha,
        exact=isinstance(baseline, Exact) and isinstance(candidate, Exact),
        baseline=figures[0],
        candidate=figures[1],
        classifier=found.classifier,
        replay=found.replay,
        extremes=found.extremes,
        notes=odd + found.notes,
        settings=settings.to_dict(VERIFY),
        timings=timings,
    )


def _headline(decision: Decision, found: Examination, figures: list[RunFigures]) -> str:
    """One prize's cost can mislead, when others make up for it."""
    check = decision.findings[0].check if decision.findings else None
    before, after = (run.rtp for run in figures)
    message = found.replay.message if found.replay and check == "replay" else decision.message
    if check in ("prizes", "replay") and before and after and before != after:
        message += f"; in all, RTP {moved(before, after)}"
    return message
