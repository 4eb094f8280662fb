"""How each logged column is taken: from the options, its name, and how its values behave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.checks.columns.parts import Parts, Unit, find_parts
from gia_dist.checks.columns.samples import LoggedRun, column_of, divide, numbers_of
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.errors import SettingError
from gia_dist.lazy import cached
from gia_dist.parsers import is_matched, is_named, suggestion
from gia_dist.profiles.columns import STEPS
from gia_dist.profiles.profile import Profile
from gia_dist.results.columns import ColumnKind, ColumnUse
from gia_dist.runs.logged import BLANK, FIRST_TEXT, MOST_PLACES, Column, Slot, is_number
from gia_dist.runs.schema.layouts import normalise_name
from gia_dist.runs.schema.logged_choice import IGNORED
from gia_dist.runs.schema.vocabulary import Stage, find_stage, list_words
from gia_dist.settings import Settings
from gia_dist.settings.reading import RESULT_ROLES

LOOKED_AT = 300_000
# A column that changes this seldom, against independent draws, is a label of files or sessions.
SELDOM = 0.002
# A column is a state if it agrees with itself so many spins later, by so much more than chance.
STATE_LAG, STATE_AGREEMENT = 13, 0.2
SETTLED = 8  # A running average slows by far more than this.
NEARLY_ALL = 0.999
WIN = "the win"
UNIQUE = "its values do not recur, as those of an id"


@dataclass(frozen=True, eq=False)
class Series:
    """One column that is compared, or one place in a column of lists; or the win itself."""

    name: str
    sources: tuple[str, ...]  # The input columns.
    slot: Slot | None
    columns: list[Column]  # Each run's sample. Amounts are in stakes where there is a `unit`.
    kind: ColumnKind
    stage: Stage
    unit: Unit | None = None
    is_state: bool = False  # It carries over from spin to spin, as a meter does.
    is_expected: bool = False
    members: tuple["Series", ...] = ()  # Those that it pools.

    @property
    def is_amount(self) -> bool:
        return self.stage >= Stage.AMOUNT and not self.is_flag

    @cached
    def is_flag(self) -> bool:
        return all(np.isin(column.keys, (0, 1, BLANK)).all() for column in self.columns) and (
            self.unit is None
        )

    @property
    def is_numeric(self) -> bool:
        return all(column.keys.max() < FIRST_TEXT for column in self.columns)


@dataclass(frozen=True)
class Roles:
    runs: list[LoggedRun]  # Empty unless every run has logged columns.
    series: list[Series]  # Earlier stages first, and the win last.
    uses: list[ColumnUse]
    notes: list[str]

    @property
    def parts(self) -> list[Series]:
        return [own for own in self.series if own.kind == "part"]


def assign_roles(profiles: Sequence[Profile], settings: Settings) -> Roles:
    """Of one run or two."""
    logged = [
        LoggedRun(own.run, own.spins.columns) if own.statistics and own.spins.columns else None
        for own in profiles
    ]
    runs = [own for own in logged if own] if all(logged) else []
    remembered = [name for own in profiles for name in own.run.settings.get("outcome", ())]
    named = [*(settings.outcome or ()), *(settings.expect_change or ()), *remembered]
    names, left = _list_names(profiles, logged, settings)
    slots = list_slots(runs, [name for name in names if name not in left])
    parts = find_parts(runs, slots) if slots else None
    reasons: dict[str, tuple[ColumnKind, str]] = {
        name: ("left out", why) for name, why in left.items()
    }
    series = []
    for slot in slots:
        own, reason = _take_slot(runs, slot, (slot[0], 1) in slots, parts, named, settings)
        if own or slot[0] not in reasons:
            reasons[slot[0]] = own.kind if own else "left out", reason
        series += [own] if own else []
    series.sort(key=lambda own: (own.stage, own.is_flag))
    uses = [
        ColumnUse(name, *reasons[name], is_matched(name, settings.expect_change)) for name in names
    ]
    _require_named(profiles, uses, settings)
    notes = [
        f"The column {use.name} was not compared: {use.reason}."
        for use in uses
        if use.kind == "left out"
        and len(profiles) > 1
        and (
            is_named(use.name, named) or (find_stage(use.name) is not None and _is_surprising(use))
        )
    ]
    notes += [
        f"Of the lists in {name}, only the first {MOST_PLACES} items are read."
        for name, place in slots
        if place == MOST_PLACES - 1
    ]
    return Roles(runs, [*series, _describe_win(runs, settings)] if series else [], uses, notes)


def _is_surprising(use: ColumnUse) -> bool:
    """Whether a column with an outcome's name is left out for a reason that its name hides."""
    if use.reason == UNIQUE:
        return list_words(use.name)[-1] != "id"
    return use.reason != IGNORED and not use.reason.startswith("it is ")


