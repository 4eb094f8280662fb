"""Simulate a slot before and after a bug, and verify it."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from gia_dist.engine import connect
from gia_dist.games.names import THESIS
from gia_dist.games.recipe import Recipe
from gia_dist.jobs.simulate import simulate_on
from gia_dist.jobs.verify import verify_on
from gia_dist.results.verdict import RunFigures, Verification
from gia_dist.settings import VERIFY, Settings

if TYPE_CHECKING:
    from distributed import Client

SPINS = 1_000_000
BUG = "The candidate is the same slot, with its bonus symbol showing 30% more often."


def demo(*, client: "Client | None" = None, **options: Any) -> Verification:
    """It takes the settings of `verify`. The two runs have independent seeds."""
    settings = Settings.parse(options, VERIFY)
    with TemporaryDirectory(prefix="gia-demo-") as folder, connect(settings, client) as engine:
        baseline, candidate = (
            str(Path(folder, f"slot-{when}.parquet")) for when in ("before", "after")
        )
        with engine.stage("simulate"):
            for output, seed, fault in ((baseline, 0, None), (candidate, 1, THESIS)):
                recipe = Recipe.parse("slot", settings.seed + seed, "rounds", fault, {})
                simulate_on(engine, recipe, SPINS, output, settings)
        result = verify_on(engine, baseline, candidate, settings)
    return replace(
        result,
        baseline=_rename(result.baseline, "slot, before the bug"),
        candidate=_rename(result.candidate, "slot, after the bug"),
        notes=[BUG, *result.notes],
    )


def _rename(run: RunFigures, name: str) -> RunFigures:
    # Its file is gone by the time anyone reads the result.
    return replace(run, reading=replace(run.reading, source=name, fingerprint=None))
