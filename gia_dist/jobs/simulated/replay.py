"""A simulator that replays the shards of a stored profile, perhaps only the first of them.

The profile holds a mere sample of its spins, but each shard's digest stands for all of that shard.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gia_dist.engine import Engine
from gia_dist.jobs.profiling import RemoteProfile
from gia_dist.profiles.profile import Profile
from gia_dist.results.base import Shard
from gia_dist.results.verdict import RunFigures
from gia_dist.settings import Settings
from gia_dist.verdict.distribution import distributions_of, run_figures
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.looks import Extent
from gia_dist.wording import counted


@dataclass(frozen=True)
class StoredReplay:
    place: int  # Of the stored run: 0 for the baseline.
    shards: list[Shard]

    @classmethod
    def of(cls, place: int, profile: RemoteProfile) -> "StoredReplay | None":
        """None unless the run was simulated by gia."""
        shards = profile.run.reading.shards
        return cls(place, shards) if shards else None

    def examine(
        self,
        engine: Engine,
        examine: Callable[[Sequence[RemoteProfile]], Examination],
        profiles: Sequence[RemoteProfile],
        extent: Extent,
        settings: Settings,
    ) -> tuple[Examination, Extent]:
        simulated = profiles[1 - self.place]
        played = simulated.run.reading.shards
        is_partial = len(played) < len(self.shards)
        if is_partial and played == self.shards[: len(played)]:
            # The simulated profile is then also that of the stored run's first shards.
            both = engine.submit(_measure_runs, *(profile.future for profile in profiles[:2]))
            return _as_replay(examine([simulated] * 2), *engine.gather([both])[0]), extent
        found = examine(profiles)
        replay = found.replay
        if is_partial and replay and not (replay.differing or replay.differing_units):
            # The spins that are still to come are not missing.
            facts = {code: words for code, words in found.facts.items() if code != "not_identical"}
            return replace(found, facts=facts), replace(extent, is_unexplained=True)
        is_meant = settings.expect_rng_change or settings.expect_rtp
        if len(played) == len(self.shards) and "spins_differ" in found.facts and not is_meant:
            extent = replace(extent, is_last=True)  # Further spins would have no partners.
        return found, extent


def _measure_runs(*profiles: Profile) -> tuple[list[RunFigures], float]:
    """Also the largest net result of either."""
    highest = max(profile.spins.sums.highest for profile in profiles)
    return [run_figures(own, distributions_of(own), highest) for own in profiles], highest


def _as_replay(found: Examination, figures: list[RunFigures], highest: float) -> Examination:
    """From the examination of the simulated run against itself."""
    assert found.replay is not None
    spins = [own.spins or 0 for own in figures]
    message = (
        f"the runs are identical as far as they were replayed: the first "
        f"{counted(min(spins), 'spin')} of the stored {max(spins):,}"
    )
    gaps = [
        replace(
            gap,
            size=replace(
                gap.size, largest_seen=highest, largest_gain=max(gap.size.largest_gain, highest)
            ),
        )
        for gap in found.gaps
    ]
    return replace(
        found.with_replay(replace(found.replay, message=message)), figures=figures, gaps=gaps
    )
