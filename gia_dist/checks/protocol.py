"""What a check declares, and what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from gia_dist.checks.evidence import Evidence, Family
from gia_dist.checks.matching import MatchedPairs
from gia_dist.checks.pair import Pair
from gia_dist.checks.repeats import Repeats
from gia_dist.profiles.coding import Context
from gia_dist.profiles.profile import Profile
from gia_dist.results.outliers import Extremes


class Confounder(Enum):
    """A difference in set-up that can look like a change. `verdict/confounding.py` finds them."""

    UNITS = auto()
    ROUNDING = auto()
    HIDDEN_STAKES = auto()
    HIDDEN_STOPS = auto()
    REPLAYED_SESSIONS = auto()
    STOPPING_WITH_MEMORY = auto()
    BETTING_WITH_MEMORY = auto()
    PLAY_WITH_MEMORY = auto()
    PLAY_WITH_PATTERN = auto()
    OTHER_LEVELS = auto()
    # The direct checks allow for the rest, which the two models cannot.
    GAME_FOLLOWS_PLAY = auto()
    SHARED_DRAWS = auto()
    SESSION_ENDS = auto()
    STOPPING = auto()
    UNMATCHED_BETS = auto()


# These can move any statistic that compares the runs as they stand.
USUAL_CONFOUNDERS = (
    Confounder.UNITS,
    Confounder.HIDDEN_STAKES,
    Confounder.HIDDEN_STOPS,
    Confounder.REPLAYED_SESSIONS,
    Confounder.STOPPING_WITH_MEMORY,
    Confounder.PLAY_WITH_PATTERN,
)
OF_AMOUNTS = (Confounder.UNITS, Confounder.ROUNDING, Confounder.HIDDEN_STAKES)


@dataclass(frozen=True)
class Comparison:
    """Two runs of spins, with all that more than one check reads."""

    profiles: tuple[Profile, Profile]
    pair: Pair
    checks: Sequence["Check"]
    matched: MatchedPairs | None  # Where the runs share a seed.
    repeats: list[Repeats]
    extremes: Extremes | None
    outcomes: Sequence[Evidence] = ()  # Of the logged columns.


class Check:
    """One kind of evidence. A subclass states the first three fields, and gives some tests."""

    name: str
    share: float  # Of alpha. A check that does not run gives its share to the others.
    subject: str  # It ends the sentence "nothing found in ...".
    contexts: tuple[Context, ...] = ()  # What every profile must count for it.
    confounders: tuple[Confounder, ...] = USUAL_CONFOUNDERS  # What could explain its evidence.
    follows_pay_table = False  # A new pay table moves it, so `--expect-rtp` stops it gating.
    needs_columns = False  # It runs only on logged columns, and else takes no share of alpha.
    roles: tuple[str, ...] = ()  # Of the input columns that it is about, beside the win.
    evidence_weight = 0.0  # The part of its share that `evidence` spends.
    not_run = "the runs have too few spins"  # Why, if it gives no test.

    def families(self, pair: Pair) -> Sequence[Family | None]:
        """Tests on sums by group. Each is also run within strata, and between matched pairs."""
        return []

    def evidence(self, comparison: Comparison) -> list[Evidence]:
        """Any other tests, with p-values that already allow for one another."""
        return []


def weighted_families(check: Check, pair: Pair) -> list[Family]:
    """The check's families, with weights that add up to their part of its share."""
    families = [family for family in check.families(pair) if family]
    scale = (
        (1 - check.evidence_weight) / sum(family.weight for family in families) if families else 0
    )
    return [replace(family, weight=family.weight * scale) for family in families]
