"""One run's figures, and whether they fit a declared RTP."""

from dataclasses import replace
from typing import Any

from distributed import Client

from gia_dist.checks.figures import Estimate, odd_rtp_notes
from gia_dist.checks.margin import against_declared, assess, check_settings
from gia_dist.checks.measures import joint_support
from gia_dist.checks.verdict import Grounds, decide
from gia_dist.engine import connect
from gia_dist.jobs.counting import measure
from gia_dist.results.verdict import Summary
from gia_dist.runs import open_runs
from gia_dist.settings import SUMMARY, Settings


def summary(run: Any, *, client: Client | None = None, **settings: Any) -> Summary:
    """Measure a run: a path, a URL, or a pandas or Dask frame. With `rtp`, give a verdict on it."""
    parsed = Settings.parse(settings, SUMMARY)
    with connect(parsed, client) as engine:
        with engine.stage("reading"):
            (opened,) = open_runs(engine, [run], parsed)
        check_settings(parsed, opened.in_stakes)
        with engine.stage("checks"):
            measured = measure(engine, opened, parsed)
    figures = measured.figures(measured.support.largest_gain)
    result = Summary(
        verdict=None,
        message="no RTP was declared (--rtp), so there is no verdict",
        p_value=None,
        alpha=parsed.alpha,
        findings=[],
        checks=[],
        sensitivity=None,
        run=figures,
        notes=odd_rtp_notes(figures, "run"),
        settings=parsed.to_dict(SUMMARY),
        timings=dict(engine.timings),
    )
    if parsed.rtp is None:
        return result

    support = joint_support([measured], [measured], parsed.max_win)
    evidence = against_declared(measured.rate, parsed.rtp, support, parsed)
    margin = assess(measured.rate.less(Estimate(parsed.rtp - 1, 0.0)), support, parsed, parsed.rtp)
    decision = decide(Grounds(gating=[evidence]), parsed.alpha, margin)
    return replace(
        result,
        verdict=decision.verdict,
        message=decision.message,
        p_value=decision.p_value,
        findings=decision.findings,
        checks=decision.checks,
        sensitivity=decision.sensitivity,
    )
