"""Examining two runs of spins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.alignment import align
from gia_dist.checks.columns.roles import assign_roles
from gia_dist.checks.evidence import Evidence, Family
from gia_dist.checks.matching import MatchedPairs, compare_steps, match_runs
from gia_dist.checks.pair import Pair
from gia_dist.checks.protocol import Check, Comparison, weighted_families
from gia_dist.checks.repeats import find_repeats
from gia_dist.checks.replay import NEARLY_ALL, describe_replay
from gia_dist.checks.scoring import choose_scoring
from gia_dist.checks.sessions import lone_streaks
from gia_dist.profiles.coding import Context
from gia_dist.profiles.kernels import STAKED, STEPS
from gia_dist.profiles.profile import Profile, Profiler
from gia_dist.profiles.samples import in_order, up_to
from gia_dist.results.outliers import Extremes
from gia_dist.results.verdict import Replay
from gia_dist.runs.block import Block
from gia_dist.runs.schema.layouts import Layout
from gia_dist.settings import Settings
from gia_dist.stats.estimates import Estimate
from gia_dist.verdict.balance import CLEAR, ENDING, HINT, Balance, assess_balance
from gia_dist.verdict.columns import add_columns, add_reread_columns, examine_columns
from gia_dist.verdict.confounding import Memory, find_confounders
from gia_dist.verdict.difference import paired_difference, unmatched_share, unpaired_difference
from gia_dist.verdict.distribution import distributions_of, run_figures
from gia_dist.verdict.examination import Examination, Gap
from gia_dist.verdict.margin import FEWEST_WINS, SampleSize
from gia_dist.wording import join_and, pluralize

# A pattern this clear in both runs, among the hundreds tried, is part of the game.
BY_DESIGN = 3.3
FEWEST_PLAYERS = 20
THESIS_NOTE = (
    "The thesis layout shows only a rounded balance at every tenth spin. The hit rate, single "
    "prizes and short streaks are checked only through ten-spin results."
)

Families = list[tuple[str, Family]]  # Each with the name of its check.


def contexts_of(checks: Sequence[Check]) -> tuple[Context, ...]:
    """All that a profile counts."""
    named = {context.name: context for check in checks for context in check.contexts}
    return (*named.values(), ENDING)


def make_profiler(
    layout: Layout,
    checks: Sequence[Check],
    settings: Settings,
    sample_spins: int,
    figures_only: bool,
) -> Profiler:
    """With `figures_only`, the profile serves a summary and no comparison."""
    single_spins = layout.scale.in_stakes and layout.step_spins == 1
    contexts = () if figures_only else contexts_of(checks)
    return Profiler(contexts, single_spins, sample_spins // layout.step_spins)


def examine_runs(
    profiles: tuple[Profile, Profile],
    extremes: Extremes | None,
    checks: Sequence[Check],
    settings: Settings,
) -> Examination:
    runs, spins = [own.run for own in profiles], [own.spins for own in profiles]
    samples = [own.sample.block for own in spins]
    pair = Pair.of(runs[0], [own.sums for own in spins], samples, settings.by)
    balance = assess_balance(pair)
    shares_draws = any(run.shares_draws for run in runs)
    pair = replace(pair, same_bets=not (balance.may_bet_otherwise or shares_draws))
    contexts = contexts_of(checks)
    matched = match_runs(profiles, pair, contexts, settings.expect_identical)
    columns = examine_columns(assign_roles(profiles, settings), pair, balance, matched)
    repeats = find_repeats(profiles)
    comparison = Comparison(profiles, pair, checks, matched, repeats, extremes, columns.evidence)
    alike = (
        balance.alike
        and not (settings.expect_rtp or columns.expected)
        and runs[0].shares_draws == runs[1].shares_draws
    )
    evidence, memory = _test_families(comparison, balance, alike)
    evidence += [item for check in checks for item in check.evidence(comparison)]
    confounders = find_confounders(comparison, balance, memory, settings, columns.expected)
    confounders = replace(confounders, choices=columns.choices)
    by_name = {check.name: check for check in checks}
    facts = dict(confounders.facts)
    if not memory.within_strata and not shares_draws and (words := lone_streaks(pair)):
        facts["abnormal_sessions"] = words
    distributions = [distributions_of(profile) for profile in profiles]
    highest = max(own.sums.highest for own in spins)
    both = [own[""] for own in distributions]
    size = replace(SampleSize.of(both, both, settings.max_win), leverage=_leverage(pair))
    replay = describe_replay(matched, runs[0]) if matched else None
    if matched and replay:
        facts |= _replay_facts(comparison, matched, replay.message)
    found = Examination(
        figures=[run_figures(*own, highest) for own in zip(profiles, distributions, strict=True)],
        filed=[
            confounders.file(item, by_name[item.check], settings)
            for item in evidence + confounders.bounds
        ],
        gaps=[_gap(pair, balance, matched, size)],
        facts=facts,
        not_run={check.name: check.not_run for check in checks},
        notes=confounders.notes + _notes(pair),
        confounders=confounders,
        replay=replay,
        extremes=extremes,
        unexamined=_list_unexamined(profiles, matched),
    )
    return add_columns(found, columns, pair, size, settings)


def _families(checks: Sequence[Check], pair: Pair) -> Families:
    return [(check.name, family) for check in checks for family in weighted_families(check, pair)]


def _test_families(
    comparison: Comparison, balance: Balance, alike: bool
) -> tuple[list[Evidence], Memory]:
    pair, checks = comparison.pair, comparison.checks
    within = plain = _families(checks, pair)
    views = []
    if strata := balance.list_confounders(HINT):
        # Strata can mislead too: in a game with memory, a stake raised after a loss is no cause
        # but an effect. One of the two comparisons is sound, so both must reject.
        centred = bool(balance.list_confounders(CLEAR))
        within = _families(checks, replace(pair, strata=strata, centres_contexts=centred))
        views.append(within)
    if by_player := _by_player(comparison):
        views.append(_families(checks, by_player))
    p_values: list[Floats] = [family.test_unpaired(alike) for _, family in plain]
    for view in views:
        p_values = [
            np.maximum(p, family.test_unpaired())
            for p, (_, family) in zip(p_values, view, strict=True)
        ]
    evidence = [
        item
        for (check, family), own in zip(plain, p_values, strict=True)
        for item in family.strongest(check, own)
    ]
    return evidence, Memory(_has_memory(pair, within), _has_memory(pair, plain))


def _by_player(comparison: Comparison) -> Pair | None:
    """Runs that are tested by round, but have other players, must also differ by player.

    Players keep their habits from round to round, so the rounds are not independent either.
    """
    if not any(profile.run.shares_draws for profile in comparison.profiles):
        return None
    pair = comparison.pair
    players = [np.unique(sample.block.codes) for sample in pair.samples]
    common = len(np.intersect1d(players[0], players[1]))
    if min(map(len, players)) < FEWEST_PLAYERS or common >= NEARLY_ALL * max(map(len, players)):
        return None
    return pair.regrouped_by_session()


def _has_memory(pair: Pair, families: Families) -> bool:
    # Rounding ties each ten-spin step to its neighbours, which is no memory in the game.
    lasting = ("sessions",) if pair.scoring.step_spins > 1 else ("sessions", "memory")
    return any(own.z_in_both_runs.max() > BY_DESIGN for check, own in families if check in lasting)


def _leverage(pair: Pair) -> float:
    if not (pair.stakes_vary and pair.scoring.single_spins):
        return 0.0
    prizes = pair.scoring.prizes
    seen = sum(
        own.tables["bet prizes"].on(prize=prizes).total("stake", "prize")
        for own in pair.levels.sums
    )
    largest = np.where(seen > 0, pair.scoring.values + 1, 0).max(axis=1)
    totals = np.array([own.tables["bet amounts"].total("stake", "sum") for own in pair.levels.sums])
    mean_stakes = totals[..., STAKED] / np.maximum(totals[..., STEPS], 1)
    leverage = largest * mean_stakes / totals[..., STAKED].sum(axis=1, keepdims=True)
    return 0.0 if pair.levels.on_samples else float(leverage.max())


def _replay_facts(comparison: Comparison, matched: MatchedPairs, message: str) -> dict[str, str]:
    profiles = comparison.profiles
    if matched.identical:
        facts = {"identical": message, "pairs_agree": message}
        if all(profile.run.is_whole_game for profile in profiles):
            facts["same_table"] = message
        if _stakes_differ(profiles):
            facts["not_identical"] = "the runs have the same results in stakes, but other stakes"
        return facts
    facts = {"not_identical": message}
    if not matched.share_a_seed:
        return facts
    if not matched.agree:
        return facts | {"runs_part" if matched.have_parted else "spins_differ": message}
    wins = (
        matched.compared * comparison.pair.scoring.shares[comparison.pair.scoring.prizes > -1].sum()
    )
    return facts | ({"pairs_agree": message} if wins >= FEWEST_WINS else {})


def _stakes_differ(profiles: Sequence[Profile]) -> bool:
    """Other than by a power of ten, which is a change of units."""
    before, after = (profile.spins for profile in profiles)
    if (
        not (before.digests.stakes and after.digests.stakes)
        or before.digests.stakes == after.digests.stakes
    ):
        return False
    power = np.log10(after.sums.by_group[STAKED].sum() / before.sums.by_group[STAKED].sum())
    return not (round(power) and abs(power - round(power)) < 1e-9)


def _gap(pair: Pair, balance: Balance, matched: MatchedPairs | None, size: SampleSize) -> Gap:
    """The narrowest valid estimate of the difference."""
    strata, step_spins = balance.list_confounders(CLEAR), pair.scoring.step_spins
    names = {"position": "place in a session", "stake": "stake", "by": str(pair.by)}
    basis = None
    if strata:
        levels = join_and([names[name] for name in sorted(strata)])
        basis = f"it gives each {levels} the same weight in both runs"
        if share := unmatched_share(pair, strata - {"position"}):
            basis += f", and keeps the {100 * share:.2g}% of play at levels that only one run has"
    unpaired = Gap(unpaired_difference(pair, strata), size, basis)
    if matched is None or not matched.share_a_seed:
        return unpaired
    if matched.pair and not strata - {"position"}:
        steps, difference = (
            matched.pair.sums[0].steps,
            paired_difference(matched.pair.sums, step_spins),
        )
    elif matched.agree:
        steps, difference = matched.compared, Estimate(0.0, 0.0)
    else:
        return unpaired
    share = steps * step_spins / size.spins
    part = replace(
        size,
        spins=steps * step_spins,
        units=size.units * share,
        wins=size.wins * share,
        leverage=size.leverage / max(share, 1e-300),
    )
    if not steps or (share < NEARLY_ALL and _reach(Gap(difference, part)) > _reach(unpaired)):
        return unpaired
    basis = (
        f"it compares the {pluralize(steps * step_spins, 'spin')} that both runs have, pair by pair"
    )
    return Gap(difference, part, basis)


def _reach(gap: Gap) -> float:
    return gap.difference.half_width() + 3 * (gap.size.largest_gain + 1) / gap.size.spins


def _notes(pair: Pair) -> list[str]:
    notes = [THESIS_NOTE] if pair.scoring.step_spins > 1 else []
    if pair.levels.on_samples:
        notes.append(
            f"The column {pair.by} has too many values to count them all. The commonest were "
            "compared in the samples, and the rest as one."
        )
    return notes


def _list_unexamined(profiles: Sequence[Profile], matched: MatchedPairs | None) -> list[int]:
    """Only where reading those units again takes no more memory than a sample."""
    if not (matched and matched.differing_units):
        return []
    before, after = (profile.spins for profile in profiles)
    buckets = before.digests.results != after.digests.results
    steps = max(own.digests.steps[buckets].sum() for own in (before, after))
    return np.flatnonzero(buckets).tolist() if steps <= before.sample.most_steps else []


def explain_digests(
    settings: Settings, baseline: Profile, candidate: Profile, *differing: Block
) -> Replay:
    """The spin-by-spin comparison of whole runs, given all their units whose digests differ."""
    profiles = baseline, candidate
    scoring = choose_scoring(baseline.run, [own.spins.sums for own in profiles])
    # The units that both samples hold show how the runs line up, which a few others may not.
    cutoff = min(own.spins.sample.cutoff for own in profiles)
    blocks = [
        in_order([up_to(own.spins.sample.block, cutoff), replace(block, logged=None)])
        for own, block in zip(profiles, differing, strict=True)
    ]
    alignment = align(blocks[0], blocks[1], scoring, force=True)
    assert alignment is not None
    found = compare_steps(alignment, scoring)
    found = replace(found, compared=baseline.run.steps - found.missing)
    replay = describe_replay(found, baseline.run)
    return add_reread_columns(replay, profiles, differing, scoring, settings)
