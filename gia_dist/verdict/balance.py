"""Covariate balance: how the runs were played, and whether the game's outcomes follow that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from gia_dist.arrays import Floats
from gia_dist.checks.contrasts import Contrast, contrast_family
from gia_dist.checks.pair import COUNT, Pair
from gia_dist.profiles.coding import CodedBlock, Context
from gia_dist.profiles.kernels import Codes
from gia_dist.stats import significance

COVARIATES = ("position", "stake", "by")
# A mere hint is enough to take care, which costs a little power. Saying so takes clear evidence.
HINT, CLEAR = 0.05, 0.001
LAST_STEPS = 3


def _steps_left(coded: CodedBlock) -> Codes:
    block, categories = coded.block, coded.new_codes()
    categories.fill(LAST_STEPS + 1)
    for left in range(1, LAST_STEPS + 1):
        categories[block.offsets[1:][block.lengths >= left] - left] = left
    return categories


# Not known before the spin, on purpose: it shows what players stop on.
ENDING = Context("steps left", _steps_left)


@dataclass(frozen=True)
class Balance:
    """P-values, by covariate."""

    mix: dict[str, float]  # That the runs' players spread their spins alike over it.
    effect: dict[str, float]  # That the outcomes do not depend on it.
    stopping: float  # That sessions end on the same kind of spin.

    def differs(self, covariate: str) -> bool:
        return self.mix[covariate] < CLEAR

    @property
    def stop_differently(self) -> bool:
        return self.stopping < CLEAR

    @property
    def alike(self) -> bool:
        return min(*self.mix.values(), self.stopping) >= HINT

    @property
    def may_bet_otherwise(self) -> bool:
        return min(self.mix["stake"], self.mix["by"]) < HINT

    def list_confounders(self, level: float) -> frozenset[str]:
        """The covariates that both the players and the game seem to differ along."""
        return frozenset(c for c in COVARIATES if self.mix[c] < HINT and self.effect[c] < level)


def assess_balance(pair: Pair) -> Balance:
    mix = {name: _test_mix(pair, name) for name in COVARIATES}
    effect = {name: _test_effect(pair, name) if mix[name] < HINT else 1.0 for name in COVARIATES}
    sums = pair.by_context(ENDING)
    contrasts = [Contrast("", sums.keys <= 1), Contrast("", sums.keys <= LAST_STEPS)]
    ending = contrast_family(pair, sums, "", [], contrasts)
    return Balance(
        mix, effect, float((ending.test_unpaired() / ending.shares).min()) if ending else 1.0
    )


def _test_mix(pair: Pair, covariate: str) -> float:
    arrays = []
    for table in pair.by_level(covariate).tables:
        counts = table[:, :, COUNT].T
        # The running totals catch a shift that is spread over many levels.
        shares = np.concatenate([counts, counts.cumsum(axis=0)[1:-2]])
        arrays += [shares, np.broadcast_to(counts.sum(axis=0), shares.shape)]
    p_values = significance.unpaired_test(*arrays)
    return float(p_values.min() * len(p_values))


def _prizes_by_level(pair: Pair, covariate: str) -> Floats:
    """Run x block x level x prize. Stakes are compared within each mode, which may set them."""
    name = "position prizes" if covariate == "position" else "bet prizes"
    tables = [part.tables[name].on(prize=pair.scoring.prizes).values for part in pair.levels.sums]
    counts = np.array(tables, dtype=float)
    if covariate == "stake":
        return counts.swapaxes(1, 2)
    return (counts.sum(axis=1) if covariate == "by" else counts)[:, None]


def _test_effect(pair: Pair, covariate: str) -> float:
    """Spins are taken as independent here, which errs on the side of taking care."""
    counts, scoring = _prizes_by_level(pair, covariate), pair.scoring
    steps = counts.sum(axis=3)
    totals = np.maximum(steps.sum(axis=2, keepdims=True), 1)
    common = counts[..., scoring.counts >= 20]
    sums = np.concatenate([counts @ scoring.scores[:2].T, common], axis=3)
    means = sums.sum(axis=2, keepdims=True) / totals[..., None]
    residuals = sums - steps[..., None] * means
    variance = means * (1 - means)
    variance[..., :2] = scoring.variance[:2]
    expected = steps[..., None] * variance
    enough = expected >= 10
    enough[..., :2] = steps[..., None] >= 100
    squares = np.divide(residuals**2, expected, where=enough, out=np.zeros_like(expected))
    freedom = np.maximum(enough.sum(axis=2) - 1, 0).sum(axis=(0, 1))
    any_level = np.where(freedom, chdtrc(np.maximum(freedom, 1), squares.sum(axis=(0, 1, 2))), 1)
    # The one pattern that would bias a plain comparison: outcomes that follow the runs' mixes.
    leaning = steps[1] / np.maximum(steps.sum(axis=0), 1)
    leaning = leaning - (steps * leaning).sum(axis=2, keepdims=True) / totals
    slopes = np.einsum("rbl,rblc->c", leaning, residuals[..., :2])
    errors = (steps * leaning**2).sum() * scoring.variance[:2]
    along = chdtrc(1, slopes**2 / np.maximum(errors, 1e-12))
    return 3 * float(min(along.min(), any_level.min() * max(np.count_nonzero(freedom), 1)))
