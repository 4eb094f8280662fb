"""Holding a run to its PAR sheet: the hit rate, the parts' RTPs, chances, and uniform draws."""

import difflib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from gia_dist.checks import CHECKS
from gia_dist.checks.columns.parts import Unit, count_hits, estimate_part
from gia_dist.checks.columns.roles import Roles, list_slots
from gia_dist.checks.columns.samples import LoggedRun, divide
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.checks.outcomes import OutcomesCheck
from gia_dist.errors import SettingError
from gia_dist.parsers import DeclaredRtp, is_matched, is_named
from gia_dist.profiles.columns import COLUMN_GROUPS, STEPS, coarsen_keys
from gia_dist.results.columns import DeclaredFigure
from gia_dist.runs.logged import BLANK, FIRST_TEXT, Slot, is_number
from gia_dist.runs.schema.logged_values import encode_texts
from gia_dist.settings import Settings
from gia_dist.settings.par import DeclaredRate, ParSheet
from gia_dist.stats.estimates import Estimate, binomial_test, proportion_interval, ratio
from gia_dist.verdict.columns import pass_without_margin
from gia_dist.verdict.declared import test_declared_rtp
from gia_dist.verdict.distribution import Distribution
from gia_dist.verdict.examination import BOUND, Examination, Gap
from gia_dist.verdict.findings import Budget, Filed
from gia_dist.verdict.margin import FEWEST_WINS, SampleSize
from gia_dist.verdict.uniform import (
    UniformColumn,
    estimate_design_effect,
    find_short_range,
    test_independence,
)
from gia_dist.wording import amount, amounts, join_and, multiple, percents, pluralize, points

MOST_UNIFORM = 64
FEWEST_EXPECTED = 10  # Of a value, for its absence to stand out.
MOST_NAMED = 8


@dataclass(frozen=True)
class Claim:
    """One declared figure, tested by itself."""

    figure: DeclaredFigure
    message: str  # For a failure.
    columns: tuple[str, ...] = ()
    gap: Gap | None = None
    note: str = ""
    doubt: str = ""  # Why it cannot pass, though no test rejects it.


@dataclass(frozen=True, kw_only=True)
class PartSize(SampleSize):
    """So that what is said of the margin names the part."""

    part: str

    @property
    def measure(self) -> str:
        return f"the RTP of {self.part}"


def add_par(
    found: Examination, roles: Roles, modes: list[Distribution], settings: Settings
) -> Examination:
    """`found` has the tests of the sheet's RTP and largest win, which are options too."""
    sheet, own = settings.par, modes[0]
    assert sheet is not None
    if not own.run.has_odds:
        raise SettingError(
            f"Stake's books carry no odds, so they cannot be held to {sheet}. Give a lookup table."
        )
    if sheet.hit_rate and len(modes) > 1:
        raise SettingError("A declared hit_rate is of one mode. Give that mode's table alone.")
    size = SampleSize.of([own], [own], settings.max_win)
    hits = [_test_hit_rate(own, sheet.hit_rate)] if sheet.hit_rate else []
    claims, notes = _test_columns(roles, own, size, settings) if sheet.columns else ([], [])
    evidence = [_make_evidence("prizes", claim, 1) for claim in hits]
    evidence += [_make_evidence(OutcomesCheck.name, claim, len(claims)) for claim in claims]
    filed = found.filed + [Filed(item) for item in evidence]
    subjects = {"prizes": "the hit rate", OutcomesCheck.name: "the figures declared of columns"}
    if settings.max_win and not settings.rtp:
        filed.append(Filed(Evidence("return", 1.0, Explanation(""))))
        subjects["return"] = "the largest win"
    budget = Budget(filed, CHECKS, settings.alpha)
    figures = _list_totals(found, modes, budget, settings) + [
        replace(claim.figure, p_value=budget.p_value(item))
        for claim, item in zip(hits + claims, evidence, strict=True)
    ]
    passed, facts, gaps = f"no test found a difference from {sheet}", found.facts, found.gaps
    if doubt := next((claim.doubt for claim in claims if claim.doubt), None):
        facts = facts | {"short_range": doubt}
    if parts := [claim.gap for claim in claims if claim.gap and not gaps]:
        gaps = [max(parts, key=_measure_reach)]
    if found.is_exact:
        passed = f"the table agrees with every figure in {sheet}"
    elif gaps:
        subject = "each declared part's RTP" if parts else "RTP"
        passed += f", and {subject} is within {BOUND} of the declared figure"
    if not gaps:
        facts = facts | pass_without_margin(size, passed, settings)
    return replace(
        found,
        filed=filed,
        gaps=gaps,
        facts=facts,
        passed=passed,
        notes=[*found.notes, *notes, *(claim.note for claim in claims if claim.note)],
        subjects=found.subjects | subjects,
        details=found.details | {"declared": figures},
    )


