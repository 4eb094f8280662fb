"""Examining a pair in which one or both are prize tables."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.checks.prize_changes import BUCKETS, PrizeRates, bucket_of
from gia_dist.checks.protocol import Check
from gia_dist.errors import InputError
from gia_dist.profiles import grid
from gia_dist.profiles.profile import Profile
from gia_dist.settings import Settings
from gia_dist.stats.estimates import binomial_test
from gia_dist.verdict.declared import test_rtp
from gia_dist.verdict.distribution import Distribution, distributions_of, run_figures
from gia_dist.verdict.examination import BOUND, Examination, Gap
from gia_dist.verdict.expected import expect_prizes, list_prizes
from gia_dist.verdict.findings import Filed
from gia_dist.verdict.margin import SampleSize, choose_margin
from gia_dist.wording import join_and, points, say_move

NAMED = 6


def examine_tables(
    profiles: tuple[Profile, Profile], checks: Sequence[Check], settings: Settings
) -> Examination:
    if settings.expect_change:
        raise InputError("--expect-change needs two runs of spins. For a table, use --expect-rtp.")
    sides = [distributions_of(profile) for profile in profiles]
    modes, evidence = _pair_modes(profiles, sides)
    notes: list[str] = []
    gaps, details, facts, passed = [], {}, {}, ""
    for mode, (before, after) in modes.items():
        size = SampleSize.of([before, after], [before, after], settings.max_win)
        prizes = before, after
        if before.is_exact != after.is_exact:
            side = int(before.is_exact)  # That of the run.
            table, run = prizes[1 - side], prizes[side]
            expected = expect_prizes(table, run, profiles[side])
            table = replace(table, rate=expected.table.rate)
            before, after = (table, run) if side else (run, table)
            prizes = (expected.table, expected.run) if side else (expected.run, expected.table)
            details = (
                {"prizes": list_prizes(expected.table, expected.run)} if len(modes) == 1 else {}
            )
            notes += expected.notes
            if expected.notes and not settings.expect_rtp:
                passed = (
                    f"no check found a change, and RTP is within {BOUND} of the table's, once its "
                    "prizes are rounded to the run's coin"
                )
                if abs(expected.assumed_shift) > choose_margin(size, settings):
                    facts["large_rounding"] = (
                        "the run fits the table only if wins are rounded to whole amounts, which "
                        f"moves RTP by {points(expected.assumed_shift)}"
                    )
        gaps.append(Gap(after.rate.minus(before.rate), size, name_mode(mode, len(modes))))
        found = [_test_return(before, after, size), *_test_prizes(*prizes)]
        evidence += [in_mode(item, mode, len(modes)) for item in found]
    every = [own for side in sides for own in side.values()]
    is_exact = all(own.is_exact for own in every)
    if is_exact and not any(own.rounding for own in every):
        facts["same_table"] = "the tables give every prize the same chance"
    if settings.expect_identical:
        if any(profile.statistics for profile in profiles):
            raise InputError("--expect-identical needs two runs of spins, or two tables.")
        same = all(np.array_equal(*_on_one_grid(*pair)[1][:, 0]) for pair in modes.values())
        facts |= (
            {"identical": "the tables are the same"}
            if same
            else {"not_identical": "the tables differ"}
        )
    filed = [Filed(item) for item in evidence]
    if settings.expect_rtp:
        # A mode that came or went is no part of a new RTP.
        cause = "only the RTP was declared"
        filed = [
            Filed(item) if item.is_robust else Filed(item, "unchecked", cause) for item in evidence
        ]
    highest = max(next(iter(side.values())).extremes[1] for side in sides)
    return Examination(
        figures=[run_figures(*own, highest) for own in zip(profiles, sides, strict=True)],
        filed=filed,
        gaps=gaps,
        facts=facts,
        not_run={
            check.name: "a table has no sessions or order" for check in checks if check.not_run
        },
        passed=passed,
        notes=notes,
        details=details,
        subjects={"return": "RTP"},
        is_exact=is_exact,
    )


def name_mode(mode: str, modes: int) -> str | None:
    return f"it is that of the mode {mode!r}, which is furthest off" if modes > 1 else None


def in_mode(evidence: Evidence, mode: str, modes: int) -> Evidence:
    """Each of several modes gets an equal part of the budget."""
    if modes == 1:
        return evidence
    about = evidence.explanation
    keys = tuple((mode, key) for key in about.keys)
    about = replace(about, message=f"in the mode {mode!r}, {about.message}", keys=keys)
    return replace(evidence, p_value=min(1.0, modes * evidence.p_value), explanation=about)


def _pair_modes(
    profiles: Sequence[Profile], sides: Sequence[dict[str, Distribution]]
) -> tuple[dict[str, tuple[Distribution, Distribution]], list[Evidence]]:
    """The modes that both have, and the evidence of those that one lacks."""
    before, after = sides
    if len(before) == len(after) == 1:
        return {"": (*before.values(), *after.values())}, []  # type: ignore[dict-item]
    if not before.keys() & after.keys():
        several = 0 if len(before) > 1 else 1
        sources = [profile.run.reading.source for profile in profiles]
        raise InputError(
            f"{sources[several]} has the modes {join_and(list(map(repr, sides[several])))}, and "
            f"{sources[1 - several]} names none of them. Give one mode's lookup table, with its "
            "cost as the stake."
        )
    lacking = [
        Evidence(
            "prizes", 0.0, Explanation(f"only the {name} has the mode {mode!r}"), is_robust=True
        )
        for name, own, other in zip(RUN_NAMES, sides, sides[::-1], strict=True)
        for mode in own
        if mode not in other
    ]
    return {mode: (before[mode], after[mode]) for mode in before if mode in after}, lacking


def _test_return(before: Distribution, after: Distribution, size: SampleSize) -> Evidence:
    difference = after.rate.minus(before.rate)
    # The surer of the two stands in for a declared figure, and both lend their error.
    other, surer = sorted((before, after), key=lambda own: own.steps)
    noisy = replace(other, rate=replace(difference, value=other.rate.value))
    p_value = test_rtp(noisy, 1 + surer.rate.value, surer.rounding, size)
    rtps = 1 + before.rate.value, 1 + after.rate.value
    message = f"RTP {say_move(*rtps)}, by {points(difference.value)}"
    return Evidence("return", p_value, Explanation(message))


def _on_one_grid(before: Distribution, after: Distribution) -> tuple[Floats, Floats]:
    """The amounts; and run x (share, least, greatest) x amount."""
    runs = before, after
    if before.is_exact and after.is_exact:
        nets = [own.net for own in runs]  # The smallest change in a table is a change.
    elif before.is_coarse or after.is_coarse:
        nets = [grid.prize_of(own.net, True) for own in runs]
    else:
        nets = [grid.round_amounts(own.net) for own in runs]
    net = np.union1d(*nets)
    shares = [
        [
            np.bincount(np.searchsorted(net, keys), part, len(net))
            for part in (own.shares, own.low, own.high)
        ]
        for keys, own in zip(nets, runs, strict=True)
    ]
    return net, np.array(shares)


def _test_prizes(before: Distribution, after: Distribution) -> list[Evidence]:
    net, shares = _on_one_grid(before, after)
    steps = np.array([own.steps / own.design_effect for own in (before, after)])
    is_exact = np.full(len(net), not (before.is_coarse or after.is_coarse))
    rates = PrizeRates(net, shares[:, 0], steps, is_exact)
    if np.isinf(steps).all():
        (_, low, high), (_, other_low, other_high) = shares
        apart = np.flatnonzero((low > other_high * (1 + 1e-12)) | (other_low > high * (1 + 1e-12)))
        paid = np.abs((shares[1, 0] - shares[0, 0]) * (net + 1))
        largest = apart[np.argsort(-paid[apart], kind="stable")[:NAMED]]
        found = [Evidence("prizes", 0.0, rates.explain_prize(int(at))) for at in largest]
        return found or [Evidence("prizes", 1.0, Explanation(""))]
    # Each prize's part of the budget follows from the surer side, or from both pooled.
    weights = np.isinf(steps) if np.isinf(steps).any() else steps
    roots = np.sqrt(weights @ shares[:, 0])
    bucket = bucket_of(net)
    numbers = np.unique(bucket[(bucket > 0) & (bucket < len(BUCKETS))])
    tops = np.flatnonzero(np.diff(bucket))
    kinds = [
        (shares, 0.25 * (roots / roots.sum() + 1 / np.count_nonzero(roots)), rates.explain_prize),
        (
            shares @ (bucket[:, None] == numbers),
            0.2 / max(len(numbers), 1),
            lambda at: rates.explain_bucket(numbers, at),
        ),
        (
            shares @ (np.arange(len(net))[:, None] > tops),
            0.3 / max(len(tops), 1),
            lambda at: rates.explain_tail(tops, at),
        ),
    ]
    found = [Evidence("prizes", 1.0, Explanation(""))]
    for sets, budget, explain in kinds:
        p_values = _test_shares(sets, steps) / budget
        for at in np.argsort(p_values, kind="stable")[: NAMED if sets is shares else 1]:
            if p_values[at] < 1:
                found.append(Evidence("prizes", float(p_values[at]), explain(int(at))))
    return found


def _test_shares(shares: Floats, steps: Floats) -> Floats:
    """Exact binomial tests: against a table's chances, or of how two samples split their sum."""
    sample = int(np.argmin(steps))
    counts = np.minimum(shares[sample, 0], 1) * steps[sample]
    if math.isinf(steps[1 - sample]):
        return binomial_test(counts, steps[sample], *shares[1 - sample, 1:])
    share = np.full(len(counts), steps[sample] / steps.sum())
    return binomial_test(counts, counts + shares[1 - sample, 0] * steps[1 - sample], share, share)
