"""The prizes: how often each comes, and how often results exceed each size."""

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Battery, Explanation
from gia_dist.checks.figures import Z95, bucket_of
from gia_dist.checks.outcomes import BUCKETS
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.plan import Plan
from gia_dist.checks.wording import (
    amount,
    frequency_moved,
    multiple,
    prize_name,
    rtp_effect,
    wins_above,
)
from gia_dist.results.base import Line, Plot

PLOTTED = 7


def batteries(pair: Pair) -> list[Battery]:
    plan, outcomes = pair.plan, pair.plan.outcomes
    classes = np.arange(len(outcomes.level))
    order = np.argsort(outcomes.prizes)
    prizes = outcomes.prizes[order]
    first, stop = outcomes.class_from(prizes), outcomes.class_above(prizes)
    found = [
        _battery(
            pair,
            (classes >= first[:, None]) & (classes < stop[:, None]),
            0.55 * outcomes.prize_weights[order],
            [_result_name(plan, prize) for prize in prizes],
            [_size(plan, prize) for prize in prizes],
            most_findings=3,
        ),
        _battery(
            pair,
            classes >= outcomes.class_above(outcomes.thresholds)[:, None],
            np.full(len(outcomes.thresholds), 0.3 / len(outcomes.thresholds)),
            [_above_name(plan, threshold) for threshold in outcomes.thresholds],
            [f"> {_size(plan, threshold)}" for threshold in outcomes.thresholds],
        ),
    ]
    if plan.single_spins:
        spans = [f"{amount(BUCKETS[at - 1])} to {amount(BUCKETS[at])}x" for at in _BUCKET_NUMBERS]
        members = bucket_of(np.append(outcomes.edges, np.inf)) == _BUCKET_NUMBERS[:, None]
        weights = np.full(len(spans), 0.15 / len(spans))
        found.append(_battery(pair, members, weights, [f"wins of {s}" for s in spans], spans))
    return found


_BUCKET_NUMBERS = np.arange(1, len(BUCKETS))


def _size(plan: Plan, net: float) -> str:
    return multiple(net) if plan.single_spins else amount(net)


def _results(plan: Plan) -> str:
    return "ten-spin results" if plan.step_spins > 1 else "net results"


def _result_name(plan: Plan, net: float) -> str:
    return prize_name(net) if plan.single_spins else f"{_results(plan)} of {amount(net)}"


def _above_name(plan: Plan, net: float) -> str:
    return wins_above(net) if plan.single_spins else f"{_results(plan)} above {amount(net)}"


def _battery(
    pair: Pair,
    members: np.ndarray,
    weights: Floats,
    names: list[str],
    labels: list[str],
    most_findings: int = 1,
) -> Battery:
    """Tests of how often results fall in each row's set of classes."""
    columns = pair.over_classes(members)

    def explain(test: int) -> Explanation:
        rates = pair.rates(columns)
        message = frequency_moved(names[test], rates[0][test], rates[1][test])
        if pair.plan.single_spins:
            paid = [
                members[test] @ run.class_money / run.amount(kernels.STAKED).sum()
                for run in pair.runs
            ]
            message += rtp_effect(paid[1] - paid[0])
        return message, _plot(pair, rates, labels, test)

    return Battery("prizes", *pair.sums(columns), weights, explain, most_findings=most_findings)


def _plot(pair: Pair, rates: list[Floats], labels: list[str], test: int) -> Plot:
    """The prize and its neighbours, each against its pooled rate so that rare ones show."""
    pooled = (rates[0] + rates[1]) / 2
    seen = np.flatnonzero(pooled > 0)
    near = np.sort(seen[np.argsort(np.abs(seen - test), kind="stable")[:PLOTTED]])
    lines = [
        Line(
            name,
            (rate[near] / pooled[near]).tolist(),
            (
                Z95 * np.sqrt(rate * np.abs(1 - rate) / run.steps.sum())[near] / pooled[near]
            ).tolist(),
        )
        for name, rate, run in zip(RUN_NAMES, rates, pair.runs, strict=True)
    ]
    y_label = "relative frequency"
    return Plot(
        "How often each prize comes", "prize", y_label, [labels[i] for i in near], lines, True
    )
