"""Stake: the return at each stake level, and within each value of `--by`."""

import numpy as np

from gia_dist.checks.contrasts import (
    Contrast,
    contrast_family,
    describe_score,
    each_category,
    plot_score,
)
from gia_dist.checks.evidence import Explanation, Family, RatioSums
from gia_dist.checks.levels import OTHER
from gia_dist.checks.pair import COUNT, GROUP_KEYS, Pair
from gia_dist.checks.protocol import USUAL_CONFOUNDERS, Check, Confounder
from gia_dist.checks.scoring import CAPPED
from gia_dist.profiles.crosstab import union
from gia_dist.wording import amounts, percents, say_move


class StakeCheck(Check):
    name = "stake"
    share = 0.08
    subject = "the return at each level"
    roles = ("stake",)
    confounders = (*USUAL_CONFOUNDERS, Confounder.BETTING_WITH_MEMORY)
    not_run = "the runs record one stake or none, and no column was given with --by"

    def families(self, pair: Pair) -> list[Family | None]:
        found = [_by_stake(pair)] if pair.stakes_vary else []
        if len(pair.levels.values) > 1:
            whens = [
                f"for any other {pair.by}" if value == OTHER else f"where {pair.by} is {value!r}"
                for value in pair.levels.values.tolist()
            ]
            found += [_across_values(pair, whens), _within_values(pair, whens)]
        return found


def _by_stake(pair: Pair) -> Family | None:
    labels = pair.levels.stake_labels
    levels = np.arange(len(labels))
    contrasts = each_category([f"at stake {label}" for label in labels])
    contrasts += [
        Contrast(f"from stake {pair.levels.stakes[at]:g} up", levels >= at) for at in levels[2:-1]
    ]
    return contrast_family(pair, pair.by_level("stake"), "stake", labels, contrasts, weight=2)


def _across_values(pair: Pair, whens: list[str]) -> Family | None:
    sums, by = pair.by_level("by"), str(pair.by)
    return contrast_family(pair, sums, by, sums.keys.tolist(), each_category(whens), columns=(by,))


def _within_values(pair: Pair, whens: list[str]) -> Family:
    """Each value's own rank test and return. A mode may have a scale of its own, as a buy does."""
    sums, scoring, by = pair.by_level("by"), pair.scoring, str(pair.by)
    tables = [part.tables["by"] for part in pair.levels.sums]
    keys = {"group": GROUP_KEYS, "outcome": union([table.axes["outcome"] for table in tables])}
    counts = [table.on(**keys).values.astype(float) for table in tables]
    pooled = (counts[0] + counts[1]).sum(axis=0)
    ranks = (pooled.cumsum(axis=1) - pooled / 2) / np.maximum(pooled.sum(axis=1, keepdims=True), 1)
    runs = []
    for own, scored in zip(counts, sums.tables, strict=True):
        values = np.vstack([np.einsum("gvc,vc->vg", own, ranks), scored[:, :, 1 + CAPPED].T])
        runs.append(RatioSums(values, np.vstack([own.sum(axis=2).T, scored[:, :, COUNT].T])))

    def explain(test: int) -> Explanation:
        value = test % len(whens)
        ranked, capped = (
            [run.values[row].sum() / run.exposure[row].sum() for run in runs]
            for row in (value, value + len(whens))
        )
        name, shift, scale = describe_score(scoring, CAPPED)
        write = percents if scoring.in_stakes else amounts
        what = f"{name} {say_move(shift + scale * capped[0], shift + scale * capped[1], write)}"
        if test == value:
            side = "higher" if ranked[1] > ranked[0] else "lower"
            # The return says more, but is named only where it moved beyond its noise too.
            also = f", and {what}" if family.test_unpaired()[value + len(whens)] < 0.001 else ""
            what = f"wins rank {side} (their mean percentile {say_move(*ranked)}){also}"
        marked = np.eye(len(whens))[value]
        plot = plot_score(scoring, sums, CAPPED, by, sums.keys.tolist(), marked)
        return Explanation(f"{whens[value]}, {what}", plot, (by,), ((by, value),), is_cause=True)

    shares = np.full(2 * len(whens), 0.5 / len(whens))
    family = Family(1, runs[0], runs[1], shares, explain, most_findings=4, follows_pay_table=True)
    return family
