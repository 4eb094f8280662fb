"""Which differences in set-up the runs have, and which evidence each of them could explain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gia_dist.checks.evidence import Evidence
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.protocol import OF_AMOUNTS, Check, Comparison, Confounder
from gia_dist.profiles.kernels import STAKED, STEPS
from gia_dist.runs.run import Run
from gia_dist.settings import Settings
from gia_dist.verdict import unrecorded
from gia_dist.verdict.balance import CLEAR, HINT, Balance
from gia_dist.verdict.difference import unmatched_share
from gia_dist.verdict.findings import Filed
from gia_dist.wording import amount, amounts, pluralize

MOST_REPEATING = 0.2
MOST_UNMATCHED = 0.05

# The direct checks still hold under these, so the models' evidence is merely set aside.
EXPLAINING = {
    Confounder.GAME_FOLLOWS_PLAY,
    Confounder.SHARED_DRAWS,
    Confounder.SESSION_ENDS,
    Confounder.STOPPING,
    Confounder.UNMATCHED_BETS,
}
HIDDEN_STOPS = (
    "the runs' players seem to stop differently, and this layout drops the spins that end a "
    "session, which biases every figure"
)
# The rules that a confounder calls on by itself, with or without evidence.
REASONS = {
    Confounder.UNITS: "other_units",
    Confounder.HIDDEN_STAKES: "hidden_stakes",
    Confounder.REPLAYED_SESSIONS: "replayed_sessions",
}


@dataclass(frozen=True)
class Memory:
    """Whether earlier spins foretell later ones in both runs, and so by design."""

    within_strata: bool
    as_they_stand: bool


@dataclass(frozen=True)
class Confounders:
    present: dict[Confounder, str]  # With the words for each.
    facts: dict[str, str]  # For the rules.
    bounds: list[Evidence]  # Tests of what the confounders cannot account for.
    notes: list[str]
    expected: str  # The columns that were meant to change.
    choices: str = ""  # The columns of bets whose mix differs, and moves the win.

    def file(self, evidence: Evidence, check: Check, settings: Settings) -> Filed:
        follows = check.follows_pay_table or evidence.follows_pay_table
        if follows and self.expected and not check.needs_columns:
            return Filed(evidence, "explained", f"it may follow from the change in {self.expected}")
        if follows and settings.expect_rtp and not self.expected:
            return Filed(evidence, "unchecked", "only the RTP was declared")
        if evidence.is_robust:
            return Filed(evidence)
        if self.choices and not check.needs_columns:
            return Filed(evidence, "doubtful", f"the mix of {self.choices} differs too")
        for confounder in check.confounders:
            applies = evidence.in_both_runs or confounder != Confounder.PLAY_WITH_PATTERN
            applies &= evidence.is_of_amounts or confounder not in OF_AMOUNTS
            if applies and confounder in self.present:
                role = "explained" if confounder in EXPLAINING else "doubtful"
                return Filed(evidence, role, self.present[confounder])  # type: ignore[arg-type]
        return Filed(evidence)


def find_confounders(
    comparison: Comparison, balance: Balance, memory: Memory, settings: Settings, expected: str
) -> Confounders:
    pair, runs = comparison.pair, [profile.run for profile in comparison.profiles]
    samples, is_thesis = [sample.block for sample in pair.samples], runs[0].step_spins > 1
    confounded, has_memory = balance.list_confounders(CLEAR), memory.within_strata
    stops, lengths = balance.stop_differently, balance.mix["position"] < HINT
    played_otherwise = stops or balance.differs("position") or bool(confounded)
    follows_play = bool(confounded) or (has_memory and played_otherwise)
    # With few sessions, the bias from a stop can show before the stop itself does.
    hidden_stops = is_thesis and (stops or (lengths and balance.stopping < 2 * HINT))
    hidden_stakes = not runs[0].in_stakes and unrecorded.stakes_may_differ(samples)
    # Stakes that both runs played are compared within their levels; others cannot be.
    other_stakes = balance.differs("stake") and "stake" not in balance.list_confounders(HINT)
    rounding = 0.0
    if other_stakes and unmatched_share(pair, {"stake"}) > MOST_UNMATCHED:
        rounding = unrecorded.rounding_error(samples)
    factor = unrecorded.unit_factor(pair)
    whole_sessions = settings.series == "joined" or settings.length == 0
    by_design = "both runs show such a pattern, and " + (
        "its strength depends on how they were played"
        if played_otherwise
        else "a new pay table can change its strength"
    )
    may_move_pattern = played_otherwise or bool(settings.expect_rtp or expected)
    unmatched_bets = bool(comparison.extremes and comparison.extremes.assumes_same_bets)
    table: dict[Confounder, tuple[object, str]] = {
        Confounder.UNITS: (
            factor,
            f"the candidate's wins are about {amount(factor or 1)} times the baseline's, so the "
            "runs may be in different units",
        ),
        Confounder.ROUNDING: (
            rounding,
            "they were played at other stakes, where wins round to other whole coins",
        ),
        Confounder.HIDDEN_STAKES: (
            hidden_stakes,
            "the size of the losses points to other stakes or units, which runs with no stakes "
            "cannot tell from a change in the game",
        ),
        Confounder.HIDDEN_STOPS: (hidden_stops, HIDDEN_STOPS),
        Confounder.REPLAYED_SESSIONS: (
            all(run.repeating > MOST_REPEATING * run.units for run in comparison.repeats),
            "in both runs many sessions replay one another, so they are not independent",
        ),
        Confounder.STOPPING_WITH_MEMORY: (
            has_memory and stops,
            "the runs' players stop differently, and in both runs earlier spins foretell later "
            "ones, so stopping changes which spins are played",
        ),
        Confounder.BETTING_WITH_MEMORY: (
            memory.as_they_stand and balance.may_bet_otherwise,
            "in both runs earlier spins foretell later ones, and the players bet otherwise",
        ),
        Confounder.PLAY_WITH_MEMORY: (has_memory and may_move_pattern, by_design),
        Confounder.PLAY_WITH_PATTERN: (may_move_pattern, by_design),
        Confounder.OTHER_LEVELS: (
            confounded - {"position"},
            "the game depends on the stake or mode, and the runs' players chose others",
        ),
        Confounder.GAME_FOLLOWS_PLAY: (
            follows_play,
            "outcomes depend on how the game is played, and the runs were played differently",
        ),
        Confounder.SHARED_DRAWS: (
            any(run.shares_draws for run in runs),
            "sessions share their draws, and this check needs independent ones",
        ),
        # Rounding starts afresh in each session, so it shows how often sessions start.
        Confounder.SESSION_ENDS: (
            (lengths or stops) if whole_sessions else (lengths and is_thesis),
            "the runs' sessions have other lengths, or end in other ways",
        ),
        Confounder.STOPPING: (stops, "the runs' players stop differently"),
        Confounder.UNMATCHED_BETS: (
            unmatched_bets and balance.may_bet_otherwise,
            "the runs' players bet otherwise, and their sessions cannot be matched by their bets",
        ),
    }
    present = {confounder: words for confounder, (holds, words) in table.items() if holds}
    facts = {code: present[own] for own, code in REASONS.items() if own in present}
    if is_thesis and stops:
        facts["hidden_stops"] = HIDDEN_STOPS
    names = {"position": "place in a session", "stake": "stake", "by": str(settings.by)}
    for covariate in sorted(confounded - {"position"}):
        if (share := unmatched_share(pair, {covariate})) > MOST_UNMATCHED:
            facts["unmatched_levels"] = (
                f"the game depends on the {names[covariate]}, and one run has {share:.0%} of its "
                "play at levels that the other lacks"
            )
    if words := _one_shares_draws(runs):
        facts["shared_draws"] = words
    bounds = [unrecorded.beyond_rounding(pair, rounding)] if rounding and not factor else []
    if (hidden_stakes or hidden_stops) and not follows_play:
        bounds.append(unrecorded.beyond_hidden_play(pair, hidden_stakes, hidden_stops))
    return Confounders(present, facts, bounds, list(_notes(comparison, balance, names)), expected)


def _one_shares_draws(runs: Sequence[Run]) -> str | None:
    for name, own, other in zip(RUN_NAMES, runs, runs[::-1], strict=True):
        if own.draws and other.draws and own.draws.surely_exceeds(other.draws):
            return (
                f"in the {name} alone, spins of different sessions that have one round number "
                "tend to end alike, as if they shared a draw or a seed"
            )
    return None


def _notes(comparison: Comparison, balance: Balance, names: dict[str, str]) -> Iterator[str]:
    runs = [profile.run for profile in comparison.profiles]
    if balance.differs("position") and runs[0].sessions and runs[1].sessions:
        means = amounts(*(run.spins / (run.sessions or 1) for run in runs))
        yield (
            f"The sessions' lengths differ: on average {means[0]} spins in the baseline and "
            f"{means[1]} in the candidate."
        )
    if balance.differs("stake"):
        totals = [part.by_group.sum(axis=1) for part in comparison.pair.sums]
        means = amounts(*(own[STAKED] / own[STEPS] for own in totals))
        yield (
            f"The mix of stakes differs: on average {means[0]} in the baseline and "
            f"{means[1]} in the candidate. Amounts are compared in stakes."
        )
    if balance.differs("by"):
        yield f"The mix of {names['by']} differs between the runs."
    if balance.stop_differently:
        yield "The runs' players stop differently, as under another loss limit."
    for covariate in sorted(balance.list_confounders(CLEAR)):
        yield (
            f"Outcomes depend on the {names[covariate]}, so the runs are compared within its "
            "levels, with common weights."
        )
    for name, run in zip(RUN_NAMES, comparison.repeats, strict=True):
        if run.repeating:
            yield (
                f"{pluralize(run.repeating, 'session')} of the {name} repeated a long run of spins "
                f"from another{run.name_sessions()}."
            )