def _list_names(
    profiles: Sequence[Profile], logged: Sequence[LoggedRun | None], settings: Settings
) -> tuple[list[str], dict[str, str]]:
    """Every further column, as the first run that has it spells it; and why some are left out."""
    names: dict[str, str] = {}
    unread: dict[str, str] = {}
    for profile, run in zip(profiles, logged, strict=True):
        own = profile.run.unread | (run.statistics.unread if run else {})
        for name in [*(run.names.values() if run else ()), *own]:
            names.setdefault(normalise_name(name), name)
        unread = {normalise_name(name): why for name, why in own.items()} | unread
    left = {}
    for key, name in names.items():
        has = [bool(run and key in run.names) for run in logged]
        if is_matched(name, settings.ignore):
            left[name] = IGNORED
        elif key in unread:
            left[name] = unread[key]
        # A part that was meant to come or go is blank in the run that lacks it.
        elif not all(has) and not (all(logged) and is_matched(name, settings.expect_change)):
            left[name] = f"only the {RUN_NAMES[has.index(True)]} has it"
    return list(names.values()), left


def list_slots(runs: Sequence[LoggedRun], names: Sequence[str]) -> list[Slot]:
    places: dict[str, int] = {}
    for name, place in (slot for run in runs for slot in run.statistics.counts):
        places[normalise_name(name)] = max(places.get(normalise_name(name), 0), place + 1)
    return [(name, place) for name in names for place in range(places[normalise_name(name)])]


def _take_slot(
    runs: Sequence[LoggedRun],
    slot: Slot,
    is_list: bool,
    parts: Parts | None,
    named: Sequence[str],
    settings: Settings,
) -> tuple[Series | None, str]:
    """Also the reason."""
    source, columns = slot[0], [run.column(slot) for run in runs]
    name = f"{source}[{slot[1] + 1}]" if is_list else source
    stage, is_given = find_stage(source), is_matched(source, named)
    is_level = normalise_name(source) == normalise_name(settings.by or "")
    is_outcome = is_given or stage is not None
    own = Series(name, (source,), slot, columns, "outcome" if is_outcome else "other", Stage.SCREEN)
    own = replace(own, is_expected=is_matched(source, settings.expect_change))
    # `--by` takes another mix for the players' choice, so it must not hide an outcome.
    if is_level and not is_outcome:
        return None, "it is the --by column"
    if all(_is_constant(run, slot) for run in runs):
        return None, "it is constant" if len(runs) == 1 else "it is constant in each run"
    if parts and slot in parts.slots:
        own = _in_stakes(replace(own, kind="part", stage=Stage.AMOUNT), runs, parts.unit)
        if len(parts.slots) == 1:
            return replace(own, kind="outcome", stage=Stage.TOTAL), "it equals the win"
        return own, "it is one of the columns that add up to the win"
    motions = [_Motion.of(column, run) for column, run in zip(columns, runs, strict=True)]
    if all(
        motion.is_label(is_outcome) or _is_constant(run, slot)
        for motion, run in zip(motions, runs, strict=True)
    ):
        return None, "it is constant within sessions or files"
    is_monotone = all(motion.is_monotone for motion in motions)
    if not is_named(source, named):
        if is_monotone and (not is_outcome or all(motion.has_one_step for motion in motions)):
            return None, "it is a counter"
        if stage == Stage.AMOUNT and all(motion.never_falls for motion in motions):
            return None, "it is a running total"
        if all(motion.persists for motion in motions) and all(map(_settles, columns)):
            return None, "it is a running average"
        if stage != Stage.AMOUNT and all(_is_id(column, source) for column in columns):
            return None, UNIQUE
    if stage is None or (stage == Stage.AMOUNT and not own.is_numeric):
        stage = Stage.SCREEN
    elif stage == Stage.AMOUNT and own.is_flag:
        stage = Stage.TOTAL
    own = replace(own, stage=stage, is_state=is_monotone or all(m.persists for m in motions))
    if own.is_numeric and not own.is_flag:
        if unit := _restates_win(runs, columns):
            own = _in_stakes(replace(own, kind="outcome", stage=Stage.TOTAL), runs, unit)
            return own, "it equals the win"
        if not own.is_state and _grows_with_stake(runs, columns):
            own = _in_stakes(own, runs, Unit())
    reason = "it was named in an option" if is_given else "it has a usual name for an outcome"
    if not is_outcome:
        reason = "it is not known to be an outcome"
    return own, reason + "; it carries over between spins, so its steps are tested" * own.is_state