def _make_evidence(check: str, claim: Claim, claims: int) -> Evidence:
    about = Explanation(claim.message, columns=claim.columns, is_cause=bool(claim.columns))
    return Evidence(check, min(1.0, claim.figure.p_value * claims), about)


def _measure_reach(gap: Gap) -> float:
    return abs(gap.difference.value) + gap.difference.half_width() + gap.size.unseen


def _list_totals(
    found: Examination, modes: list[Distribution], budget: Budget, settings: Settings
) -> list[DeclaredFigure]:
    """The RTP of each mode, and the largest win."""
    figures, run = [], found.figures[0]
    tests = [item.evidence for item in found.filed if not item.evidence.explanation.is_cause]
    for at, test in enumerate(tests):
        own = run.levels[at] if len(modes) > 1 else run
        name = f"RTP of the mode {run.levels[at].value!r}" if len(modes) > 1 else "RTP"
        p_value = budget.p_value(test)
        figures.append(DeclaredFigure(name, str(settings.rtp), own.rtp, own.rtp_interval, p_value))
    if settings.max_win:
        largest = max(own.extremes[1] for own in modes) + 1 if modes[0].single_spins else None
        declared = f"at most {multiple(settings.max_win - 1)}"
        p_value = float("above_max_win" not in found.facts)
        figures.append(DeclaredFigure("largest win", declared, largest, None, p_value))
    return figures


def _test_hit_rate(found: Distribution, declared: DeclaredRate) -> Claim:
    if not found.single_spins:
        raise SettingError(
            "A declared hit_rate needs a row for each spin, and the stake as a column or --stake."
        )
    rate, won = found.hit_rate, found.net > -1
    if found.is_exact:
        low = max(found.low[won].sum(), 1 - found.high[~won].sum())
        high = min(found.high[won].sum(), 1 - found.low[~won].sum())
        p_value = float(low <= declared.high + 1e-12 and declared.low <= high + 1e-12)
    else:
        p_value = _test_rate(rate.value, found.steps / found.design_effect, declared)
    interval = None if found.is_exact else proportion_interval(rate, found.steps)
    figure = DeclaredFigure("hit rate", declared.text, rate.value, interval, p_value)
    return Claim(figure, f"the hit rate is {_compare(rate.value, declared)}")


def _compare(rate: float, declared: DeclaredRate) -> str:
    """The rate is written as the declared one is."""
    text = percents(rate, declared.value)[0] if rate else "0"
    if rate and ("in" in declared.text.lower() or declared.text.startswith("1/")):
        text = f"1 in {amounts(1 / rate, 1 / declared.value)[0]}"
    return f"{text}, against the declared {declared.text}"


def _test_rate(rate: float, trials: float, declared: DeclaredRate) -> float:
    bounds = np.array([declared.low]), np.array([declared.high])
    return min(1.0, float(binomial_test(np.array([rate * trials]), trials, *bounds)[0]))


def _test_columns(
    roles: Roles, found: Distribution, size: SampleSize, settings: Settings
) -> tuple[list[Claim], list[str]]:
    """Also the notes."""
    sheet = settings.par
    assert sheet is not None
    run = roles.runs[0] if roles.runs else None
    names = (
        [name for name in run.names.values() if not is_matched(name, settings.ignore)]
        if run
        else []
    )
    for pattern in sheet.columns:
        _require_counted(pattern, names, roles, settings)
    assert run is not None
    slots = list_slots([run], names)
    claims, notes = _test_uniform(
        run, [own for own in slots if is_matched(own[0], sheet.uniform)], sheet
    )
    for name, rtp in sheet.rtp_of.items():
        claims.append(_test_part(roles, _find_slot(name, slots, sheet), found, rtp, size))
    for name, chances in sheet.chance.items():
        slot = _find_slot(name, slots, sheet)
        claims += _test_chances(run, slot, chances, settings.alpha)
    return claims, notes


