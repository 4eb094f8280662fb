"""Examining a pair in which one or both are exact tables."""

import dask

from gia_dist.checks import tables
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.margin import against_declared
from gia_dist.checks.measures import Exact, Measured, joint_support
from gia_dist.checks.outcomes import Histogram, histogram, merge_histograms
from gia_dist.checks.verdict import CHECKS, Grounds
from gia_dist.checks.wording import moved, points
from gia_dist.engine import Engine
from gia_dist.engine.tasks import merged
from gia_dist.jobs.counting import measure
from gia_dist.jobs.verify.examination import Examination
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run
from gia_dist.settings import Settings


def examine_tables(engine: Engine, runs: list[Run], settings: Settings) -> Examination:
    with engine.stage("checks"):
        before, after = measured = [measure(engine, run, settings) for run in runs[:2]]
        difference = after.rate.less(before.rate)
        exact = isinstance(before, Exact) and isinstance(after, Exact)
        if isinstance(before, Exact) and isinstance(after, Exact):
            evidence = tables.table_against_table(before.table, after.table)
            p_value = float(abs(difference.value) < 1e-12)
        else:
            evidence, p_value = _run_against_table(engine, measured, settings)
    rtps = [1 + run.rate.value for run in measured]
    message = f"RTP {moved(rtps[0], rtps[1])}, by {points(difference.value)}"
    evidence.insert(0, Evidence("return", p_value, message))

    skipped = {check: "a table has no sessions or order" for check in CHECKS if check != "replay"}
    grounds = Grounds(skipped=skipped)
    (grounds.information if settings.expect_rtp else grounds.gating).extend(evidence)
    proof = "the tables give every prize the same chance" if exact else None
    return Examination(measured, grounds, difference, notes=[], proof=proof)


def _run_against_table(
    engine: Engine, measured: list[Measured], settings: Settings
) -> tuple[list[Evidence], float]:
    table = next(side for side in measured if isinstance(side, Exact))
    run = next(side for side in measured if side is not table)
    parts = [dask.delayed(_histogram)(block) for block in run.run.blocks]
    (counts,) = engine.gather(engine.start([merged(parts, merge_histograms)]))
    support = joint_support([run], measured, settings.max_win)
    p_value = against_declared(run.rate, 1 + table.rate.value, support, settings).p_value
    return tables.run_against_table(counts, table.table, run is measured[1]), p_value


def _histogram(block: Block) -> Histogram:
    return histogram(block.net)
