"""Examining the logged columns of two runs: their evidence, figures and intended changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gia_dist.checks.alignment import align
from gia_dist.checks.columns.causes import CLEAR, correct, is_pay_entry, trace_causes
from gia_dist.checks.columns.design import Design
from gia_dist.checks.columns.matched import MatchedColumns, list_recounted
from gia_dist.checks.columns.parts import Unit, describe_part
from gia_dist.checks.columns.roles import Roles, Series, assign_roles
from gia_dist.checks.columns.samples import numbers_of
from gia_dist.checks.columns.testing import Difference
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.matching import MatchedPairs
from gia_dist.checks.outcomes import OutcomesCheck
from gia_dist.checks.pair import Pair
from gia_dist.checks.scoring import Scoring
from gia_dist.profiles.columns import COLUMN_GROUPS
from gia_dist.profiles.kernels import MONEY_NET, STAKED
from gia_dist.profiles.profile import Profile
from gia_dist.results.columns import ColumnReplay, PartFigures
from gia_dist.results.verdict import Replay
from gia_dist.runs.block import Block
from gia_dist.runs.schema.layouts import normalise_name
from gia_dist.runs.schema.vocabulary import Stage, is_bet
from gia_dist.settings import Settings
from gia_dist.stats.estimates import Estimate, from_residuals
from gia_dist.verdict.balance import COVARIATES, Balance
from gia_dist.verdict.examination import BOUND, Examination, Gap
from gia_dist.verdict.findings import Filed
from gia_dist.verdict.margin import SampleSize, assess
from gia_dist.wording import join_and, pluralize

# A column's own tests need far stronger evidence, so a mix that passes this cannot set them off.
OTHER_MIX = 0.01


@dataclass(frozen=True)
class ColumnFindings:
    roles: Roles
    evidence: list[Evidence] = field(default_factory=list)
    unknown: list[Evidence] = field(default_factory=list)  # Of columns that may be no outcomes.
    choices: str = ""  # The columns of bets whose mix differs, and moves the win.
    facts: dict[str, str] = field(default_factory=dict)
    replay: ColumnReplay | None = None
    design: Design | None = None

    @property
    def expected(self) -> str:
        """The names of the columns that were meant to change, and that vary."""
        series = self.design.expected if self.design else []
        return join_and(list(dict.fromkeys(name for own in series for name in own.sources)))


def examine_columns(
    roles: Roles, pair: Pair, balance: Balance, matched: MatchedPairs | None
) -> ColumnFindings:
    if not roles.series:
        return ColumnFindings(roles)
    covariates = [name for name in COVARIATES if balance.mix[name] < OTHER_MIX]
    # Without sessions, a longer run is not another way to play.
    if not all(run.run.sessions for run in roles.runs) and "position" in covariates:
        covariates.remove("position")
    # An outcome's mix is not the players' choice.
    is_drawn = any(
        normalise_name(own.name) == normalise_name(pair.by or "") for own in roles.series
    )
    if is_drawn and "by" in covariates:
        covariates.remove("by")
    design = Design.of(roles, pair.levels, covariates, None if is_drawn else pair.by)
    pairs = MatchedColumns.of(design, matched, pair.scoring)
    tests = [*design.test(), *(pairs.test() if pairs and pair.same_bets else ())]
    unsure = correct([own for own in tests if _list_unknown(own)])
    choices = _find_other_choices(design, unsure)
    known = correct(
        [
            own
            for own in tests
            if not _list_unknown(own)
            and not any(design.depends(choice, s) for choice in choices for s in _list_series(own))
        ]
    )
    # An outcome that is known to have changed will differ within any other column too.
    changed = {own.target for own in known if own.p_value < CLEAR}
    hints = [own for own in unsure if own.target in changed and is_pay_entry(own)]
    unsure = [own for own in unsure if own.target not in changed]
    return ColumnFindings(
        roles=roles,
        evidence=trace_causes(known, design.win, design.depends, hints),
        unknown=trace_causes(unsure, design.win, design.depends),
        choices=join_and([own.name for own in choices]),
        facts=_replay_facts(design, matched, pairs) if matched else {},
        replay=pairs.describe() if pairs and pairs.differing else None,
        design=design,
    )


def _list_series(test: Difference) -> list[Series]:
    return [*(test.target.members or [test.target]), *test.given]


def _list_unknown(test: Difference) -> list[Series]:
    return [own for own in _list_series(test) if own.kind == "other"]


def _find_other_choices(design: Design, tests: Sequence[Difference]) -> list[Series]:
    """The bets or modes that the runs' players chose in other shares, and that the win follows."""
    moved = [own.target for own in tests if own.kind == "values" and own.p_value < CLEAR]
    return [
        own
        for own in dict.fromkeys(moved)
        if own.kind == "other" and is_bet(own.name) and design.depends(own, design.win)
    ]


