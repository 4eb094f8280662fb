"""Sessions: a few that play another game, and some that replay one random stream."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.contrasts import Contrast, battery
from gia_dist.checks.evidence import Battery, Evidence
from gia_dist.checks.memory import HEAT, HEAT_LABELS, window_words
from gia_dist.checks.pair import RUN_NAMES, Pair
from gia_dist.checks.tally import Tally

_WHOLE_SESSION = [window for window, (_, steps) in enumerate(kernels.WINDOWS) if not steps]
REPEATS_BUDGET = 0.3
BEYOND_CHANCE = 6


def batteries(pair: Pair) -> list[Battery]:
    """A lucky session goes back to normal; one that plays another game does not.

    A whole session's return would move with when its player stops. This does not.
    """
    found = []
    for window in _WHOLE_SESSION:
        measure, span = window_words(pair, window)
        contrasts = [
            Contrast(
                f"in sessions whose {measure} had run about {heat} or more deviations {side}",
                np.maximum(sign * HEAT - heat + 1, 0),
            )
            for sign, side in ((1, "high"), (-1, "low"))
            for heat in (2, 3, 4, 5)
        ]
        axis, context = f"{measure} over {span}, in deviations", kernels.FIRST_WINDOW + window
        budget = (1 - REPEATS_BUDGET) / len(_WHOLE_SESSION)
        found.append(battery(pair, "sessions", budget, context, axis, HEAT_LABELS, contrasts))
    return found


def lone_streaks(pair: Pair) -> str | None:
    """Sessions in one run that stayed far out for longer than independent spins can.

    Two or three such sessions prove no change, since a rare feature may fall in one run only.
    They do forbid `unchanged`.
    """
    variance = pair.plan.outcomes.spread[0] ** 2
    context = kernels.FIRST_WINDOW + kernels.WINDOWS.index((0, 0))
    for sign, word in ((1, "often"), (-1, "rarely")):
        scores = []
        for run in pair.runs:
            totals = run.context(pair.plan, context).sum(axis=0)
            mean = totals[:, kernels.LEVEL].sum() / max(totals[:, kernels.COUNT].sum(), 1)
            far = totals[sign * HEAT >= 4].sum(axis=0)
            excess = max(sign * (far[kernels.LEVEL] - mean * far[kernels.COUNT]), 0.0)
            # Bernstein's bound, which holds for rare wins too.
            scores.append(excess / np.sqrt(far[kernels.COUNT] * variance + excess / 3 + 1e-12))
        if max(scores) > BEYOND_CHANCE and min(scores) < BEYOND_CHANCE / 2:
            return (
                f"a few of the {RUN_NAMES[np.argmax(scores)]}'s sessions win too {word} for "
                "chance, but too few to tell a change from a rare feature"
            )
    return None


@dataclass(frozen=True)
class Repeats:
    units: int  # That have a phrase.
    phrases: int
    repeating: int  # Units with a phrase that another unit has before them.


def repeats(tally: Tally) -> Repeats:
    every, units = tally.phrases
    # Few phrases recur, and finding those first is many times as fast as sorting them all by unit.
    rising = np.sort(every)
    recurring = tally.phrases[:, np.isin(every, rising[1:][rising[1:] == rising[:-1]])]
    hashes, keys = recurring[:, np.lexsort(recurring[::-1])]
    again = (hashes[1:] == hashes[:-1]) & (keys[1:] != keys[:-1])
    return Repeats(_distinct(units), len(every), _distinct(keys[1:][again]))


def _distinct(keys: np.ndarray) -> int:
    # Many times as fast as np.unique, which hashes integers.
    return int(np.count_nonzero(np.diff(np.sort(keys)))) + (len(keys) > 0)


def repeated_streams(before: Repeats, after: Repeats) -> Evidence:
    total = before.repeating + after.repeating
    if not (total and before.phrases and after.phrases):
        return Evidence("sessions", 1.0, "")
    # With a small pool of seeds, repeats grow with the run; with a large one, with its square.
    sizes = np.array([[run.units, run.phrases, run.phrases**2.0] for run in (before, after)])
    shares = sizes / sizes.sum(axis=0)
    tails = [
        bdtrc(run.repeating - 1, total, share).max()
        for run, share in zip((before, after), shares, strict=True)
    ]
    message = (
        f"{after.repeating:,} of the candidate's sessions repeat a long run of spins from another "
        f"session, against {before.repeating:,} in the baseline: look at how sessions are seeded"
    )
    return Evidence("sessions", min(1.0, 2 * float(min(tails)) / REPEATS_BUDGET), message)
