"""One shard's task, from starting the simulator to its statistics; and how shards add up."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from distributed import Reschedule

from gia_dist import private_api
from gia_dist.checks import CHECKS
from gia_dist.engine import InlineEngine
from gia_dist.errors import GiaError, InputError
from gia_dist.hashing import mix
from gia_dist.profiles.columns import STEPS
from gia_dist.profiles.profile import Profile, Profiler, Statistics, combine
from gia_dist.results.base import Shard
from gia_dist.runs.block import Block
from gia_dist.runs.opening import plan_run, read_run
from gia_dist.runs.partition.scan import Pace
from gia_dist.runs.run import Run
from gia_dist.runs.sources import is_path, list_files
from gia_dist.settings import Settings
from gia_dist.settings.reading import Side
from gia_dist.simulators.process import CancelledShardError, ShardError
from gia_dist.simulators.simulator import OUTPUT, Assignment, Output, Simulator
from gia_dist.verdict.runs import make_profiler

# It is fixed, so that even the last bits of a sum do not depend on the workers.
BLOCK_ROWS = 1_000_000
# Of the spins that a shard was asked for. Each seat of a table may have its row.
FEWEST_SHARE, MOST_TIMES, MOST_SPARE_ROWS = 0.6, 20, 1_000_000
# Added to the sessions' codes for each shard. It is far above plain ids, and no round number.
CODE_STEP = 0x1_9E37_79B9_7F4B
TELLING_STEPS = 1000  # Fewer could be the same by chance.


@dataclass(frozen=True)
class PlayedShard:
    run: Run  # Its reading lists the one shard.
    seconds: float
    ending: str
    statistics: Statistics | None

    def __sizeof__(self) -> int:
        return self.statistics.__sizeof__()


@dataclass(frozen=True)
class ShardPlayer:
    """Plays and reads the shards of one run."""

    simulator: Simulator
    side: Side | None
    settings: Settings
    sample_spins: int
    figures_only: bool

    def play_shard(
        self, job: str, shard: Shard, number: int, look_spins: int, seconds: float
    ) -> PlayedShard | GiaError:
        """No look sees it before `look_spins`. A worker does not log an error's value."""
        start, is_cancelled = time.monotonic(), private_api.watch_cancellation()
        assignment = Assignment(job, self.side or "run", shard, seconds, is_cancelled)
        try:
            with self.simulator.play(assignment) as output:
                run, statistics = self._read(output, shard, number, look_spins)
                _require_complete(run, shard, output)
        except CancelledShardError as error:
            # The scheduler may yet want a task that it has dropped, if a worker is lost.
            if is_cancelled():
                raise Reschedule from None
            return error
        except GiaError as error:
            return error
        played = replace(
            shard,
            spins=run.spins,
            digest=_digest(statistics),
            column_digest=_digest_columns(statistics),
        )
        reading = replace(
            run.reading,
            source=self.simulator.name,
            description=f"simulated shards, the first of them {run.reading.description}",
            fingerprint=None,
            notes=[f"With seed {shard.seed}: {note}" for note in run.reading.notes],
            shards=[played],
        )
        seconds = time.monotonic() - start
        return PlayedShard(replace(run, reading=reading), seconds, output.ending, statistics)

    def _read(
        self, output: Output, shard: Shard, number: int, look_spins: int
    ) -> tuple[Run, Statistics]:
        engine, source, side = InlineEngine(), output.source, self.side
        listing = list_files(source) if is_path(source) else None
        rows = min(self.settings.block_spins, BLOCK_ROWS)
        plan = plan_run(engine, source, listing, self.settings.for_side(side), rows, side)
        if isinstance(plan, Run):
            raise InputError(f"{OUTPUT} is a prize table. Write a row for each spin.")

        def refuse_excess(rows: int) -> None:
            if rows > MOST_TIMES * shard.asked + MOST_SPARE_ROWS:
                raise ShardError(f"wrote {rows:,} rows or more. Have it play that many spins.")

        profiler = make_profiler(
            plan.layout, CHECKS, self.settings, self.sample_spins, self.figures_only
        )
        steps = FEWEST_SHARE * look_spins / plan.layout.step_spins
        scoped = ShardProfiler(profiler, number, shard.seed, steps)
        pace = Pace(rows, 1, engine.memory, refuse_excess)
        run, future = read_run(engine, source, plan, scoped, pace, side)
        return run, engine.gather([future])[0].result

    def add_shard(self, total: Run | None, played: PlayedShard) -> Run:
        """The description of the shards so far, with that of the next."""
        run = played.run
        if total is None:
            return run
        (shard,), shards = run.reading.shards, total.reading.shards
        if _describe_form(run) != _describe_form(total):
            raise self.blame(played, f"wrote {_describe_form(run)}, after {_describe_form(total)}.")
        twin = next((own for own in shards if own.digest == shard.digest), None)
        if twin and run.steps >= TELLING_STEPS:
            fault = f"ignores its seed: with seed {twin.seed} it played the very same spins."
            raise self.blame(played, f"{fault} Seed its generator with the seed that it is given.")
        kinds = {re.sub(r"[\d,]", "", note) for note in total.reading.notes}
        notes = [note for note in run.reading.notes if re.sub(r"[\d,]", "", note) not in kinds]
        reading = replace(total.reading, notes=total.reading.notes + notes, shards=[*shards, shard])
        return replace(
            total,
            reading=reading,
            steps=total.steps + run.steps,
            sessions=total.sessions and total.sessions + (run.sessions or 0),
            units=total.units + run.units,
            unread=run.unread | total.unread,
            # The longest shard has measured it best.
            draws=run.draws if all(shard.asked > own.asked for own in shards) else total.draws,
        )

    def blame(self, played: PlayedShard, fault: str) -> GiaError:
        (shard,) = played.run.reading.shards
        return self.simulator.blame(self.side or "run", shard, f"{fault} {played.ending}")


