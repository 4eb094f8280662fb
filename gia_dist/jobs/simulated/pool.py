"""Keeping the workers busy with shards, and adding each to its run's profile in a fixed order."""

import concurrent.futures
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from gia_dist.engine import Engine
from gia_dist.engine.cluster import start_in_background
from gia_dist.errors import GiaError
from gia_dist.jobs.profiling import RemoteProfile
from gia_dist.jobs.simulated.shards import PlayedShard, ShardPlayer, merge_shards, report_shard
from gia_dist.results.base import Shard
from gia_dist.runs.run import Run
from gia_dist.simulators.process import stop_processes
from gia_dist.simulators.schedule import FIRST_LOOK

MERGE_WIDTH = 2
# Idle workers play on to so many times the next look's spins, in case it does not settle the job.
AHEAD = 2
# For each thread, so many shards may wait in memory behind a slow one.
MOST_WAITING = 3
# Beyond `--timeout`, a shard may take so many times as long for each spin as the last one did.
SLOWEST = 4


@dataclass
class _SimulatedRun:
    player: ShardPlayer
    run: Run | None = None
    parts: list[Any] = field(default_factory=list)  # The profile so far, and then further shards.
    pace: float | None = None  # Seconds a spin.

    @property
    def asked(self) -> int:
        return sum(shard.asked for shard in self.run.reading.shards) if self.run else 0


@dataclass(eq=False)
class _Slot:
    owner: _SimulatedRun
    shard: Shard
    number: int
    look: int
    look_spins: int  # That are asked for up to that look.
    future: Any = None
    report: concurrent.futures.Future | None = None


class ShardPool:
    """Every run gets the same shards. `looks` gives those that each look adds."""

    def __init__(
        self,
        engine: Engine,
        players: Mapping[int, ShardPlayer],
        looks: Iterator[list[Shard]],
        least: int,
        timeout: float,
    ) -> None:
        self._engine, self._looks, self._least, self._timeout = engine, looks, least, timeout
        self._runs = {index: _SimulatedRun(player) for index, player in players.items()}
        self._job = uuid4().hex
        self._slots: deque[_Slot] = deque()  # Planned, and not yet added to their runs.
        self._ends: list[int] = []  # The spins that are asked for up to each planned look.
        self._shards = self._done = 0  # So many are planned, and so many looks are played.
        self._is_repeatable = False

    @contextmanager
    def running(self) -> Iterator["ShardPool"]:
        """No simulator outlives the block."""
        with self._engine.clean_workers_after(partial(stop_processes, self._job)):
            yield self

    @property
    def asked(self) -> int:
        return self._ends[self._done - 1] if self._done else 0

    @property
    def is_over(self) -> bool:
        return self._done == len(self._ends) and not self._plan_look()

    def resume(self, profiles: Mapping[int, RemoteProfile]) -> None:
        """From the profiles of an earlier look."""
        for index, own in self._runs.items():
            own.run, own.parts = profiles[index].run, [profiles[index].future]
        while self._shards < len(profiles[index].run.reading.shards) and self._plan_look():
            self._done += 1
        self._slots.clear()

    def advance(self, on_progress: Callable[[int], object]) -> None:
        """Play up to the next look. It leaves a thread free for the look itself."""
        look = self._done
        while self._ends[-1:] <= [max(AHEAD * self.asked, self._least)] and self._plan_look():
            pass
        while self._slots and self._slots[0].look == look:
            self._start_shards(look)
            # A shard that only a later look needs fails that look, so timing decides nothing.
            for slot in self._slots:
                if slot.look == look and slot.report and slot.report.done():
                    _require_played(slot)
            if (first := self._slots[0]).report and first.report.done():
                self._add(self._slots.popleft())
                on_progress(min(own.asked for own in self._runs.values()))
            else:
                concurrent.futures.wait(self._list_flying(), return_when="FIRST_COMPLETED")
        self._done += 1

    def list_runs(self) -> list[Run]:
        """Their descriptions so far."""
        return [own.run for own in self._runs.values() if own.run]

    def finish(self) -> dict[int, RemoteProfile]:
        """The profiles so far."""
        return {index: self._merge(own, finishes=True) for index, own in self._runs.items()}

    def require_repeatable(self) -> None:
        """Play each run's first shard again, unless that has been done."""
        if self._is_repeatable:
            return
        firsts = [(own, own.run.reading.shards[0]) for own in self._runs.values() if own.run]
        for slot in [self._start(_Slot(own, shard, 0, 0, 0)) for own, shard in firsts]:
            played = _require_played(slot)
            if played.run.reading.shards[0].digest != slot.shard.digest:
                player = slot.owner.player
                instead = "add --expect-rng-change" if player.side else "pipe one run into gia"
                raise player.blame(
                    played,
                    "ignores its seed: asked again, it played other spins. Draw every random "
                    f"number from that seed, or {instead} to do without replay.",
                )
        self._is_repeatable = True

    def _plan_look(self) -> bool:
        shards = next(self._looks, [])
        total = sum(self._ends[-1:]) + sum(shard.asked for shard in shards)
        for shard in shards:
            for own in self._runs.values():
                self._slots.append(_Slot(own, shard, self._shards, len(self._ends), total))
            self._shards += 1
        self._ends += [total] if shards else []
        return bool(shards)

    def _list_flying(self) -> list[concurrent.futures.Future]:
        return [slot.report for slot in self._slots if slot.report and not slot.report.done()]

    def _start_shards(self, look: int) -> None:
        due = [slot.report for slot in self._slots if slot.look == look]
        if all(report and report.done() for report in due):
            return
        flying, threads = len(self._list_flying()), self._engine.threads
        for slot in list(self._slots)[: MOST_WAITING * threads]:
            # A broken simulator, or a plain bug, shows at the first look.
            room = threads if slot.look == look else self._engine.fair_threads * bool(look)
            if flying >= room:
                return
            if slot.report is None:
                self._start(slot)
                flying += 1

    def _start(self, slot: _Slot) -> _Slot:
        asked, pace, engine = slot.shard.asked, slot.owner.pace, self._engine
        seconds = self._timeout * max(1, 2 * asked / FIRST_LOOK)
        if pace is not None:
            seconds = self._timeout + SLOWEST * pace * asked
        play = slot.owner.player.play_shard
        slot.future = engine.submit(
            partial(play, self._job, slot.shard, slot.number, slot.look_spins, seconds)
        )
        report = engine.submit(report_shard, slot.future)
        slot.report = start_in_background(lambda: engine.gather([report])[0])
        return slot

    def _add(self, slot: _Slot) -> None:
        own, played = slot.owner, _require_played(slot)
        if len(own.parts) > MERGE_WIDTH:
            self._merge(own, finishes=False)
        own.run = own.player.add_shard(own.run, played)
        own.pace = played.seconds / slot.shard.asked
        own.parts.append(slot.future)

    def _merge(self, own: _SimulatedRun, finishes: bool) -> RemoteProfile:
        assert own.run is not None
        own.parts = [self._engine.submit(partial(merge_shards, own.run, finishes), *own.parts)]
        return RemoteProfile(own.run, own.parts[0])


def _require_played(slot: _Slot) -> PlayedShard:
    assert slot.report is not None
    if isinstance(played := slot.report.result(), GiaError):
        raise played
    return played
