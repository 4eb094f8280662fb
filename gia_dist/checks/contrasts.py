"""Tests that a context bears on the next outcome in the same way in both runs.

Each statistic is a slope within one run: of a score, on a weight known before the spin. A new pay
table shifts every context alike, so it leaves these at zero.
"""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Battery, Explanation, Sums
from gia_dist.checks.figures import ratio
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.returns import level_name
from gia_dist.checks.wording import amount, amounts, percents, wins_above
from gia_dist.results.base import Line, Plot

SCORE_WEIGHTS = np.array([0.45, 0.4, 0.15])
FEWEST_PLOTTED = 30
MOST_PLOTTED = 40


@dataclass(frozen=True)
class Contrast:
    when: str  # The words for the steps that have the larger weights.
    weights: np.ndarray  # One for each category.
    prior: float = 1.0


def each_category(whens: list[str]) -> list[Contrast]:
    return [Contrast(when, row) for when, row in zip(whens, np.eye(len(whens)), strict=True)]


def spins(pair: Pair, steps: float) -> str:
    return f"{int(steps) * pair.plan.step_spins:,}"


def battery(
    pair: Pair,
    check: str,
    budget: float,
    context: int,
    axis: str,
    categories: list[str],
    contrasts: list[Contrast],
) -> Battery:
    tables = [run.context(pair.plan, context) for run in pair.runs]
    weights = np.array([contrast.weights for contrast in contrasts], dtype=float)
    priors = np.array([contrast.prior for contrast in contrasts])

    def explain(test: int) -> Explanation:
        score, which = divmod(test, len(contrasts))
        name, shift, scale = _score(pair, score)
        means = [shift + scale * _split(table, weights[which], 1 + score) for table in tables]
        as_percent = score != 1 or pair.plan.in_stakes
        texts = (percents if as_percent else amounts)(*means[1], *means[0])
        message = (
            f"{contrasts[which].when}, {name} was {texts[0]} against {texts[1]} otherwise; "
            f"in the baseline, {texts[2]} against {texts[3]}"
        )
        shown = _plotted(tables, weights[which])
        lines = [
            _line(run, table[:, shown], 1 + score, shift, scale)
            for run, table in zip(RUN_NAMES, tables, strict=True)
        ]
        y_label = name.removeprefix("the ")
        title = f"{y_label.capitalize()} by {axis}"
        return message, Plot(
            title, axis, y_label, [categories[i] for i in shown], lines, as_percent
        )

    budgets = np.outer(SCORE_WEIGHTS, budget * priors / priors.sum()).ravel()
    before, after = (_slopes(table, weights) for table in tables)
    big_rate = np.mean(pair.rates(pair.scores[2:]))
    variances = np.append(pair.plan.outcomes.spread**2, big_rate * (1 - big_rate))
    return Battery(check, before, after, budgets, explain, np.repeat(variances, len(contrasts)))


def _slopes(table: Floats, weights: Floats) -> Sums:
    counts = table[:, :, kernels.COUNT]
    steps = max(counts.sum(), 1.0)
    centred = weights - (weights @ counts.sum(axis=0) / steps)[:, None]
    scores = table[:, :, 1:].transpose(2, 1, 0)
    residuals = scores - scores.sum(axis=(1, 2), keepdims=True) / steps * counts.T
    exposure = centred**2 @ counts.T
    return Sums((centred @ residuals).reshape(-1, len(table)), np.tile(exposure, (3, 1)))


def _score(pair: Pair, score: int) -> tuple[str, float, float]:
    """A score's name, and the shift and scale that it is shown with."""
    plan = pair.plan
    if score == 0:
        return level_name(pair), 0.0, 1.0
    if score == 1:
        name = "the capped return" if plan.in_stakes else "the capped net result per spin"
        return name, float(plan.in_stakes), 1 / plan.step_spins
    return f"the rate of {big_wins(pair)}", 0.0, 1.0


def big_wins(pair: Pair) -> str:
    above = pair.plan.outcomes.big_above
    return wins_above(above) if pair.plan.single_spins else f"results above {amount(above)}"


def _split(table: Floats, weights: Floats, column: int) -> Floats:
    """The score's mean where the weights are above their own mean, and elsewhere."""
    totals = table.sum(axis=0)
    upper = weights > np.average(weights, weights=totals[:, kernels.COUNT] + 1e-12)
    parts = np.array([totals[upper].sum(axis=0), totals[~upper].sum(axis=0)])
    return parts[:, column] / np.maximum(parts[:, kernels.COUNT], 1)


def _plotted(tables: list[Floats], weights: Floats) -> np.ndarray:
    counts = np.max([table[:, :, kernels.COUNT].sum(axis=0) for table in tables], axis=0)
    filled = np.flatnonzero(counts >= min(FEWEST_PLOTTED, counts.max()))
    distance = np.abs(filled - np.argmax(weights))
    return np.sort(filled[np.argsort(distance, kind="stable")[:MOST_PLOTTED]])


def _line(name: str, table: Floats, column: int, shift: float, scale: float) -> Line:
    values: list[float | None] = []
    errors: list[float | None] = []
    for sums in table.transpose(1, 0, 2):
        sums = sums[sums[:, kernels.COUNT] > 0]
        estimate = ratio(sums[:, column], sums[:, kernels.COUNT]) if len(sums) else None
        values.append(shift + scale * estimate.value if estimate else None)
        errors.append(scale * estimate.half_width if estimate and len(sums) > 4 else None)
    return Line(name, values, errors)
