"""The return: RTP, hit rate and volatility."""

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.contrasts import describe_score
from gia_dist.checks.evidence import Explanation, Family
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Confounder
from gia_dist.checks.scoring import CAPPED, LEVEL
from gia_dist.profiles.kernels import NET, STEPS
from gia_dist.results.base import Line, Plot
from gia_dist.stats.estimates import ratio
from gia_dist.wording import amounts, percents, say_move

# The parts of the check's share that go to the plain and the capped RTP, and to the hit rate.
RTP_WEIGHT, CAPPED_WEIGHT, HIT_WEIGHT = 0.2, 0.25, 0.35


class ReturnCheck(Check):
    name = "return"
    share = 0.25
    subject = "RTP, hit rate or volatility"
    confounders = (Confounder.ROUNDING, *USUAL_CONFOUNDERS)
    follows_pay_table = True

    def families(self, pair: Pair) -> list[Family | None]:
        return [_return(pair), _hit_rate(pair), _volatility(pair)]


def _capping(pair: Pair) -> str:
    """The words that say which wins the capped score cuts, if any."""
    return "".join(describe_score(pair.scoring, CAPPED)[0].partition(" (")[1:])


def _return(pair: Pair) -> Family:
    scoring = pair.scoring
    # One jackpot blinds the plain mean, so the mean with the rarest wins capped is tested too.
    statistics = np.array([scoring.values, scoring.scores[CAPPED]]) / scoring.step_spins
    shift, write = (1.0, percents) if scoring.in_stakes else (0.0, amounts)

    def explain(test: int) -> Explanation:
        subject = "the mean net result per spin"
        if scoring.in_stakes:
            subject = "RTP at equal stakes" if pair.stakes_vary else "RTP"
        means = pair.rates @ statistics[test]
        capping = _capping(pair) * test
        if not capping:
            totals = np.array([part.by_group.sum(axis=1) for part in pair.sums])
            means = totals[:, NET] / totals[:, STEPS] / scoring.step_spins
        message = f"{subject}{capping} {say_move(shift + means[0], shift + means[1], write)}"
        plot = _plot(pair, statistics, ["all wins", "rarest wins capped"], subject, shift, test)
        return Explanation(message, plot)

    weights = np.array([RTP_WEIGHT, CAPPED_WEIGHT])
    return Family(weights.sum(), *pair.totals(statistics), weights / weights.sum(), explain)


def _hit_rate(pair: Pair) -> Family:
    level = pair.scoring.scores[[LEVEL]]

    def explain(_: int) -> Explanation:
        name = describe_score(pair.scoring, LEVEL)[0]
        plot = _plot(pair, level, ["all spins"], name, 0.0, 0, percent=True)
        return Explanation(f"{name} {say_move(*pair.rates @ level[0])}", plot)

    return Family(HIT_WEIGHT, *pair.totals(level), np.ones(1), explain)


def _volatility(pair: Pair) -> Family:
    scoring = pair.scoring
    square = (scoring.scores[[CAPPED]] - scoring.centre[CAPPED]) ** 2 / scoring.step_spins

    def explain(_: int) -> Explanation:
        before, after = np.sqrt(pair.rates @ square[0])
        lines = [Line(name, [own]) for name, own in zip(RUN_NAMES, (before, after), strict=True)]
        subject = f"the standard deviation of a spin{_capping(pair)}"
        plot = Plot("Volatility", "", "standard deviation", ["rarest wins capped"], lines)
        return Explanation(
            f"volatility changed: {subject} {say_move(before, after, amounts)}", plot
        )

    weight = 1 - RTP_WEIGHT - CAPPED_WEIGHT - HIT_WEIGHT
    return Family(weight, *pair.totals(square), np.ones(1), explain)


def _plot(
    pair: Pair,
    statistics: Floats,
    labels: list[str],
    name: str,
    shift: float,
    marked: int,
    percent: bool = False,
) -> Plot:
    lines = []
    for run, counts, steps in zip(RUN_NAMES, pair.prize_counts, pair.steps, strict=True):
        estimates = [ratio(counts @ statistic, steps) for statistic in statistics]
        errors: list[float | None] = [e.half_width() if e.clusters > 1 else None for e in estimates]
        lines.append(Line(run, [shift + e.value for e in estimates], errors))
    name = name.removeprefix("the ")
    title = name[0].upper() + name[1:]
    return Plot(title, "", name, labels, lines, percent or bool(shift), [marked][: len(labels) - 1])
