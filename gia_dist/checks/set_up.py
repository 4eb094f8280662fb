"""Which evidence a difference in set-up could explain, and what to tell the user of it."""

from dataclasses import dataclass

import numpy as np

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.hidden import Hidden
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.players import CLEAR, HINT, LENGTHS, MODES, STAKES, Players, unmatched
from gia_dist.checks.sessions import Repeats
from gia_dist.checks.verdict import FOLLOWS_PAY_TABLE
from gia_dist.checks.wording import amount, amounts
from gia_dist.runs.run import Run
from gia_dist.settings import Settings

MOST_REPEATING = 0.2
HIDDEN_STOPS = (
    "the runs' players seem to stop differently, and this layout drops the spins that end a "
    "session, which biases every figure (use the rounds layout)"
)


@dataclass(frozen=True)
class SetUp:
    pair: Pair
    players: Players
    settings: Settings
    hidden: Hidden
    game_has_memory: bool  # In both runs, so by design.
    seems_to_have_memory: bool  # The same, before the stakes are allowed for.
    repeats: list[Repeats]

    @property
    def maybe_hidden_stops(self) -> bool:
        """With few sessions, the bias from a stop can show before the stop itself does."""
        players = self.players
        hinted = players.mix[LENGTHS] < HINT and players.stopping < 2 * HINT
        return self.pair.plan.step_spins > 1 and (players.stop_differently or hinted)

    @property
    def game_follows_play(self) -> bool:
        """Whether outcomes depend on something that the runs' players did differently."""
        return bool(self.players.confounded(CLEAR)) or (
            self.game_has_memory and self._played_otherwise
        )

    @property
    def spoiler(self) -> str | None:
        """Why comparing the runs as they stand proves nothing either way."""
        factor = _unit_factor(self.pair)
        if factor:
            return (
                f"the candidate's wins are about {amount(factor)} times the baseline's, so the "
                "runs may be in different units"
            )
        if self.hidden.stakes:
            return (
                "the size of the losses points to other stakes or units, which this layout cannot "
                "tell from a change in the game (if every stake is the same, give it with --stake)"
            )
        if self.maybe_hidden_stops and self.players.stop_differently:
            return HIDDEN_STOPS
        if all(run.repeating > MOST_REPEATING * run.units for run in self.repeats):
            return "in both runs many sessions replay one another, so they are not independent"
        return None

    @property
    def gap(self) -> str | None:
        """What the runs have not both played, in a game where it matters."""
        for axis, name in ((STAKES, "stake"), (MODES, self.settings.by)):
            if axis in self.players.confounded(CLEAR) and unmatched(self.pair, axis):
                return (
                    f"the game depends on the {name}, and one run has levels that the other lacks"
                )
        return None

    def doubt(self, evidence: Evidence) -> str | None:
        """Why the set-up, rather than the game, could be behind this evidence."""
        if evidence.robust:
            return None
        if evidence.check in FOLLOWS_PAY_TABLE and self._rounded_otherwise:
            return "they were played at other stakes, where wins round to other whole coins"
        if evidence.check == "replay":
            # Twins are compared on the spins that both played, so only their stakes matter.
            if {STAKES, MODES} & set(self.players.confounded(CLEAR)):
                return "the game depends on the stake or mode, and the runs' players chose others"
            return self.spoiler if self.hidden.stakes or _unit_factor(self.pair) else None
        if self.spoiler or self.maybe_hidden_stops:
            return self.spoiler or HIDDEN_STOPS
        if (
            evidence.check == "stake"
            and self.seems_to_have_memory
            and self.players.may_bet_otherwise
        ):
            return "in both runs earlier spins foretell later ones, and the players bet otherwise"
        if self.game_has_memory and self.players.stop_differently:
            return (
                "the runs' players stop differently, and in both runs earlier spins foretell "
                "later ones, so stopping changes which spins are played"
            )
        by_design = evidence.shared or (
            self.game_has_memory and evidence.check in ("memory", "sessions")
        )
        if by_design and self._played_otherwise:
            return "both runs show such a pattern, and its strength depends on how they were played"
        if by_design and self.settings.expect_rtp:
            return "both runs show such a pattern, and a new pay table can change its strength"
        return None

    @property
    def _rounded_otherwise(self) -> bool:
        """Stakes that both runs played are compared within their levels; others cannot be."""
        apart = self.players.differ(STAKES) and STAKES not in self.players.confounded(HINT)
        return self.hidden.rounding and apart and unmatched(self.pair, STAKES)

    @property
    def _played_otherwise(self) -> bool:
        players = self.players
        return (
            players.stop_differently or players.differ(LENGTHS) or bool(players.confounded(CLEAR))
        )

    def explains(self, check: str, assumes_same_bets: bool) -> bool:
        """The classifier and the extremes cannot allow for the set-up as the direct checks do."""
        if check not in ("classifier", "extremes"):
            return False
        players = self.players
        if self.game_follows_play:
            return True
        if check == "extremes":
            return players.stop_differently or (assumes_same_bets and players.may_bet_otherwise)
        other_lengths = players.mix[LENGTHS] < HINT
        if self.settings.series == "joined" or self.settings.length == 0:
            return other_lengths or players.stop_differently
        # Rounding starts afresh in each session, so it shows how often sessions start.
        return other_lengths and self.pair.plan.step_spins > 1

    def notes(self, runs: list[Run]) -> list[str]:
        players, found = self.players, []
        if players.differ(LENGTHS) and runs[0].sessions and runs[1].sessions:
            means = amounts(*(run.spins / (run.sessions or 1) for run in runs))
            found.append(
                f"The sessions' lengths differ: on average {means[0]} spins in the baseline and "
                f"{means[1]} in the candidate."
            )
        if players.differ(STAKES):
            means = amounts(
                *(r.amount(kernels.STAKED).sum() / r.steps.sum() for r in self.pair.runs)
            )
            found.append(
                f"The mix of stakes differs: on average {means[0]} in the baseline and "
                f"{means[1]} in the candidate. Amounts are compared in stakes."
            )
        if players.differ(MODES):
            found.append(f"The mix of {self.settings.by} differs between the runs.")
        if players.stop_differently:
            found.append("The runs' players stop differently, as under another loss limit.")
        names = ("place in a session", "stake", self.settings.by)
        found += [
            f"Outcomes depend on the {names[axis]}, so the runs are compared within its levels, "
            "with common weights."
            for axis in players.confounded(CLEAR)
        ]
        found += [
            f"{run.repeating:,} of the {name}'s sessions repeat a long run of spins from another."
            for name, run in zip(RUN_NAMES, self.repeats, strict=True)
            if run.repeating
        ]
        return found


def _unit_factor(pair: Pair) -> float | None:
    """The power of ten between the runs' typical wins, as when one is in cents."""
    if not pair.plan.single_spins:
        return None
    outcomes = pair.plan.outcomes
    first = outcomes.class_above(np.array(-1.0))
    hits = [run.class_counts[first:].sum() / run.steps.sum() for run in pair.runs]
    if min(hits) <= 0.8 * max(hits):
        return None
    tops = np.append(outcomes.edges, np.inf)[first:]
    before, after = (
        np.average(np.log10(np.minimum(tops, run.highest) + 1), weights=run.class_counts[first:])
        for run in pair.runs
    )
    power = round(after - before)
    return 10.0**power if power and abs(after - before - power) < 0.15 else None