def _replay_facts(
    design: Design, matched: MatchedPairs, pairs: MatchedColumns | None
) -> dict[str, str]:
    """For same-seed runs whose wins would pass, but whose outcomes are not the same."""
    if matched.have_parted or not (matched.agree or design.expected):
        return {}
    if pairs and pairs.unexpected:
        series = pairs.unexpected[0]
        spins = pluralize(len(pairs.differing[series]), "spin")
        words = f"the runs share a seed, and {series.name} differs in {spins}"
    elif matched.identical and not design.expected and (others := list_recounted(design)):
        words = f"the runs have the same wins, but {others[0].name} differs in some spins"
    else:
        return {}
    return {"outcomes_differ": words} | ({"not_identical": words} if matched.identical else {})


def add_columns(
    found: Examination, columns: ColumnFindings, pair: Pair, size: SampleSize, settings: Settings
) -> Examination:
    """With all that the columns show beside their check's own evidence."""
    assert found.confounders is not None
    roles, facts, filed = columns.roles, found.facts | columns.facts, list(found.filed)
    for evidence in columns.unknown:
        item = found.confounders.file(evidence, OutcomesCheck(), settings)
        names = [use.name for use in roles.uses if use.kind == "other"]
        names = [name for name in evidence.explanation.columns if name in names]
        verb = "is" if len(names) == 1 else "are"
        cause = f"{join_and(names)} {verb} not known to be drawn by the game"
        filed.append(Filed(evidence, "unknown", cause) if item.role == "gating" else item)
    if replay := found.replay:
        old = replay.message
        if "outcomes_differ" in facts and replay.identical:
            replay = replace(replay, identical=False, message=facts["outcomes_differ"])
            del facts["identical"]
        replay = _with_columns(replay, columns.replay)
        facts = {code: replay.message if words == old else words for code, words in facts.items()}
        filed = [_with_shared(item, old, replay) for item in filed]
    figures = [
        replace(own, parts=describe_parts(roles, side)) for side, own in enumerate(found.figures)
    ]
    found = replace(
        found,
        figures=figures,
        filed=filed,
        facts=facts,
        replay=replay,
        notes=found.notes + roles.notes,
        details=found.details | {"columns": roles.uses},
    )
    return _expect_change(found, columns, pair, size, settings) if columns.expected else found


def add_reread_columns(
    replay: Replay,
    profiles: Sequence[Profile],
    differing: Sequence[Block],
    scoring: Scoring,
    settings: Settings,
) -> Replay:
    """With the columns of the spins that differ beyond the samples. Their units were read again."""
    widened = []
    for profile, units in zip(profiles, differing, strict=True):
        if not (profile.spins.columns and units.logged):
            return replay
        statistics = replace(profile.spins, columns=profile.spins.columns.with_units(units))
        widened.append(replace(profile, statistics=statistics))
    roles = assign_roles(widened, settings)
    if not roles.series:
        return replay
    alignment = align(roles.runs[0].block, roles.runs[1].block, scoring, force=True)
    if alignment is None or not len(alignment.left):
        return replay
    pairs = MatchedColumns(Design.of(roles), alignment, have_parted=False, has_all=True)
    return _with_columns(replay, pairs.describe() if pairs.differing else None)