def _require_counted(pattern: str, names: list[str], roles: Roles, settings: Settings) -> None:
    """A column that went untested must not pass with the rest."""
    counted_too = any(is_matched(name, [pattern]) for name in names)
    for use in roles.uses:
        is_waived = counted_too and is_matched(use.name, settings.ignore)
        if is_matched(use.name, [pattern]) and use.name not in names and not is_waived:
            raise SettingError(
                f"{settings.par} declares a figure of the column {use.name}, but the run has no "
                f"counts of it: {use.reason}."
            )
    if not counted_too:
        raise SettingError(
            f"{settings.par} declares a figure of {pattern}, which is not a logged outcome. For "
            "the win itself, declare rtp and hit_rate, or give `gia verify` a prize table."
        )


def _find_slot(name: str, slots: list[Slot], sheet: ParSheet) -> Slot:
    own = [slot for slot in slots if is_named(slot[0], [name])]
    if len(own) != 1:
        what = "holds lists" if own else "is a glob"
        raise SettingError(f"In {sheet}, {name} {what}, which only `uniform` takes.")
    return own[0]


def _test_uniform(
    run: LoggedRun, slots: list[Slot], sheet: ParSheet
) -> tuple[list[Claim], list[str]]:
    if len(slots) > MOST_UNIFORM:
        raise SettingError(
            f"{len(slots):,} columns are declared uniform, and the limit is {MOST_UNIFORM}."
        )
    columns = [
        UniformColumn.of(run, (name, at), f"{name}[{at + 1}]" if (name, 1) in slots else name)
        for name, at in slots
    ]
    if not columns:
        return [], []
    claims = []
    for column in columns:
        p_value, message = column.test()
        figure = DeclaredFigure(column.name, f"uniform over {column.values}", None, None, p_value)
        claims.append(Claim(figure, message, (column.source,)))
    if (short := find_short_range(columns)) and short[0].name == short[0].source:
        name, end = short[0].name, str(short[1])
        if not any(end in own for key, own in sheet.chance.items() if is_named(name, [key])):
            doubt = f"the column {name} is never {end}, though each other uniform column can be"
            claims[0] = replace(claims[0], doubt=doubt)
    by_values: dict[str, list[str]] = {}
    for column in columns:
        by_values.setdefault(column.values, []).append(column.name)
    ranges = "; ".join(f"{_name_some(names)}, {own}" for own, names in by_values.items())
    notes = [
        f"Uniformity was tested over the values that the run shows: {ranges}. To test that a value "
        "outside those comes up, declare its chance."
    ]
    if thin := [column.name for column in columns if column.is_thin]:
        notes.append(f"The run is too short to show a value of {_name_some(thin)} to be missing.")
    if len(columns) > 1:
        p_value, message, sources = test_independence(columns)
        names = _name_some([column.name for column in columns])
        figure = DeclaredFigure(names, "independent in pairs", None, None, p_value)
        claims.append(Claim(figure, message, sources))
    sampled = ["independence"] * (len(columns) > 1)
    sampled += [
        own.name for own, slot in zip(columns, slots, strict=True) if run.counts(slot).level
    ]
    if sampled and run.rows < run.steps.sum():
        notes.append(f"A sample of {pluralize(run.rows, 'spin')} tested {_name_some(sampled)}.")
    return claims, notes


def _name_some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED + 1
    return join_and(names if more < 2 else [*names[: MOST_NAMED - 1], f"{more:,} more"])


