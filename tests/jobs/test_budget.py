import numpy as np
import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.jobs.budget import ROW_BYTES, MemoryPlan
from gia_dist.jobs.profiling import open_profiles
from gia_dist.settings import Settings


@pytest.mark.parametrize("threads", [1, 2, 16, 64])
def test_the_running_tasks_take_at_most_half_of_the_memory(threads, monkeypatch):
    monkeypatch.setattr(InlineEngine, "threads", threads)
    pace = MemoryPlan.of(InlineEngine(2 * 10**9), Settings()).pace(10**9, 2)
    running = min(threads, 2 * pace.ahead)
    assert running * pace.task_rows * ROW_BYTES <= 10**9


@pytest.mark.parametrize(
    ("length", "memory", "spins", "note"),
    [
        (1, 250e6, 100_001, "at most 100,000 sessions of a run (all that fits the memory)"),
        (100, 60e6, 100_100, "about 100,000 spins of a run (all that fits the memory)"),
        (1, 2e9, 150_000, None),
    ],
)
def test_the_sample_fits_the_memory_and_the_result_says_so(length, memory, spins, note):
    wins = np.random.default_rng(0).choice([0, 2], 150_000)
    run = pd.DataFrame({"session": np.arange(len(wins)) // length, "stake": 1, "win": wins})
    engine = InlineEngine(int(memory))
    [opened] = open_profiles(engine, [run], Settings())
    assert engine.gather([opened.future])[0].spins.sample.steps == spins
    assert opened.notes == ((f"The sample is {note}.",) if note else ())
