"""Position: the first spins of a session, drift along it, and patterns that recur."""

from itertools import pairwise

import numpy as np

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.contrasts import Contrast, battery, each_category, spins
from gia_dist.checks.evidence import Battery
from gia_dist.checks.pair import Pair

PHASES = 4


def batteries(pair: Pair) -> list[Battery]:
    return [_along(pair), _periodic(pair)]


def _along(pair: Pair) -> Battery:
    edges, step = pair.plan.position_edges, pair.plan.step_spins
    labels = [f"{edge * step + 1:,}+" for edge in edges]
    middles = np.append((edges[:-1] + edges[1:]) / 2, edges[-1] * 1.1)
    contrasts = [Contrast("later in a session", middles / max(middles[-1], 1), len(edges) / 2)]
    for edge in edges[1:]:
        first = "spin" if edge * step == 1 else f"{spins(pair, edge)} spins"
        contrasts.append(Contrast(f"in a session's first {first}", edges < edge))
    for low, high in pairwise(edges[1:]):
        when = f"in spins {low * step + 1:,} to {spins(pair, high)} of a session"
        contrasts.append(Contrast(when, edges == low, 0.3))
    return battery(pair, "position", 0.7, kernels.POSITION, "spin number", labels, contrasts)


def _periodic(pair: Pair) -> Battery:
    period, step = pair.plan.period, pair.plan.step_spins
    places, every = np.arange(period.steps), spins(pair, period.steps)
    labels = [
        f"{place + 1}" if step == 1 else f"{place * step + 1} to {(place + 1) * step:,}"
        for place in places
    ]
    contrasts = each_category([f"on spin {label} of every {every}" for label in labels])
    if period.steps > 3:
        for phase in np.arange(PHASES) / PHASES / 2:
            wave = np.cos(2 * np.pi * (places / period.steps - phase))
            when = f"around spin {labels[np.argmax(wave)]} of every {every}"
            contrasts.append(Contrast(when, wave, period.steps / PHASES / 2))
    axis = f"place in each {every} spins"
    return battery(pair, "position", 0.3 * period.weight, kernels.PERIOD, axis, labels, contrasts)
