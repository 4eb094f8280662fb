"""The return: RTP, hit rate and volatility."""

import numpy as np

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Battery, Explanation
from gia_dist.checks.figures import deviation, ratio
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.wording import amounts, moved, percents
from gia_dist.results.base import Line, Plot


def batteries(pair: Pair) -> list[Battery]:
    return [_return(pair), _hit_rate(pair), _volatility(pair)]


def _return(pair: Pair) -> Battery:
    plan = pair.plan
    # One jackpot blinds the plain mean, so the mean with the rarest wins capped is tested too.
    columns = np.array([pair.column(kernels.NET), pair.column(kernels.CLIPPED_NET)])
    shift, write = (1.0, percents) if plan.in_stakes else (0.0, amounts)

    def explain(test: int) -> Explanation:
        rates = shift + np.array(pair.rates(columns)).T / plan.step_spins
        plain, capped = (moved(before, after, write) for before, after in rates)
        subject = "the mean net result per spin"
        if plan.in_stakes:
            subject = "RTP at equal stakes" if len(plan.stake_labels) > 1 else "RTP"
        message = f"{subject} {_and_capped(plain, capped) if test else plain}"
        return message, _plot(pair, columns / plan.step_spins, ["all", "capped"], "return", shift)

    return Battery("return", *pair.sums(columns), np.array([0.2, 0.25]), explain)


def _and_capped(plain: str, capped: str) -> str:
    return plain if capped == plain else f"{plain}; with the rarest wins capped, it {capped}"


def _hit_rate(pair: Pair) -> Battery:
    level = pair.scores[:1]

    def explain(_: int) -> Explanation:
        before, after = (rate[0] for rate in pair.rates(level))
        name = level_name(pair)
        plot = _plot(pair, level, ["all"], name.removeprefix("the "), 0.0, percent=True)
        return f"{name} {moved(before, after)}", plot

    return Battery("return", *pair.sums(level), np.array([0.35]), explain)


def level_name(pair: Pair) -> str:
    return "the hit rate" if pair.plan.outcomes.by_hit else "the results' mean percentile"


def _volatility(pair: Pair) -> Battery:
    square = pair.column(kernels.CLIPPED_SQUARE)[None]

    def explain(_: int) -> Explanation:
        before, after = (np.sqrt(rate[0] / pair.plan.step_spins) for rate in pair.rates(square))
        whole = [deviation(run, pair.plan) for run in pair.runs]
        lines = [
            Line(*line)
            for line in zip(RUN_NAMES, ([whole[0], before], [whole[1], after]), strict=True)
        ]
        changes = (moved(whole[0], whole[1], amounts), moved(before, after, amounts))
        message = "volatility changed: the deviation of a spin " + _and_capped(*changes)
        return message, Plot("Volatility", "results", "deviation", ["all", "capped"], lines)

    return Battery("return", *pair.sums(square), np.array([0.2]), explain)


def _plot(
    pair: Pair,
    columns: np.ndarray,
    labels: list[str],
    name: str,
    shift: float,
    percent: bool = False,
) -> Plot:
    lines = []
    for run_name, run in zip(RUN_NAMES, pair.runs, strict=True):
        estimates = [ratio(run.by_group @ column, run.steps) for column in columns]
        errors: list[float | None] = [e.half_width if e.groups > 1 else None for e in estimates]
        lines.append(Line(run_name, [shift + e.value for e in estimates], errors))
    return Plot(name.capitalize(), "results", name, labels, lines, percent or bool(shift))