def _with_columns(replay: Replay, columns: ColumnReplay | None) -> Replay:
    shared = f"; {columns.message}" if columns and columns.message else ""
    return replace(replay, columns=columns, message=replay.message + shared)


def _with_shared(item: Filed, old: str, replay: Replay) -> Filed:
    about = item.evidence.explanation
    if about.message != old or not replay.columns:
        return item
    names = tuple(dict.fromkeys(own.column for own in replay.columns.shared))
    about = replace(about, message=replay.message, columns=names)
    return replace(item, evidence=replace(item.evidence, explanation=about))


def _expect_change(
    found: Examination, columns: ColumnFindings, pair: Pair, size: SampleSize, settings: Settings
) -> Examination:
    """The margin is then for what is left of RTP, unless a new RTP is declared too."""
    facts = found.facts | {"expect_change": ""}
    if settings.expect_rtp:
        return replace(found, facts=facts)
    passed = f"no check found a change beyond the one expected in {columns.expected}"
    if gap := _measure_rest(columns.design, pair, size):
        passed += f", and the rest of {size.measure} is within {BOUND} of the baseline's"
        return replace(found, facts=facts, gaps=[gap], passed=passed)
    passed += (
        f"; {size.measure} follows from that, so no margin was asked of it (--expect-rtp would)"
    )
    return replace(found, facts=facts | pass_without_margin(size, passed, settings), gaps=[])


def describe_parts(roles: Roles, side: int) -> list[PartFigures]:
    return [
        describe_part(roles.runs[side], own.name, own.slot, own.unit)
        for own in roles.parts
        if own.slot and own.unit
    ]


def _measure_rest(design: Design | None, pair: Pair, size: SampleSize) -> Gap | None:
    """The difference in what is left of RTP beside the expected changes. None if nothing is."""
    if design is None or any(own.stage == Stage.TOTAL for own in design.expected):
        return None
    free, runs = design.following_amounts, design.roles.runs
    rests = [
        run.wins
        - sum(numbers_of(own.columns[side]) / (1 if own.unit else run.stakes) for own in free)
        for side, run in enumerate(runs)
    ]
    if not free or len(free) == len(design.roles.parts) or np.mean(rests[0] < -0.01) > 0.001:
        return None
    rates, residuals = [], []
    for run, sums in zip(runs, pair.sums, strict=True):
        totals = sums.by_group.reshape(len(sums.by_group), -1, COLUMN_GROUPS).sum(axis=1)
        amounts = [(totals[MONEY_NET] + size.in_stakes * totals[STAKED], totals[STAKED])]
        amounts += [
            (-run.counts(own.slot).sums, (own.unit or Unit()).exposure(run))
            for own in free
            if own.slot
        ]
        rates.append(sum(paid.sum() / staked.sum() for paid, staked in amounts))
        residuals.append(
            sum(
                (paid - paid.sum() / staked.sum() * staked) / staked.sum()
                for paid, staked in amounts
            )
        )
    # Differences by group are as valid for independent runs as for matched pairs.
    occupied = runs[0].steps + runs[1].steps > 0
    difference = from_residuals(
        rates[1] - rates[0], np.subtract(residuals[1], residuals[0])[occupied]
    )
    largest = max(float(own.max()) for own in rests) - size.in_stakes
    size = replace(size, largest_gain=largest, largest_seen=largest, leverage=0.0, is_capped=False)
    return Gap(difference, size, f"it leaves out {join_and([own.name for own in free])}")


def pass_without_margin(size: SampleSize, words: str, settings: Settings) -> dict[str, str]:
    """The facts for a verdict that bounds no RTP. It still needs the least units and wins."""
    size = replace(size, largest_gain=-float(size.in_stakes), leverage=0.0, rounding=0.0)
    return assess(Estimate(0.0, 0.0), size, settings, settings.alpha).facts | {
        "within_margin": words
    }
