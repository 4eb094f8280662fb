"""Playing a job's simulators to a fixed size, or look by look until the verdict is known."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from gia_dist.checks import CHECKS
from gia_dist.engine import Engine
from gia_dist.errors import SettingError
from gia_dist.jobs.profiling import RemoteProfile, open_sources
from gia_dist.jobs.simulated.pool import ShardPool
from gia_dist.jobs.simulated.replay import StoredReplay
from gia_dist.jobs.simulated.shards import ShardPlayer
from gia_dist.results.classifier import Classification
from gia_dist.results.looks import Look
from gia_dist.runs.opening import list_sides, require_comparable
from gia_dist.settings import Settings
from gia_dist.simulators import schedule
from gia_dist.simulators.simulator import Simulator
from gia_dist.verdict import looks as policy
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.judging import Decision
from gia_dist.verdict.margin import check_settings
from gia_dist.wording import amount

STAGE = "simulating"
NO_STREAM = (
    "The runs were given the same seeds but show no common random stream, so they were compared "
    "as independent runs."
)

Profiles = Sequence[RemoteProfile]


@dataclass(frozen=True)
class LookState:
    """All that a job needs to go on from a look."""

    profiles: dict[int, RemoteProfile]  # Of the simulators, by their places among the runs.
    looks: list[Look] = field(default_factory=list)
    classifier: Classification | None = None


@dataclass(frozen=True)
class Attempt:
    """How a catalogue steers the looks of one game."""

    sure_alpha: float = 1.0  # Before the main look, a finding ends the job only under this.
    is_second: bool = False  # It has seeds that neither the first nor a stored run had.
    earlier: LookState | None = None
    # It is given a function, since finishing the profiles takes time.
    on_look: Callable[[Callable[[], LookState]], None] = lambda get_state: None


@dataclass(frozen=True)
class LastLook:
    profiles: Profiles
    found: Examination
    decision: Decision | None  # None where nothing was declared to decide on.
    looks: list[Look]
    classifier: Classification | None


class SimulatedRuns:
    """A job's runs, of which one or two are simulators. `choose_runs` gives the settings."""

    def __init__(
        self,
        engine: Engine,
        sources: Sequence[Any],
        settings: Settings,
        figures_only: bool = False,
        attempt: Attempt | None = None,
    ) -> None:
        self._engine, self._settings, self._attempt = engine, settings, attempt or Attempt()
        self._sides = list_sides(len(sources), settings)
        self._opened = opened = open_sources(engine, sources, settings, figures_only)
        own = replace(settings, control=None, estimator="")  # These two may be large objects.
        players = {
            index: ShardPlayer(source, self._sides[index], own, opened.sample_spins, figures_only)
            for index, source in enumerate(sources)
            if isinstance(source, Simulator)
        }
        self._fixed = next((index for index in opened.profiles if index < 2), None)
        self._replay = None
        if self._fixed is not None and not self._attempt.is_second:
            self._replay = StoredReplay.of(self._fixed, opened.profiles[self._fixed])
        self._shares_seeds = self._replay is not None or len(players) == 2
        if settings.expect_identical and not self._shares_seeds:
            raise SettingError(
                "--expect-identical needs both runs to have the same seeds, and those of a file "
                "are unknown. Simulate both runs, or store one with `gia profile --command`."
            )
        stored = self._replay.shards if self._replay else []
        self._least = settings.spins or settings.min_spins or 0
        self._most = settings.spins or settings.max_spins or 0
        if stored and settings.expect_identical:
            size = sum(shard.asked for shard in stored)
            self._least, self._most = min(self._least, size), min(self._most, size)
        seed = schedule.derive_seed(f"{settings.seed}{' again' * self._attempt.is_second}")
        longest = settings.shard_spins or 0
        shards = schedule.plan_shards(seed, self._least, self._most, longest, stored)
        looks = schedule.group_by_look(shards, self._least, len(stored))
        if settings.spins:
            looks = iter([list(islice(shards, 2)), list(shards)])
        self._pool = ShardPool(engine, players, looks, self._least, settings.timeout)
        self._goal, self._interval = float(min(self._least, self._most)), ""

    @contextmanager
    def running(self) -> Iterator["SimulatedRuns"]:
        """The profiles must be used within the block: a lost worker's shards are played again."""
        with self._pool.running(), self._engine.stage(STAGE, counts_tasks=False):
            if self._attempt.earlier:
                self._pool.resume(self._attempt.earlier.profiles)
            self._start = time.monotonic(), self._pool.asked
            yield self

    def play_all(self) -> Profiles:
        while not self._pool.is_over:
            self._pool.advance(self._show_progress)
            self._pool.require_repeatable()
        return self._list_profiles(self._pool.finish())

    def look_until_settled(
        self,
        examine: Callable[[Profiles], Examination],
        classify: Callable[[Profiles], Classification | None] = lambda profiles: None,
    ) -> LastLook:
        settings, state = self._settings, self._attempt.earlier or LookState({})

        def finish_state() -> LookState:
            return replace(state, profiles=self._pool.finish())

        while True:
            self._pool.advance(self._show_progress)
            if state.looks and self._is_replaying():
                self._attempt.on_look(finish_state)
                continue
            state = finish_state()
            profiles = self._list_profiles(state.profiles)
            check_settings(settings, profiles[0].run.in_stakes)
            found, extent = self._examine(examine, profiles, state)
            if not (found.gaps or found.filed):
                if extent.is_enough or extent.is_last:
                    return LastLook(profiles, found, None, [], None)
                continue
            allowance = policy.allow_look(found, extent, state.looks, CHECKS, settings)
            if allowance.is_main and "identical" not in found.facts:
                state = replace(state, classifier=_adjust(classify(profiles), allowance))
            found = _excuse_classifier(found, allowance, state)
            decision, look = policy.decide_look(
                found, state.classifier, extent, allowance, CHECKS, settings
            )
            state = replace(state, looks=[*state.looks, look])
            sure_alpha = self._attempt.sure_alpha
            if allowance.is_final or policy.is_settled(
                found, decision, state.looks, settings, sure_alpha
            ):
                return LastLook(profiles, found, decision, state.looks, state.classifier)
            self._show_look(found, look, extent)
            self._attempt.on_look(finish_state)

    def _is_replaying(self) -> bool:
        """Until the minimum, a look at runs whose shards have all been equal can settle nothing."""
        pool, runs = self._pool, self._pool.list_runs()
        if pool.is_over or max(pool.asked, *(run.spins for run in runs)) >= self._least:
            return False
        played = runs[0].reading.shards
        others = self._replay.shards if self._replay else runs[-1].reading.shards
        is_same = self._shares_seeds and played == others[: len(played)]
        return is_same and not self._settings.expect_rtp

    def _list_profiles(self, simulated: Mapping[int, RemoteProfile]) -> Profiles:
        profiles = self._opened.complete(simulated)
        require_comparable([profile.run for profile in profiles], self._sides)
        return profiles

    def _examine(
        self, examine: Callable[[Profiles], Examination], profiles: Profiles, state: LookState
    ) -> tuple[Examination, policy.Extent]:
        settings, pool = self._settings, self._pool
        spins = min(profile.run.spins for profile in state.profiles.values())
        is_last = pool.is_over or spins >= (settings.max_spins or 0)
        # Shards may fall somewhat short, and that must not put the minimum out of reach.
        is_enough = max(spins, pool.asked * is_last) >= self._least
        extent = policy.Extent(spins, is_enough, is_last)
        if self._fixed is not None and not settings.expect_identical:
            run, is_baseline = profiles[self._fixed].run, self._fixed == 0
            size = run.spins or next((table.spins for table in run.tables.values()), None)
            size = None if is_baseline and settings.expect_rtp else size
            extent = replace(extent, fixed_spins=size, fixed_is_baseline=is_baseline)
        if self._replay:
            found, extent = self._replay.examine(self._engine, examine, profiles, extent, settings)
        else:
            found = examine(profiles)
        are_paired = found.facts.keys() & {"runs_part", "spins_differ"}
        if self._shares_seeds and (are_paired or (found.replay and not found.replay.differing)):
            return found, extent
        if not (state.looks or settings.expect_rng_change):
            pool.require_repeatable()
        return replace(found, notes=found.notes + [NO_STREAM] * self._shares_seeds), extent

    def _show_look(self, found: Examination, look: Look, extent: policy.Extent) -> None:
        goal = max(policy.foresee_spins(found, look, self._settings), self._least)
        if extent.fixed_spins:
            goal = min(goal, max(policy.AMPLE * extent.fixed_spins, look.spins))
        self._goal = min(goal, self._most)
        if look.interval:
            in_stakes = found.gaps[0].size.in_stakes
            low, high = (
                f"{float(f'{end * (100 if in_stakes else 1):.3g}'):+g}" for end in look.interval
            )
            unit = "points" if in_stakes else "per spin"
            self._interval = f"; difference {low} to {high} {unit}"
        self._engine.progress.log(f"{STAGE}: {self._show_progress(self._pool.asked)}")

    def _show_progress(self, asked: int) -> str:
        (began, at), goal = self._start, max(self._goal, asked)
        seconds = (time.monotonic() - began) * (goal - asked) / max(asked - at, 1)
        left = f"{amount(seconds, 2)} s" if seconds < 120 else f"{amount(seconds / 60, 2)} min"
        status = f"{asked:,} spins{self._interval}" + f"; about {left} left" * (goal > asked)
        self._engine.progress.advance(STAGE, asked / goal, status)
        return status


def _adjust(found: Classification | None, allowance: policy.Allowance) -> Classification | None:
    return found and replace(found, p_value=min(1.0, found.p_value / allowance.alpha_share))


def _excuse_classifier(
    found: Examination, allowance: policy.Allowance, state: LookState
) -> Examination:
    if "identical" in found.facts:
        why = "the runs are identical"
    elif not (allowance.is_main or any(look.is_main for look in state.looks)):
        why = "the verdict was known before it was due"
    else:
        return found
    return replace(
        found, not_run=found.not_run | {"classifier": why} if found.confounders else found.not_run
    )
