"""Blocks made straight from arrays, and verdicts on them with no files and no cluster."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gia_dist.checks import CHECKS
from gia_dist.engine import InlineEngine
from gia_dist.hashing import mix
from gia_dist.jobs.profiling import RemoteProfile
from gia_dist.jobs.verify import verify_profiles
from gia_dist.profiles.profile import Profile, Profiler
from gia_dist.results.base import Reading
from gia_dist.runs.block import THESIS_STEP_SPINS, Block
from gia_dist.runs.run import Run
from gia_dist.settings import Settings
from gia_dist.verdict.runs import contexts_of


def block_of(net, lengths, stake=None, first_id=0):
    ids = np.arange(first_id, first_id + len(lengths))
    return Block(
        ids=pa.array(ids).cast(pa.string()),
        codes=ids.astype(np.uint64),
        keys=mix(ids.astype(np.uint64)),
        starts=np.zeros(len(lengths), dtype=np.int64),
        offsets=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
        net=np.asarray(net, dtype=np.float64),
        stake=None if stake is None else np.asarray(stake, dtype=np.float64),
    )


def profile_of(block, layout="rounds", sample_steps=10_000_000):
    run = Run(
        reading=Reading("simulated", layout, "", None),
        steps=len(block.net),
        step_spins=THESIS_STEP_SPINS if layout == "thesis" else 1,
        sessions=len(block),
        units=len(block),
        in_stakes=layout != "thesis",
    )
    profiler = Profiler(contexts_of(CHECKS), layout != "thesis", sample_steps)
    return Profile(run, profiler.chunk(block).finish())


def verify_blocks(baseline, candidate, layout="rounds", learn=True, **settings):
    """Without `learn`, the classifier is left out."""
    engine, parsed = InlineEngine(), Settings.parse(settings)
    steps = parsed.sample_spins or 10_000_000
    with engine.stage("profiling"):
        profiles = [profile_of(block, layout, steps) for block in (baseline, candidate)]
    remote = [RemoteProfile(own.run, engine.submit(lambda own=own: own)) for own in profiles]
    return verify_profiles(engine, remote, parsed, classifies=learn)


def assert_same_statistics(found, expected):
    assert found.sums.tables.keys() == expected.sums.tables.keys()
    for name, table in expected.sums.tables.items():
        # An empty row says nothing.
        own = found.sums.tables[name]
        np.testing.assert_allclose(own.on(**table.axes).values, table.values, atol=1e-7)
        assert own.values.sum(dtype=float) == pytest.approx(table.values.sum(dtype=float))
    assert found.digests.text == expected.digests.text
    assert sorted(found.sequences.hashes) == sorted(expected.sequences.hashes)
    assert found.sample.cutoff == expected.sample.cutoff
    for own, block in zip(
        (found.sample.block, found.opening, found.extremes),
        (expected.sample.block, expected.opening, expected.extremes),
        strict=True,
    ):
        assert own.sessions.to_pylist() == block.sessions.to_pylist()
        for column in ("keys", "starts", "offsets", "net", "stake", "rounds", "clusters"):
            np.testing.assert_array_equal(getattr(own, column), getattr(block, column))


def frame_of(block):
    session = np.repeat(block.ids.to_numpy(zero_copy_only=False), block.lengths)
    spin = np.arange(len(block.net)) - np.repeat(block.offsets[:-1], block.lengths) + 1
    return pd.DataFrame({"session": session, "spin": spin, "stake": 1.0, "win": block.net + 1})


def figures(result):
    """Every number of a result that does not describe the files or the clock."""

    def leaves(value):
        if isinstance(value, dict):
            kept = [v for key, v in value.items() if key not in ("timings", "reading", "settings")]
            return leaves(kept)
        if isinstance(value, list):
            return [leaf for item in value for leaf in leaves(item)]
        return [value] if isinstance(value, int | float) else []

    return leaves(result.to_dict())
