"""The verdict's whole policy: one ordered table, of which the first rule that applies decides."""

from collections.abc import Mapping
from dataclasses import dataclass

from gia_dist.results.base import Verdict

# What was found, each by its rule's code and with the words for it; and, with no words, the
# conditions that rules name in `needs` and `unless`.
Facts = Mapping[str, str]


@dataclass(frozen=True)
class Rule:
    code: str  # The `reason` of an inconclusive verdict. It never changes.
    verdict: Verdict
    advice: str = ""  # What would settle it, where more spins would not.
    needs: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    more_spins_help: bool = False

    def applies(self, facts: Facts) -> bool:
        present = all(name in facts for name in (self.code, *self.needs))
        return present and not any(name in facts for name in self.unless)


_MEANT = ("expect_rng_change", "expect_rtp")

RULES = (
    Rule("above_max_win", "changed"),
    Rule("not_identical", "changed", needs=("expect_identical",)),
    Rule("finding", "changed"),
    Rule("no_odds", "inconclusive", "give the publish folders, or their lookup tables"),
    Rule(
        "unknown_column",
        "inconclusive",
        "name it with --outcome if the game draws it, with --by if the players choose it, or else "
        "with --ignore",
    ),
    Rule("identical", "unchanged", needs=("expect_identical",), unless=("expect_rtp",)),
    Rule("same_table", "unchanged", unless=("expect_rtp",)),
    Rule("other_units", "inconclusive", "write both runs in the same units"),
    Rule(
        "hidden_stakes",
        "inconclusive",
        "if every stake is the same, give it with --stake; if not, write the rounds layout",
    ),
    # Pairs that agree show the game to be the same, whatever hid the ends of their sessions.
    Rule("hidden_stops", "inconclusive", "write the rounds layout", unless=("pairs_agree",)),
    Rule("replayed_sessions", "inconclusive", "give each session a seed of its own"),
    Rule("shared_draws", "inconclusive", "play both runs with the same seats and seeding"),
    Rule("unmatched_levels", "inconclusive", "play the same levels in both", unless=("identical",)),
    Rule("confounded", "inconclusive", "play both runs in the same way"),
    Rule(
        "runs_part",
        "inconclusive",
        "if the generator is used differently on purpose, add --expect-rng-change",
        unless=(*_MEANT, "expect_change"),
    ),
    Rule(
        "spins_differ",
        "inconclusive",
        "no test can tell that from another use of the generator: add --expect-rng-change if that "
        "was meant, or --expect-identical if no spin should differ",
        unless=(*_MEANT, "expect_change"),
    ),
    Rule(
        "outcomes_differ",
        "inconclusive",
        "if that was meant, name the column with --expect-change, or add --expect-rng-change",
        unless=_MEANT,
    ),
    Rule(
        "abnormal_sessions",
        "inconclusive",
        "replay the sessions that `gia outliers` lists; about 15 such sessions show a change",
    ),
    Rule("short_range", "inconclusive", "declare that value's chance, as 0 if it has none"),
    Rule(
        "large_rounding",
        "inconclusive",
        "if they are cents, give that run a unit, as with --candidate-unit 0.01",
    ),
    Rule("rounded_table", "inconclusive", "write the probabilities with more digits"),
    Rule("baseline_too_small", "inconclusive", "store a larger baseline, or simulate both sides"),
    Rule("max_spins", "inconclusive", more_spins_help=True),
    Rule("candidate_short", "inconclusive", more_spins_help=True),
    Rule("too_few_units", "inconclusive", more_spins_help=True),
    Rule("too_few_wins", "inconclusive", more_spins_help=True),
    Rule("margin_not_met", "inconclusive", more_spins_help=True),
    Rule("within_margin", "unchanged"),
)


def first_rule(facts: Facts) -> Rule:
    return next(rule for rule in RULES if rule.applies(facts))