def _test_chances(
    run: LoggedRun, slot: Slot, chances: dict[str, DeclaredRate], alpha: float
) -> list[Claim]:
    column, counts, name = run.column(slot), run.counts(slot), slot[0]
    own_keys, claims = coarsen_keys(column.keys, 0), []
    keys = coarsen_keys(encode_texts(pa.array([value.strip() for value in chances]))[0], 0)
    # Counts of so many values are coarse, and only the sample has the values themselves.
    steps = (
        np.bincount(run.groups, None, COLUMN_GROUPS).astype(float) if counts.level else run.steps
    )
    counted_keys = np.union1d([BLANK, *keys], counts.table.axes["value"])
    table = run.count_on(counts, counted_keys)[..., STEPS]
    for key, (value, declared) in zip(keys, chances.items(), strict=True):
        has = (own_keys == key).take(column.codes)
        hits = table[:, np.searchsorted(counted_keys, key)]
        hits = np.bincount(run.groups, has, COLUMN_GROUPS).astype(float) if counts.level else hits
        rate = ratio(hits, steps)
        effect = estimate_design_effect(run, np.column_stack([hits, steps - hits]), has * 1)
        trials, subject = steps.sum() / effect, f"chance that {name} is {value}"
        p_value, note = _test_rate(rate.value, trials, declared), ""
        if not hits.any() and key != BLANK:
            _refuse_misspelt(run, slot, value, key, chances, p_value < alpha)
        if 0 < trials * declared.high < FEWEST_EXPECTED:
            note = (
                f"The {subject} is too small to test well in this run. That value came up on "
                f"{pluralize(hits.sum(), 'spin')}, where {amount(steps.sum() * declared.value, 2)} "
                "would be expected."
            )
        interval = proportion_interval(rate, trials)
        figure = DeclaredFigure(subject, declared.text, rate.value, interval, p_value)
        message = f"the {subject} is {_compare(rate.value, declared)}"
        if not hits.any():
            spins = pluralize(steps.sum(), "spin")
            message = f"the column {name} is never {value} in {spins}, against the declared "
            message += declared.text
        claims.append(Claim(figure, message, (name,), note=note))
    return claims


def _refuse_misspelt(
    run: LoggedRun,
    slot: Slot,
    value: str,
    key: float,
    chances: dict[str, DeclaredRate],
    is_missed: bool,
) -> None:
    """Of a value that never came up. A slip in the sheet must not read as a change in the game."""
    counts = run.counts(slot)
    seen = counts.table.axes["value"]
    texts = [text for own, text in counts.labels.items() if own >= FIRST_TEXT]
    start = f"The column {slot[0]} never has the value {value!r}"
    if len(seen) and not (is_number(seen) == (key < FIRST_TEXT)).any():
        kind = "true or false" if counts.labels else "numbers"
        kind = f"texts, such as {_name_some(list(map(repr, texts[:3])))}" if texts else kind
        raise SettingError(f"{start}: its values are {kind}.")
    others = {text.lower(): text for text in texts if text not in chances}
    near = difflib.get_close_matches(value.lower(), others, 1, 0.75 if is_missed else 1.0)
    if near:
        raise SettingError(
            f"{start}. Did you mean {others[near[0]]!r}? If not, declare that value's chance too."
        )


def _test_part(
    roles: Roles, slot: Slot, found: Distribution, rtp: DeclaredRtp, size: SampleSize
) -> Claim:
    [run], name = roles.runs, slot[0]
    if not run.run.in_stakes:
        raise SettingError("A declared rtp_of is measured in stakes. Give the stake with --stake.")
    if run.column(slot).labels:
        raise SettingError(f"The column {name} does not hold amounts, so it has no RTP (rtp_of).")
    unit = next((own.unit for own in roles.series if own.slot == slot and own.unit), Unit())
    part, hits = estimate_part(run, slot, unit), count_hits(run, slot).sum()
    paid = divide(run.column(slot), unit.divisors(run)).keys
    largest = float(paid[is_number(paid)].max(initial=0))
    # Only a part that pays the top prizes may have missed some of those.
    if hits >= FEWEST_WINS and largest < run.wins.max() / 2:
        size = replace(size, largest_gain=largest - 1, largest_seen=largest - 1)
    net = replace(found, rate=replace(part, value=part.value - 1))
    p_value, note = test_declared_rtp(net, rtp, size), ""
    if part.value < rtp - rtp.tolerance and hits < FEWEST_WINS and not size.is_capped:
        p_value = 1.0
        note = (
            f"The column {name} paid on {pluralize(hits, 'spin')}, too few to show that its RTP is "
            "too low while its largest win is unknown. Declare max_win."
        )
    figure = DeclaredFigure(f"RTP of {name}", str(rtp), part.value, part.interval(), p_value)
    side = "above" if part.value > rtp else "below"
    words = f"{percents(part.value, rtp)[0]}, {points(part.value - rtp)} {side} the declared {rtp}"
    gap = Gap(part.minus(Estimate(rtp, 0.0)), PartSize(**vars(size), part=name))
    return Claim(figure, f"the RTP of {name} is {words}", (name,), gap, note)
