"""Sessions: a few that play another game, and some that replay one random stream."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from gia_dist.arrays import Floats
from gia_dist.checks import context_kernels as kernels
from gia_dist.checks.context_kernels import FEWEST_STEPS, RATE_BANDS
from gia_dist.checks.contrasts import Contrast, contrast_family
from gia_dist.checks.evidence import Evidence, Explanation, Family
from gia_dist.checks.pair import COUNT, RUN_NAMES, Pair, ScoreSums
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Comparison, Confounder
from gia_dist.checks.scoring import LEVEL, Scoring
from gia_dist.jit import read_only
from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.kernels import Codes
from gia_dist.wording import pluralize

LARGEST_Z = 5
BEYOND_CHANCE = 6
# Two sessions draw one seed now and then. So many replays, or three of one stream, are a fault.
SURE_REPLAYS = 8


@dataclass(frozen=True)
class SoFar:
    """A total over the session so far, as a rolling z-score."""

    context: Context
    z_scores: Callable[[Scoring, np.ndarray], Floats]  # Of the context's categories.
    names: tuple[str, str]  # Where single spins are seen, and where they are not.

    def name(self, scoring: Scoring) -> str:
        return self.names[not scoring.single_spins]

    def by_z_score(self, pair: Pair) -> ScoreSums:
        def whole(keys: np.ndarray) -> np.ndarray:
            return np.rint(self.z_scores(pair.scoring, keys)).clip(-LARGEST_Z, LARGEST_Z) + 0.0

        return pair.by_context(self.context, whole)

    def family(
        self, pair: Pair, sums: ScoreSums, contrasts: list[Contrast], weight: float = 1.0
    ) -> Family | None:
        axis = f"the session's {self.name(pair.scoring)} so far, in deviations"
        labels = [f"{z:+.0f}" if z else "0" for z in sums.keys]
        return contrast_family(pair, sums, axis, labels, contrasts, weight=weight)


def _hit_rate_so_far(coded: CodedBlock) -> Codes:
    categories = coded.new_codes()
    kernels.follow_hit_rate(coded.offsets, coded.hits, categories)
    return categories


def _hit_rate_z(scoring: Scoring, keys: np.ndarray) -> Floats:
    doublings, angle = np.divmod(keys - RATE_BANDS, RATE_BANDS)
    least = FEWEST_STEPS * 2.0**doublings
    usual = scoring.shares[scoring.prizes > -scoring.single_spins].sum()
    rates = np.sin(angle / 2 / np.sqrt(least)) ** 2
    return (rates - usual) * np.sqrt(math.sqrt(2) * least / max(usual * (1 - usual), 1e-12))


def _cap_and_grain(single_spins: bool) -> tuple[float, float]:
    return (49.0, 0.25) if single_spins else (math.inf, 2.0**-20)


def _balance_so_far(coded: CodedBlock) -> Codes:
    categories, net = coded.new_codes(), read_only(coded.block.net)
    kernels.follow_balance(coded.offsets, net, *_cap_and_grain(coded.single_spins), categories)
    return categories


def _balance_z(scoring: Scoring, keys: np.ndarray) -> Floats:
    quadruplings, band = np.divmod(keys - RATE_BANDS, RATE_BANDS)
    cap, grain = _cap_and_grain(scoring.single_spins)
    capped = np.minimum(scoring.values, cap)
    mean = capped @ scoring.shares
    deviation = math.sqrt((capped - mean) ** 2 @ scoring.shares) or 1.0
    balance = np.sign(band - 128) * grain * 2 ** ((np.abs(band - 128) - 0.5) / 2)
    return (balance - mean * np.sqrt(2 * FEWEST_STEPS * 4.0**quadruplings)) / deviation


HIT_RATE = SoFar(
    Context("hit rate so far", _hit_rate_so_far), _hit_rate_z, ("hit rate", "share of gains")
)
BALANCE = SoFar(Context("balance so far", _balance_so_far), _balance_z, ("return", "balance"))


class SessionsCheck(Check):
    name = "sessions"
    share = 0.08
    subject = "sessions that play another game or replay a stream"
    roles = ("session",)
    contexts = (HIT_RATE.context, BALANCE.context)
    confounders = (*USUAL_CONFOUNDERS, Confounder.PLAY_WITH_MEMORY)
    evidence_weight = 0.3
    not_run = "the sessions are too short"

    def families(self, pair: Pair) -> list[Family | None]:
        """A lucky session goes back to normal; one that plays another game does not.

        A whole session's return would move with when its player stops. This does not.
        """
        found = []
        for measure in (HIT_RATE, BALANCE):
            sums, name = measure.by_z_score(pair), measure.name(pair.scoring)
            contrasts = [
                Contrast(
                    f"in sessions whose {name} had run about {z} or more deviations {side}",
                    np.maximum(sign * sums.keys - z + 1, 0),
                )
                for sign, side in ((1, "high"), (-1, "low"))
                for z in range(2, LARGEST_Z + 1)
            ]
            found.append(measure.family(pair, sums, contrasts))
        return found

    def evidence(self, comparison: Comparison) -> list[Evidence]:
        before, after = comparison.repeats
        if not (before.sequences and after.sequences):
            return []
        total = before.repeating + after.repeating
        # With a small pool of seeds, repeats grow with the run; with a large one, with its square.
        sizes = np.array(
            [[run.units, run.sequences, run.sequences**2.0] for run in (before, after)]
        )
        tails = [
            bdtrc(run.repeating - 1, total, share).max() if run.repeating else 1.0
            for run, share in zip((before, after), sizes / sizes.sum(axis=0), strict=True)
        ]
        p_value = min(1.0, 2 * float(min(tails)) / self.evidence_weight)
        is_fault = after.most_copies > 2 or after.repeating >= SURE_REPLAYS
        is_sure = is_fault and not before.repeating and 2 * before.sequences >= after.sequences
        message = (
            f"{pluralize(after.repeating, 'session')} of the candidate repeated a long run of "
            f"spins from another{after.name_sessions()}, against {before.repeating:,} in the "
            "baseline: look at how sessions are seeded"
        )
        explanation = Explanation(message, is_cause=True)
        return [Evidence(self.name, 0.0 if is_sure else p_value, explanation, is_robust=is_sure)]


def lone_streaks(pair: Pair) -> str | None:
    """Sessions in one run that stayed far out for longer than independent spins can.

    Two or three such sessions prove no change, since a rare feature may fall in one run only.
    """
    sums, variance = HIT_RATE.by_z_score(pair), pair.scoring.variance[LEVEL]
    for sign, word in ((1, "often"), (-1, "rarely")):
        scores = []
        for table in sums.tables:
            totals = table.sum(axis=0)
            mean = totals[:, 1 + LEVEL].sum() / max(totals[:, COUNT].sum(), 1)
            far = totals[sign * sums.keys >= 4].sum(axis=0)
            excess = max(sign * (far[1 + LEVEL] - mean * far[COUNT]), 0.0)
            # Bernstein's bound, which holds for rare wins too.
            scores.append(excess / np.sqrt(far[COUNT] * variance + excess / 3 + 1e-12))
        if max(scores) > BEYOND_CHANCE and min(scores) < BEYOND_CHANCE / 2:
            return (
                f"a few of the {RUN_NAMES[np.argmax(scores)]}'s sessions win too {word} for "
                "chance, but too few to tell a change from a rare feature"
            )
    return None
