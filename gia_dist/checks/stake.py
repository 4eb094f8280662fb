"""Stake: the return at each stake level, and within each value of `--by`."""

import numpy as np

from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.contrasts import Contrast, battery, each_category
from gia_dist.checks.evidence import Battery
from gia_dist.checks.pair import Pair


def batteries(pair: Pair, by: str | None) -> list[Battery]:
    stakes, values = pair.plan.stake_labels, pair.plan.by_values
    budget = 0.5 if len(stakes) > 1 and values else 1.0
    found = []
    if len(stakes) > 1:
        levels = np.arange(len(stakes))
        contrasts = each_category([f"at stake {label}" for label in stakes])
        contrasts += [Contrast(f"from stake {stakes[at]} up", levels >= at) for at in levels[2:-1]]
        found.append(battery(pair, "stake", budget, kernels.STAKE, "stake", stakes, contrasts))
    if values:
        whens = [f"where {by} is {value!r}" for value in values] + [f"for any other {by}"]
        labels = [*values, "(other)"]
        found.append(
            battery(pair, "stake", budget, kernels.BY, str(by), labels, each_category(whens))
        )
    return found
