"""Sizing the blocks, the tasks in flight and the sample from the memory that a job has."""

import math
from dataclasses import dataclass

from gia_dist.engine import Engine
from gia_dist.runs.partition.scan import Pace
from gia_dist.settings import Settings

USUAL_SAMPLE_SPINS, LEAST_SAMPLE_SPINS = 10_000_000, 100_000
# The peaks that were measured: for a sampled spin of each run, with its share of the classifier's
# features; for a sampled session, however short; and for a row while it is parsed and counted.
SAMPLED_SPIN_BYTES, SAMPLED_UNIT_BYTES, ROW_BYTES = 600, 2500, 250
LOADING_SHARE, SHUFFLE_SHARE = 0.25, 0.2
# Smaller blocks cost more than they spare, so fewer tasks run at once instead.
USEFUL_BLOCK_ROWS, LEAST_BLOCK_ROWS = 500_000, 50_000
TASKS_A_THREAD = 16


@dataclass(frozen=True)
class MemoryPlan:
    sample_spins: int
    sample_units: float
    block_rows: int
    rows_in_flight: int
    threads: int
    shuffle_room: int

    @classmethod
    def of(cls, engine: Engine, settings: Settings) -> "MemoryPlan":
        memory, threads = engine.memory, engine.threads
        rows = int(LOADING_SHARE * memory / ROW_BYTES)
        fitting = max(rows // threads, min(USEFUL_BLOCK_ROWS, rows // 2), LEAST_BLOCK_ROWS)
        spins = min(_fit_sample(engine, SAMPLED_SPIN_BYTES), USUAL_SAMPLE_SPINS)
        return cls(
            sample_spins=settings.sample_spins or spins,
            sample_units=math.inf
            if settings.sample_spins
            else _fit_sample(engine, SAMPLED_UNIT_BYTES),
            block_rows=min(settings.block_spins, fitting),
            rows_in_flight=rows,
            threads=threads,
            shuffle_room=int(SHUFFLE_SHARE * memory),
        )

    def pace(self, rows: int, runs: int) -> Pace:
        """For one of so many runs that are read side by side."""
        # A long run's tasks take two blocks each, which spares the scheduler.
        is_long = rows > TASKS_A_THREAD * self.threads * self.block_rows
        has_room = self.rows_in_flight >= 2 * self.block_rows * self.threads
        task_rows = self.block_rows * (2 if is_long and has_room else 1)
        tasks = min(self.threads, max(self.rows_in_flight // task_rows, 1))
        return Pace(task_rows, -(-tasks // runs) + 1, self.shuffle_room // runs)


def _fit_sample(engine: Engine, bytes_each: int) -> int:
    """To one digit, so that machines of about one size give the same result."""
    digits = str(max(engine.worker_memory // bytes_each, LEAST_SAMPLE_SPINS))
    return int(digits[0]) * 10 ** (len(digits) - 1)
