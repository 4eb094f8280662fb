"""The whole verdict on simulated blocks, with no files and no cluster, for studies and tests."""

from typing import Any

import dask
import numpy as np

from gia_dist.engine import InlineEngine
from gia_dist.jobs.counting import draw_samples
from gia_dist.jobs.verify.judging import judge
from gia_dist.jobs.verify.runs import count, examination_of, examine_runs
from gia_dist.results.base import Reading
from gia_dist.results.verdict import Verification
from gia_dist.runs.block import THESIS_STEP_SPINS, Block
from gia_dist.runs.run import Run
from gia_dist.settings import Settings


def run_of(block: Block, layout: str = "rounds", blocks: int = 1) -> Run:
    parts = [block.select(np.arange(first, len(block), blocks)) for first in range(blocks)]
    return Run(
        reading=Reading("simulated", layout, "", None),
        blocks=[dask.delayed(lambda part=part: part)() for part in parts],
        steps=len(block.net),
        step_spins=THESIS_STEP_SPINS if layout == "thesis" else 1,
        sessions=len(block),
        units=len(block),
        in_stakes=layout != "thesis",
    )


def verify_blocks(
    baseline: Block, candidate: Block, layout: str = "rounds", learn: bool = True, **settings: Any
) -> Verification:
    """Without `learn`, the classifier is left out."""
    engine, parsed = InlineEngine(), Settings.parse(settings)
    runs = [run_of(baseline, layout), run_of(candidate, layout)]
    if learn:
        return judge(examine_runs(engine, runs, parsed), parsed, engine.timings)
    samples = draw_samples(engine, runs, parsed.sample_spins, parsed.seed)
    counted = count(engine, runs, samples, parsed)
    return judge(examination_of(runs, *counted, None), parsed, engine.timings)
