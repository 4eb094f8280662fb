"""Memory: whether earlier spins bear on the next one."""

from itertools import pairwise

import numpy as np

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.contrasts import Contrast, battery, big_wins, each_category, spins
from gia_dist.checks.evidence import Battery
from gia_dist.checks.pair import Pair

HEAT = np.arange(kernels.HEAT_BANDS) - kernels.HEAT_BANDS // 2
HEAT_LABELS = [f"{heat:+d}" if heat else "0" for heat in HEAT]


def batteries(pair: Pair) -> list[Battery]:
    windows = [_window(pair, window) for window in range(len(kernels.WINDOWS))]
    return [_previous(pair), _lagged(pair), _streak(pair), _since_big(pair), *windows]


def _win_and_loss(pair: Pair) -> tuple[str, str]:
    if pair.plan.outcomes.by_hit:
        return "win", "losing spin"
    step = "ten-spin result" if pair.plan.step_spins > 1 else "result"
    return f"good {step}", f"poor {step}"


def _previous(pair: Pair) -> Battery:
    win, loss = _win_and_loss(pair)
    contrasts = [
        Contrast(f"straight after a {win}", np.array([0, 1, 1]), 2),
        Contrast(f"straight after {big_wins(pair)}", np.array([0, 0, 1])),
    ]
    labels = [loss.split()[0], win.split()[0], "big"]
    return battery(pair, "memory", 0.2, kernels.PREVIOUS, "previous result", labels, contrasts)


def _lagged(pair: Pair) -> Battery:
    lag, (win, loss) = pair.plan.lag, _win_and_loss(pair)
    contrasts = [Contrast(f"{spins(pair, lag.steps)} spins after a {win}", np.array([0, 1]))]
    axis = f"result {spins(pair, lag.steps)} spins earlier"
    labels = [loss.split()[0], win.split()[0]]
    return battery(pair, "memory", 0.1 * lag.weight, kernels.LAGGED, axis, labels, contrasts)


def _streak(pair: Pair) -> Battery:
    win, loss = _win_and_loss(pair)
    lengths = np.concatenate([np.arange(-kernels.WIN_STREAKS, 0), kernels.LOSS_STREAK_EDGES])
    losses = _spans(kernels.LOSS_STREAK_EDGES)
    whens = [f"after {span} {loss}s in a row" for span in losses]
    contrasts = [
        Contrast(f"after {-length:.0f} or more {win}s in a row", lengths <= length, 3)
        if length < 0
        else Contrast(f"after {length:.0f} or more {loss}s in a row", lengths >= length)
        for length in lengths[np.abs(lengths) > 1]
    ]
    contrasts += each_category([""] * kernels.WIN_STREAKS + whens)[kernels.WIN_STREAKS + 1 :]
    contrasts.append(Contrast(f"after longer runs of {loss}s", np.maximum(lengths, 0), 20))
    labels = [f"{wins} won" for wins in range(kernels.WIN_STREAKS, 0, -1)] + losses
    return battery(pair, "memory", 0.25, kernels.STREAK, "losing streak", labels, contrasts)


def _since_big(pair: Pair) -> Battery:
    edges, big = kernels.SINCE_BIG_EDGES, big_wins(pair)
    contrasts = [
        Contrast(f"within {spins(pair, edge - 1)} spins after {big}", edges < edge)
        if edge < 50
        else Contrast(f"after {spins(pair, edge - 1)} spins without {big}", edges >= edge)
        for edge in edges[2:]
    ]
    axis = f"{'tens of spins' if pair.plan.step_spins > 1 else 'spins'} since {big}"
    return battery(pair, "memory", 0.1, kernels.SINCE_BIG, axis, _spans(edges), contrasts)


def _spans(edges: np.ndarray) -> list[str]:
    inner = [
        f"{low:.0f}" if high == low + 1 else f"{low:.0f} to {high - 1:.0f}"
        for low, high in pairwise(edges)
    ]
    return [*inner, f"{edges[-1]:.0f} or more"]


def window_words(pair: Pair, window: int) -> tuple[str, str]:
    """What a window measures, and over which spins."""
    score, steps = kernels.WINDOWS[window]
    measure = "wins" if score == 0 and pair.plan.outcomes.by_hit else "return"
    return measure, f"the last {spins(pair, steps)} spins" if steps else "the session so far"


def _window(pair: Pair, window: int) -> Battery:
    measure, span = window_words(pair, window)
    contrasts = [Contrast(f"after above-average {measure} over {span}", HEAT)]
    axis = f"{measure} over {span}, in deviations"
    context, budget = kernels.FIRST_WINDOW + window, 0.35 / len(kernels.WINDOWS)
    return battery(pair, "memory", budget, context, axis, HEAT_LABELS, contrasts)
