"""From each source to its profile on the workers, whether it is read or was stored."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from distributed import Future

from gia_dist.checks import CHECKS
from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.jobs.budget import USUAL_SAMPLE_SPINS, MemoryPlan
from gia_dist.jobs.stored import is_stored, load_profile, read_stored
from gia_dist.profiles.profile import BucketFilter, Profile
from gia_dist.runs.block import Block
from gia_dist.runs.formats.pipes import as_pipe
from gia_dist.runs.opening import list_sides, plan_run, read_run, require_comparable
from gia_dist.runs.partition.reducing import PartialResult, Reduction
from gia_dist.runs.plans import ReadPlan, list_sources
from gia_dist.runs.run import Run
from gia_dist.settings import Settings
from gia_dist.settings.simulating import USUAL_MIN_SPINS
from gia_dist.simulators.simulator import Simulator
from gia_dist.verdict.runs import make_profiler

STAGE = "reading"
FITS_MEMORY = "all that fits the memory"
FIGURES_SAMPLE_SPINS = 1000
NO_SIMULATOR = (
    "A simulator cannot be played here. Store its run with `profile`, and give that file."
)


@dataclass(frozen=True)
class RemoteProfile:
    run: Run
    future: Any  # Of the `Profile`.
    # Where the spins are still at hand: it reduces them anew, and gives a future of the result.
    reread: Callable[[Reduction], Any] | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class OpenedSources:
    profiles: dict[int, RemoteProfile]  # By their places. A simulator has none yet.
    sample_spins: int
    sample_units: float
    note: str | None  # For when a run is larger than its sample.

    def complete(self, simulated: Mapping[int, RemoteProfile]) -> list[RemoteProfile]:
        profiles = [profile for _, profile in sorted({**self.profiles, **simulated}.items())]
        note, most = self.note, self.sample_units
        if any(
            own.run.units * min(self.sample_spins / own.run.spins, 1) > most
            for own in self.profiles.values()
            if own.run.spins
        ):
            note = note and f"The sample is at most {most:,} sessions of a run ({FITS_MEMORY})."
        elif max(profile.run.spins for profile in profiles) <= self.sample_spins:
            note = None
        return [replace(profile, notes=(note,)) for profile in profiles] if note else profiles


def open_profiles(
    engine: Engine, sources: Sequence[Any], settings: Settings, figures_only: bool = False
) -> list[RemoteProfile]:
    """Of one run; or of a baseline, a candidate and perhaps a control."""
    if any(isinstance(source, Simulator) for source in sources):
        raise InputError(NO_SIMULATOR)
    return open_sources(engine, sources, settings, figures_only).complete({})


def open_sources(
    engine: Engine, sources: Sequence[Any], settings: Settings, figures_only: bool = False
) -> OpenedSources:
    """The same, where the baseline or the candidate may be a simulator, which is left unplayed."""
    if any(isinstance(source, Simulator) for source in sources[2:]):
        raise InputError(NO_SIMULATOR)
    places = [place for place, source in enumerate(sources) if not isinstance(source, Simulator)]
    sides, memory = list_sides(len(sources), settings), MemoryPlan.of(engine, settings)
    is_alone, usual = all(map(is_stored, sources)), USUAL_SAMPLE_SPINS
    if len(places) < len(sources) and not settings.sample_spins:
        usual = USUAL_MIN_SPINS  # Every look goes through the sample, and only one needs it all.
        memory = replace(memory, sample_spins=min(memory.sample_spins, usual))
    sides, sources = (
        [sides[at] for at in places],
        [as_pipe(sources[at]) or sources[at] for at in places],
    )
    with engine.stage(STAGE, counts_tasks=False) if places else nullcontext():
        stored, plans = {}, []
        for index, (source, listing) in enumerate(zip(sources, list_sources(sources), strict=True)):
            plan: ReadPlan | Run
            if listing and is_stored(source):
                plan, stored[index] = read_stored(source, listing, settings, sides[index], is_alone)
            else:
                own = settings.for_side(sides[index])
                plan = plan_run(engine, source, listing, own, memory.block_rows, sides[index])
            plans.append(plan)
        require_comparable(plans, sides)
        # Samples of one size pair off, and give the classifier as much of each run.
        limits = [own.most_spins for own in stored.values() if own.most_spins]
        sample_spins = FIGURES_SAMPLE_SPINS if figures_only else min([memory.sample_spins, *limits])
        progress = _ReadingProgress(engine, plans)

        def open_one(index: int) -> RemoteProfile:
            plan = plans[index]
            if isinstance(plan, Run):
                data = stored[index].data if index in stored else None
                load = partial(
                    load_profile,
                    plan,
                    data,
                    sample_spins,
                    memory.sample_units,
                    settings.for_side(sides[index]),
                )
                return RemoteProfile(plan, engine.submit(load))
            pace = memory.pace(plan.sure_rows, len(progress.expected))
            read = partial(read_run, engine, sources[index], plan, side=sides[index])
            profiler = make_profiler(plan.layout, CHECKS, settings, sample_spins, figures_only)
            profiler = replace(profiler, sample_units=memory.sample_units)
            run, future = read(
                profiler, replace(pace, on_progress=partial(progress.advance, index))
            )
            profile = engine.submit(partial(_finish, run), future)
            return RemoteProfile(
                run, profile, None if plan.pipe else lambda own: read(own, pace)[1]
            )

        profiles = engine.together(*(partial(open_one, index) for index in range(len(plans))))
    cause = "--sample-spins"
    if not settings.sample_spins and sample_spins < usual:
        cause = "all that a stored profile holds" if sample_spins in limits else FITS_MEMORY
    note = f"The sample is about {sample_spins:,} spins of a run ({cause})."
    opened = dict(zip(places, profiles, strict=True))
    return OpenedSources(opened, sample_spins, memory.sample_units, None if figures_only else note)


class _ReadingProgress:
    def __init__(self, engine: Engine, plans: Sequence[ReadPlan | Run]) -> None:
        self._engine = engine
        self.expected = {
            index: sum(
                piece.rows * (1 + piece.likely_followers)
                for chain in plan.chains
                for piece in chain
            )
            for index, plan in enumerate(plans)
            if isinstance(plan, ReadPlan)
        }
        self._rows = dict.fromkeys(self.expected, 0)

    def advance(self, index: int, rows: int) -> None:
        self._rows[index] = rows
        # A pipe's size is unknown, so it never quite gets there.
        total = sum(max(self.expected[own], 1.05 * read) for own, read in self._rows.items())
        self._engine.progress.advance(STAGE, sum(self._rows.values()) / total)


def _finish(run: Run, whole: PartialResult) -> Profile:
    return Profile(run, whole.result.finish())


def sample_of(engine: Engine, profile: RemoteProfile) -> Future:
    return engine.submit(_sample, profile.future)


def _sample(profile: Profile) -> Block:
    return replace(profile.spins.sample.block, stake=None, rounds=None, by=None)


def read_buckets(engine: Engine, profile: RemoteProfile, buckets: Sequence[int]) -> Future:
    """The run's units in these buckets of its digests."""
    assert profile.reread is not None
    return engine.submit(_result, profile.reread(BucketFilter(buckets)))


def _result(whole: PartialResult) -> Any:
    return whole.result
