"""One run's figures, and whether they fit what was declared."""

from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client

from gia_dist.checks import CHECKS
from gia_dist.engine import Engine, connect
from gia_dist.jobs.profiling import RemoteProfile, open_profiles
from gia_dist.results.verdict import Summary
from gia_dist.settings import SUMMARY, Settings
from gia_dist.verdict.judging import decide, examine_alone
from gia_dist.verdict.margin import CONFIDENCE, check_settings


def summary(run: Any, *, client: Client | None = None, **settings: Any) -> Summary:
    """Measure a run: a path, a URL, or a pandas or Dask frame. With `rtp`, give a verdict on it."""
    parsed = Settings.parse(settings, SUMMARY)
    with connect(parsed, client) as engine:
        (profile,) = open_profiles(engine, [run], parsed, figures_only=True)
        return summarize_profile(engine, profile, parsed)


def summarize_profile(
    engine: Engine, profile: RemoteProfile, settings: Settings, confidence: float = CONFIDENCE
) -> Summary:
    check_settings(settings, profile.run.in_stakes)
    with engine.stage("checks"):
        [found] = engine.gather(
            [engine.submit(partial(examine_alone, settings=settings), profile.future)]
        )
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
        notes=found.notes,
        settings=settings.to_dict(SUMMARY),
        timings=dict(engine.timings),
    )
    if not (found.gaps or found.filed):
        return result
    decision = vars(decide(found, None, CHECKS, settings, confidence))
    return replace(result, **{name: decision[name] for name in decision.keys() & vars(result)})
