"""A simulator that replays the shards of a stored profile, perhaps only the first of them.

The profile holds a mere sample of its spins, but each shard's digest stands for all of that shard.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from gia_dist.checks.columns.roles import assign_roles
from gia_dist.engine import Engine
from gia_dist.jobs.featurize import drop_control
from gia_dist.jobs.profiling import RemoteProfile
from gia_dist.profiles.profile import Profile
from gia_dist.results.base import Shard
from gia_dist.results.verdict import RunFigures
from gia_dist.settings import Settings
from gia_dist.verdict.columns import describe_parts
from gia_dist.verdict.distribution import distributions_of, run_figures
from gia_dist.verdict.examination import Examination
from gia_dist.verdict.looks import Extent
from gia_dist.wording import pluralize

# What the description of a replay says of a shorter candidate.
MISSING = re.compile(r"; (the candidate stops short|[\w, -]+ of the baseline \w+ missing)[^;]*")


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
            futures = [profile.future for profile in profiles[:2]]
            both = engine.submit(partial(_measure_runs, drop_control(settings)), *futures)
            return _as_replay(examine([simulated] * 2), *engine.gather([both])[0]), extent
        found = examine(profiles)
        replay, facts = found.replay, dict(found.facts)
        if is_partial and replay:
            if not (replay.differing or replay.differing_units):
                # The spins that are still to come are not missing.
                facts.pop("not_identical", None)
                if words := facts.get("outcomes_differ"):
                    facts["not_identical"] = words
                extent = replace(extent, is_unexplained=not words)
            found = replace(found, facts=facts)
            return _excuse_missing(found) if self.place == 0 else found, extent
        if len(played) == len(self.shards) and _differs_unexpectedly(found, settings):
            extent = replace(extent, is_last=True)  # Further spins would have no partners.
        return found, extent


def _differs_unexpectedly(found: Examination, settings: Settings) -> bool:
    if settings.expect_rng_change or settings.expect_rtp:
        return False
    facts = found.facts
    return "outcomes_differ" in facts or ("spins_differ" in facts and "expect_change" not in facts)


def _excuse_missing(found: Examination) -> Examination:
    """It was the job that stopped short of the stored run, and not the candidate."""
    assert found.replay is not None
    stored, played = (figures.spins or 0 for figures in found.figures)
    excuse = partial(MISSING.sub, f"; {played:,} of the stored {stored:,} spins were replayed")
    filed = []
    for item in found.filed:
        about = item.evidence.explanation
        about = replace(about, message=excuse(about.message))
        filed.append(replace(item, evidence=replace(item.evidence, explanation=about)))
    replay = replace(found.replay, message=excuse(found.replay.message), missing=0)
    return replace(found.with_replay(replay), filed=filed)


def _measure_runs(settings: Settings, *profiles: Profile) -> tuple[list[RunFigures], float]:
    """Also the largest net result of either."""
    highest = max(profile.spins.sums.highest for profile in profiles)
    roles = assign_roles(profiles, settings)
    return [
        replace(run_figures(own, distributions_of(own), highest), parts=describe_parts(roles, side))
        for side, own in enumerate(profiles)
    ], highest


def _as_replay(found: Examination, figures: list[RunFigures], highest: float) -> Examination:
    """From the examination of the simulated run against itself."""
    assert found.replay is not None
    spins = [own.spins or 0 for own in figures]
    message = (
        f"the runs are identical as far as they were replayed: the first "
        f"{pluralize(min(spins), 'spin')} of the stored {max(spins):,}"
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
