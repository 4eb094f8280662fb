"""Tests that a context bears on the next outcome in the same way in both runs.

Each statistic is a slope within one run: of a score, on a weight known before the spin. A new pay
table shifts every context alike, so it leaves these at zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from gia_dist.arrays import Floats
from gia_dist.checks.evidence import Explanation, Family, RatioSums
from gia_dist.checks.pair import COUNT, RUN_NAMES, Pair, ScoreSums
from gia_dist.checks.scoring import CAPPED, LEVEL, Scoring
from gia_dist.results.base import Line, Plot
from gia_dist.stats.estimates import ratio
from gia_dist.wording import amount, amounts, percents, wins_above

SCORE_SHARES = np.array([0.45, 0.4, 0.15])
FEWEST_PLOTTED = 30
MOST_PLOTTED = 40


@dataclass(frozen=True)
class Contrast:
    when: str  # The words for the steps that have the larger weights.
    weights: np.ndarray  # One for each category.
    prior: float = 1.0  # Its part of the family, against the other contrasts'.


def each_category(whens: Sequence[str]) -> list[Contrast]:
    return [Contrast(when, row) for when, row in zip(whens, np.eye(len(whens)), strict=True)]


def normal_scores(sums: ScoreSums) -> Floats:
    """Each category's rank among the steps of both runs, as a normal deviate."""
    counts = sum(table[:, :, COUNT].sum(axis=0) for table in sums.tables) + 1e-9
    return ndtri((np.cumsum(counts) - counts / 2) / np.sum(counts)).clip(-5, 5)


def spins(pair: Pair, steps: float) -> str:
    return f"{int(steps) * pair.scoring.step_spins:,}"


def contrast_family(
    pair: Pair,
    sums: ScoreSums,
    axis: str,
    labels: Sequence[str],
    contrasts: Sequence[Contrast],
    *,
    weight: float = 1.0,
    share: float = 1.0,
    columns: tuple[str, ...] = (),
) -> Family | None:
    """`share` is below 1 for a context that was picked from several by looking at the runs."""
    contrasts = [contrast for contrast in contrasts if len(set(contrast.weights)) > 1]
    if not contrasts:
        return None
    tables, scoring = sums.tables, pair.scoring
    weights = np.array([contrast.weights for contrast in contrasts], dtype=float)
    priors = np.array([contrast.prior for contrast in contrasts])

    def explain(test: int) -> Explanation:
        score, which = divmod(test, len(contrasts))
        name, shift, scale = describe_score(scoring, score)
        means = [shift + scale * _split(table, weights[which], 1 + score) for table in tables]
        as_percent = score != CAPPED or scoring.in_stakes
        texts = (percents if as_percent else amounts)(*means[1], *means[0])
        message = (
            f"{contrasts[which].when}, {name} was {texts[0]} against {texts[1]} otherwise; "
            f"in the baseline, {texts[2]} against {texts[3]}"
        )
        plot = plot_score(scoring, sums, score, axis, labels, weights[which])
        return Explanation(message, plot, columns)

    shares = np.outer(SCORE_SHARES, share * priors / priors.sum()).ravel()
    before, after = (_slopes(table, weights) for table in tables)
    variances = np.repeat(scoring.variance, len(contrasts))
    return Family(weight, before, after, shares, explain, variances)


def _slopes(table: Floats, weights: Floats) -> RatioSums:
    counts = table[:, :, COUNT]
    steps = max(counts.sum(), 1.0)
    centred = weights - (weights @ counts.sum(axis=0) / steps)[:, None]
    scores = table[:, :, 1:].transpose(2, 1, 0)
    residuals = scores - scores.sum(axis=(1, 2), keepdims=True) / steps * counts.T
    exposure = centred**2 @ counts.T
    return RatioSums((centred @ residuals).reshape(-1, len(table)), np.tile(exposure, (3, 1)))


def describe_score(scoring: Scoring, score: int) -> tuple[str, float, float]:
    """A score's name, and the shift and scale that it is shown with."""
    if score == LEVEL:
        return "the hit rate" if scoring.by_hit else "the results' mean percentile", 0.0, 1.0
    if score == CAPPED:
        cap = scoring.scores[CAPPED, -1] + scoring.single_spins
        name = "the return" if scoring.in_stakes else "the net result per spin"
        if scoring.values[-1] > scoring.scores[CAPPED, -1]:
            what = "wins" if scoring.single_spins else "results"
            name += f" (counting {what} up to {amount(cap, 3)}{'x' * scoring.single_spins})"
        return name, float(scoring.in_stakes), 1 / scoring.step_spins
    return f"the rate of {big_wins(scoring)}", 0.0, 1.0


def big_wins(scoring: Scoring) -> str:
    above = scoring.big_above
    return wins_above(above) if scoring.single_spins else f"results above {amount(above)}"


def _split(table: Floats, weights: Floats, column: int) -> Floats:
    """The score's mean where the weights are above their own mean, and elsewhere."""
    totals = table.sum(axis=0)
    upper = weights > np.average(weights, weights=totals[:, COUNT] + 1e-12)
    parts = np.array([totals[upper].sum(axis=0), totals[~upper].sum(axis=0)])
    return parts[:, column] / np.maximum(parts[:, COUNT], 1)


def plot_score(
    scoring: Scoring, sums: ScoreSums, score: int, axis: str, labels: Sequence[str], weights: Floats
) -> Plot:
    """The score by category, around the one that weighs most."""
    name, shift, scale = describe_score(scoring, score)
    counts = np.max([table[:, :, COUNT].sum(axis=0) for table in sums.tables], axis=0)
    filled = np.flatnonzero(counts >= min(FEWEST_PLOTTED, counts.max()))
    distance = np.abs(filled - np.argmax(weights))
    shown = np.sort(filled[np.argsort(distance, kind="stable")[:MOST_PLOTTED]])
    lines = [
        _line(run, table[:, shown], 1 + score, shift, scale)
        for run, table in zip(RUN_NAMES, sums.tables, strict=True)
    ]
    y_label = name.removeprefix("the ").partition(" (")[0]
    named = weights[shown] == weights.max()
    return Plot(
        f"{y_label.capitalize()} by {axis}",
        axis,
        y_label,
        [labels[i] for i in shown],
        lines,
        percent=score != CAPPED or scoring.in_stakes,
        marked=np.flatnonzero(named).tolist() if len(set(weights)) == 2 else [],
    )


def _line(name: str, table: Floats, column: int, shift: float, scale: float) -> Line:
    values: list[float | None] = []
    errors: list[float | None] = []
    for sums in table.transpose(1, 0, 2):
        estimate = ratio(sums[:, column], sums[:, COUNT]) if sums[:, COUNT].any() else None
        values.append(shift + scale * estimate.value if estimate else None)
        errors.append(scale * estimate.half_width() if estimate and estimate.clusters > 4 else None)
    return Line(name, values, errors)