def _in_stakes(series: Series, runs: Sequence[LoggedRun], unit: Unit) -> Series:
    pairs = zip(series.columns, runs, strict=True)
    return replace(
        series, columns=[divide(own, unit.divisors(run)) for own, run in pairs], unit=unit
    )


def _describe_win(runs: Sequence[LoggedRun], settings: Settings) -> Series:
    sources = tuple(runs[0].run.name_columns(*RESULT_ROLES))
    is_expected = len(sources) == 1 and is_named(sources[0], settings.expect_change)
    columns = [column_of(run.wins) for run in runs]
    return Series(WIN, sources, None, columns, "outcome", Stage.TOTAL, Unit(), False, is_expected)


def _is_constant(run: LoggedRun, slot: Slot) -> bool:
    steps = run.counts(slot).table.values[..., STEPS].sum(axis=0)
    return steps.max(initial=0) in (0, run.steps.sum()) and len(run.column(slot).keys) == 1


@dataclass(frozen=True)
class _Motion:
    """How a column moves from one spin to the next."""

    changes: int
    by_chance: float  # The changes that independent draws would give.
    is_monotone: bool
    has_one_step: bool
    never_falls: bool
    persists: bool

    @classmethod
    def of(cls, column: Column, run: LoggedRun) -> "_Motion":
        codes = column.codes
        shares = np.bincount(codes) / len(codes)
        changed = np.flatnonzero((codes[1:] != codes[:-1]) & run.neighbours)
        steps = (
            column.keys[codes[changed[:LOOKED_AT] + 1]] - column.keys[codes[changed[:LOOKED_AT]]]
        )
        is_numeric = len(steps) >= 10 and bool(is_number(column.keys).all())
        chance = float(shares @ shares)
        # Keys rise with their codes, so these are the ranks of numbers.
        spaced = np.arange(STATE_LAG, len(codes), max(len(codes) // LOOKED_AT, 1))
        now, before = codes[spaced], codes[spaced - STATE_LAG]
        ranks = np.cumsum(shares) - shares / 2 - 0.5
        agreement = int(np.count_nonzero(now == before)) - chance * len(spaced)
        correlation = ranks[now] @ ranks[before]
        return cls(
            changes=len(changed),
            by_chance=(1 - chance) * run.neighbours.sum(),
            is_monotone=is_numeric and max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_ALL,
            never_falls=bool(len(steps) and (steps > 0).all()),
            has_one_step=is_numeric and np.mean(steps == np.median(steps)) >= NEARLY_ALL,
            persists=agreement >= STATE_AGREEMENT * (1 - chance) * len(spaced)
            or correlation > STATE_AGREEMENT * (shares @ ranks**2) * len(spaced),
        )

    def is_label(self, is_outcome: bool) -> bool:
        return self.by_chance > 0 and self.changes <= SELDOM * self.by_chance * (not is_outcome)


def _settles(column: Column) -> bool:
    """Its fractions move far more at the start of the run than at its end."""
    if not (is_number(column.keys).all() and (column.keys % 1).any()):
        return False
    paces, rows = [], max(len(column.codes) // 50, 2)
    for codes in (column.codes[:rows], column.codes[-10 * rows :]):
        steps = np.abs(np.diff(column.keys[codes]))
        paces.append(np.median(steps[steps > 0]) * np.mean(steps > 0) if steps.any() else 0)
    return bool(paces[0] > SETTLED * paces[1])


def _is_id(column: Column, name: str) -> bool:
    """Its texts or whole numbers, blanks and zeros apart, each come in one stretch of rows."""
    is_value = (column.keys != BLANK) & (column.keys != 0)
    values = np.count_nonzero(is_value)
    if (column.keys % 1).any() or values < (2 if list_words(name)[-1:] == ("id",) else 100):
        return False
    firsts = column.codes[np.append(True, column.codes[1:] != column.codes[:-1])]
    return bool(values >= 0.99 * np.count_nonzero(is_value.take(firsts)))


def _restates_win(runs: Sequence[LoggedRun], columns: Sequence[Column]) -> Unit | None:
    run, won = runs[0], np.flatnonzero(runs[0].wins[:LOOKED_AT])[:5000]
    first = np.union1d(won, np.arange(min(run.rows, 5000)))
    values = numbers_of(columns[0].take(first))
    for unit in (Unit(), Unit(is_money=False)) if len(won) else ():
        wins = run.wins[first] * np.broadcast_to(unit.divisors(run), run.rows)[first]
        if np.isclose(values, wins, rtol=1e-3, atol=0.0051).all():
            return unit
    return None


def _grows_with_stake(runs: Sequence[LoggedRun], columns: Sequence[Column]) -> bool:
    """Whether the column is money: divided by the stake, it varies less."""
    if len({run.stakes[0] for run in runs}) == 1 and all(len(run.stakes) == 1 for run in runs):
        return False
    step = max(max(run.rows for run in runs) // LOOKED_AT, 1)
    values = np.concatenate([numbers_of(column)[::step] for column in columns])
    stakes = np.concatenate([np.broadcast_to(run.stakes, run.rows)[::step] for run in runs])
    sizes, stakes = np.log(values[values > 0]), np.log(stakes[values > 0])
    return len(sizes) > 20 and np.var(sizes - stakes) < np.var(sizes) - 0.5 * np.var(stakes) - 1e-9


def _require_named(
    profiles: Sequence[Profile], uses: Sequence[ColumnUse], settings: Settings
) -> None:
    """A name that matches nothing is a slip, which would leave a column unchecked or gating."""
    wins = profiles[0].run.name_columns(*RESULT_ROLES)
    for option, given in (("outcome", settings.outcome), ("expect-change", settings.expect_change)):
        for pattern in given or ():
            matches = [use for use in uses if is_matched(use.name, [pattern])]
            if not matches and not any(is_named(name, [pattern]) for name in wins):
                names = [use.name for use in uses]
                hint = (
                    suggestion(pattern, names)
                    or f" The logged columns are: {', '.join(names[:20]) or 'none'}."
                )
                named = (
                    settings.par
                    if settings.par and pattern in settings.par.columns
                    else f"--{option}"
                )
                raise SettingError(f"No logged column matches {pattern}, from {named}.{hint}")
            for profile in profiles:
                name = next((own for own in profile.run.unread if is_named(own, [pattern])), None)
                if name and not is_matched(name, settings.ignore):
                    raise SettingError(_explain_unread(profile, name, option))


def _explain_unread(profile: Profile, name: str, option: str) -> str:
    why, source = profile.run.unread[name], profile.run.reading.source
    mend = "Leave the option out"
    if why == IGNORED or why.startswith("it is "):
        mend = f"Add --outcome {name}"
        if source.lower().endswith(".gia"):
            mend = f"Make the profile again with --outcome {name}"
    return f"{source} has no counts of the column {name} for --{option} ({why}). {mend}."