def _require_complete(run: Run, shard: Shard, output: Output) -> None:
    """A program may die and still exit with 0. Only plain CSV can be cut short unnoticed."""
    gave = f"gave only {run.spins:,}"
    if run.spins < FEWEST_SHARE * shard.asked:
        raise ShardError(f"{gave}. A shard must hold {FEWEST_SHARE:.0%} of them or more.")
    form = run.reading.description.partition(",")[0]
    is_bare = re.search(r"JSON|Parquet|frame|gzip|zstd|xlsx|Excel", form) is None
    if run.spins < shard.asked and is_bare and output.last_byte() not in b"\r\n":
        raise ShardError(f"{gave}, and stopped within a row. If that row is whole, end its line.")


def _digest(statistics: Statistics) -> str:
    """It leaves out the ids, which may be random."""
    return f"{statistics.digests.nameless:016x}{statistics.digests.stakes:016x}"


def _digest_columns(statistics: Statistics) -> str:
    """It leaves out what is constant, such as a build's number."""
    if statistics.columns is None:
        return ""
    digest = hashlib.sha256()
    for slot, own in sorted(statistics.columns.counts.items()):
        counts = own.table.values.sum(axis=0)
        if counts[:, STEPS].max(initial=0) < statistics.steps:
            digest.update(ascii(slot).encode() + own.table.axes["value"].tobytes())
            digest.update(counts.tobytes())
    return digest.hexdigest()[:16]


def _describe_form(run: Run) -> str:
    columns = ", ".join(map(repr, sorted(run.columns.values())))
    return f"the {run.reading.layout} layout with {columns}{'' if run.in_stakes else ' (no stake)'}"


@dataclass(frozen=True)
class ShardProfiler:
    """Makes a shard's ids its own: session 7 of the shard with seed 123 becomes `123/7`."""

    profiler: Profiler
    number: int
    seed: int
    least_steps: float  # Of the whole run, when this shard is first looked at.

    def expecting(self, steps: float, longest: int) -> "ShardProfiler":
        return replace(
            self, profiler=self.profiler.expecting(max(steps, self.least_steps), longest)
        )

    def combine(self, parts: Sequence[Statistics]) -> Statistics:
        return self.profiler.combine(parts)

    def chunk(self, block: Block) -> Statistics:
        offset = np.uint64(self.number * CODE_STEP % 2**64)
        codes, seed = block.codes + offset, pa.scalar(str(self.seed))
        scoped = replace(
            block,
            ids=pc.binary_join_element_wise(seed, block.sessions, "/").fill_null(seed),
            codes=codes,
            keys=block.keys ^ mix(block.codes) ^ mix(codes),
            clusters=None if block.clusters is None else mix(block.clusters + offset),
        )
        return self.profiler.chunk(scoped)


def report_shard(played: PlayedShard | GiaError) -> PlayedShard | GiaError:
    """All that the client needs of it."""
    return replace(played, statistics=None) if isinstance(played, PlayedShard) else played


def merge_shards(run: Run, finishes: bool, *parts: Any) -> Profile:
    """The parts are the profile so far, if there is one, and further shards."""
    for part in parts:
        if isinstance(part, GiaError):
            raise part  # It was played again for a lost worker, and failed that time.
    total = combine([part.statistics for part in parts])
    return Profile(run, total.finish() if finishes else total)
