"""Holding a run to its PAR sheet: the hit rate, the parts' RTPs, chances, and uniform draws."""

import math
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
import pyarrow as pa
from scipy.special import chdtrc

from gia_dist.arrays import Floats
from gia_dist.checks.columns.parts import Unit, count_hits, estimate_part
from gia_dist.checks.columns.roles import Roles, list_slots
from gia_dist.checks.columns.samples import LoggedRun, divide
from gia_dist.checks.columns.variables import Categories
from gia_dist.checks.evidence import Evidence, Explanation
from gia_dist.errors import SettingError
from gia_dist.parsers import DeclaredRtp, is_matched, is_named
from gia_dist.profiles.columns import COLUMN_GROUPS, STEPS, coarsen_keys
from gia_dist.results.columns import DeclaredFigure
from gia_dist.runs.logged import BLANK, FIRST_TEXT, ROUND, Slot, is_number
from gia_dist.runs.schema.logged_values import encode_texts
from gia_dist.settings.par import DeclaredRate, ParSheet
from gia_dist.stats.estimates import Estimate, binomial_test, proportion_interval, ratio
from gia_dist.verdict.declared import test_rtp
from gia_dist.verdict.distribution import Distribution
from gia_dist.verdict.examination import Gap
from gia_dist.verdict.margin import FEWEST_WINS, SampleSize
from gia_dist.wording import percents, points, share_of_spins

MOST_VALUES, BINS = 4096, 256
MOST_PAIRS = 1000
# A chi-square's far tail holds only for cells that expect so many.
LEAST_EXPECTED = 10


@dataclass(frozen=True)
class Claim:
    """One declared figure, tested by itself."""

    figure: DeclaredFigure
    message: str
    columns: tuple[str, ...] = ()
    gap: Gap | None = None

    def as_evidence(self, check: str) -> Evidence:
        about = Explanation(self.message, columns=self.columns, is_cause=bool(self.columns))
        return Evidence(check, self.figure.p_value, about)


def test_hit_rate(found: Distribution, declared: DeclaredRate) -> Claim:
    if not found.single_spins:
        raise SettingError("A declared hit_rate needs single spins, and their stake (--stake).")
    rate = found.hit_rate
    p_value = float(
        not declared.low - 1e-12 > rate.value and not rate.value > declared.high + 1e-12
    )
    if not found.is_exact:
        p_value = _test_rate(rate.value, found.steps / found.design_effect, declared)
    interval = None if found.is_exact else proportion_interval(rate, found.steps)
    figure = DeclaredFigure("hit rate", declared.text, rate.value, interval, p_value)
    return Claim(
        figure,
        f"the hit rate is {_like(rate.value, declared)}, against the declared {declared.text}",
    )


def test_columns(
    roles: Roles, found: Distribution, sheet: ParSheet, size: SampleSize
) -> list[Claim]:
    """Their p-values allow for one another."""
    if not sheet.columns:
        return []
    if not roles.runs:
        raise SettingError(f"{sheet} declares figures of columns that the run does not log.")
    [run] = roles.runs
    slots = list_slots([run], list(run.names.values()))
    uniform = [_Draws.of(run, slot, slots) for slot in slots if is_matched(slot[0], sheet.uniform)]
    claims = [own.test_uniform() for own in uniform]
    # Neighbours first, since a run may have more pairs than are worth testing.
    pairs = sorted(combinations(range(len(uniform)), 2), key=lambda pair: pair[1] - pair[0])
    claims += [uniform[a].test_independent(uniform[b]) for a, b in islice(pairs, MOST_PAIRS)]
    for name, rtp in sheet.rtp_of.items():
        claims.append(_test_part(roles, _find_slot(name, slots, sheet), found, rtp, size))
    for name, chances in sheet.chance.items():
        slot = _find_slot(name, slots, sheet)
        claims += [_test_chance(run, slot, value, rate) for value, rate in chances.items()]
    return [
        replace(own, figure=replace(own.figure, p_value=min(1.0, own.figure.p_value * len(claims))))
        for own in claims
    ]


def _find_slot(name: str, slots: list[Slot], sheet: ParSheet) -> Slot:
    own = [slot for slot in slots if is_named(slot[0], [name])]
    if len(own) != 1:
        what = "holds lists" if own else "is not among the run's columns that were read"
        raise SettingError(f"{sheet} declares a figure of {name}, which {what}.")
    return own[0]


def _like(rate: float, declared: DeclaredRate) -> str:
    """Written as the declared figure is."""
    if "in" in declared.text.lower() and rate:
        return f"1 in {1 / rate:,.5g}"
    return percents(rate, (declared.low + declared.high) / 2)[0]


def _test_rate(rate: float, trials: float, declared: DeclaredRate) -> float:
    bounds = np.array([declared.low]), np.array([declared.high])
    return min(1.0, float(binomial_test(np.array([rate * trials]), trials, *bounds)[0]))


def _measure_effect(counts: Floats) -> float:
    """Of group x value: how many rows are worth one independent draw, if that is clearly more."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (len(counts) - 1) * (counts.shape[1] - 1)
    effect, noise = ((counts - expected) ** 2 / expected).sum() / freedom, math.sqrt(2 / freedom)
    return float(effect * (1 + 2 * noise)) if effect > 1 + 3 * noise else 1.0


def _design_effect(run: LoggedRun, by_group: Floats, codes: np.ndarray) -> float:
    """From the sessions, or from the rounds that they share. `codes` are the sample's values."""
    rounds, size = run.column(ROUND).codes.astype(np.int64), int(codes.max()) + 1
    by_round = np.bincount(rounds * size + codes, minlength=COLUMN_GROUPS * size).reshape(-1, size)
    # The sample has only some of each round's sessions.
    shared = 1 + (_measure_effect(by_round.astype(float)) - 1) * run.steps.sum() / run.rows
    return max(_measure_effect(by_group), shared)


def _test_chance(run: LoggedRun, slot: Slot, value: str, declared: DeclaredRate) -> Claim:
    key, name = coarsen_keys(encode_texts(pa.array([value.strip()]))[0], 0), slot[0]
    column, counts = run.column(slot), run.counts(slot)
    has = (coarsen_keys(column.keys, 0) == key).take(column.codes)
    if counts.level:
        hits, steps = (
            np.bincount(run.groups, own, COLUMN_GROUPS).astype(float) for own in (has, None)
        )
    else:
        keys = np.union1d([BLANK, *key], counts.table.axes["value"])
        hits, steps = run.count_on(counts, keys)[:, np.searchsorted(keys, key[0]), STEPS], run.steps
    if (
        not hits.any()
        and (near := [own for own in counts.labels.values() if is_named(own, [value])])
        and value not in near
    ):
        raise SettingError(f"The column {name} has no value {value!r}, but it has {near[0]!r}.")
    rate = ratio(hits, steps)
    effect = _design_effect(run, np.column_stack([hits, steps - hits]), has.astype(np.int64))
    p_value = _test_rate(rate.value, steps.sum() / effect, declared)
    interval = proportion_interval(rate, steps.sum() / effect)
    figure = DeclaredFigure(
        f"chance that {name} is {value}", declared.text, rate.value, interval, p_value
    )
    seen = share_of_spins(rate.value, (declared.low + declared.high) / 2)[0]
    return Claim(
        figure, f"{name} is {value} on {seen}, against the declared {declared.text}", (name,)
    )


def _test_part(
    roles: Roles, slot: Slot, found: Distribution, rtp: DeclaredRtp, size: SampleSize
) -> Claim:
    [run], name = roles.runs, slot[0]
    if not run.run.in_stakes:
        raise SettingError("A declared rtp_of is measured in stakes. Give the stake with --stake.")
    unit = next((own.unit for own in roles.series if own.slot == slot and own.unit), Unit())
    part, hits = estimate_part(run, slot, unit), count_hits(run, slot).sum()
    paid = divide(run.column(slot), unit.divisors(run)).keys
    largest = float(paid[is_number(paid)].max(initial=0))
    # The part that pays the top prizes may have missed some.
    if hits >= FEWEST_WINS and largest < run.wins.max() / 2:
        size = replace(size, largest_gain=largest - 1, largest_seen=largest - 1)
    p_value = test_rtp(
        replace(found, rate=replace(part, value=part.value - 1)), rtp, rtp.tolerance, size
    )
    if part.value < rtp and hits < FEWEST_WINS and not size.is_capped:
        p_value = 1.0
    figure = DeclaredFigure(f"RTP of {name}", str(rtp), part.value, part.interval(), p_value)
    side = "above" if part.value > rtp else "below"
    words = f"{percents(part.value, rtp)[0]}, {points(part.value - rtp)} {side} the declared {rtp}"
    gap = Gap(part.minus(Estimate(rtp, 0.0)), size, f"it is that of {name}")
    return Claim(figure, f"the RTP of {name} is {words}", (name,), gap)


@dataclass(frozen=True)
class _Draws:
    """A column that is declared uniform. Blanks are left out."""

    name: str
    source: str
    categories: Categories
    chances: Floats
    counts: Floats  # Of the whole run, unless it has too many values.
    codes: np.ndarray  # Of the sample; a blank has the number of categories.
    effect: float

    @classmethod
    def of(cls, run: LoggedRun, slot: Slot, slots: list[Slot]) -> "_Draws":
        column, counts = run.column(slot), run.counts(slot)
        own = coarsen_keys(column.keys, 0)
        seen = np.unique(own[own != BLANK]) if counts.level else counts.table.axes["value"]
        low, high, chances = _list_possible(seen)
        places = np.where(own == BLANK, len(low), np.searchsorted(low, own, "right") - 1)
        codes, size = places.take(column.codes), len(low) + 1
        if counts.level:
            cells = np.bincount(
                run.groups.astype(int) * size + codes, minlength=COLUMN_GROUPS * size
            )
            by_group = cells.reshape(-1, size)[:, :-1]
        else:
            table = counts.table.rekey("value", low[np.searchsorted(low, seen, "right") - 1])
            by_group = table.on(value=low).values[..., STEPS]
        name = f"{slot[0]}[{slot[1] + 1}]" if (slot[0], 1) in slots else slot[0]
        effect = _design_effect(run, by_group.astype(float), codes)
        categories = Categories(low, high, column.labels)
        return cls(name, slot[0], categories, chances, by_group.sum(axis=0), codes, effect)

    def test_uniform(self) -> Claim:
        p_value, worst = _test_fit(self.counts, self.chances, self.effect)
        message = f"{self.name} has fewer than two values, so it is not uniform"
        if len(self.counts) < 2:
            p_value = float(self.counts.sum() < 100)
        else:
            seen, due = share_of_spins(self.counts[worst] / self.counts.sum(), self.chances[worst])
            value = self.categories.spell([worst])
            message = f"{self.name} is not uniform: it is {value} on {seen}, where {due} is due"
        return Claim(
            DeclaredFigure(self.name, "uniform", None, None, p_value), message, (self.source,)
        )

    def test_independent(self, other: "_Draws") -> Claim:
        """In the whole table, and in the difference of the two, where linked reels show soonest."""
        shape = len(self.counts) + 1, len(other.counts) + 1
        figure = DeclaredFigure(f"{self.name} and {other.name}", "independent", None, None, 1.0)
        table = np.bincount(self.codes * shape[1] + other.codes, minlength=math.prod(shape))
        table = table.reshape(shape)[:-1, :-1]
        if min(table.shape) < 2 or not table.any():
            return Claim(figure, "")
        chances = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum() ** 2
        rows, columns = np.indices(table.shape)
        apart, effect = (
            ((columns - rows) % max(table.shape)).ravel(),
            max(self.effect, other.effect),
        )
        fitted = sum(table.shape) - 2
        p_table, cell = _test_fit(table.ravel().astype(float), chances.ravel(), effect, fitted)
        sums = [np.bincount(apart, own.ravel()).astype(float) for own in (table, chances)]
        p_apart, step = _test_fit(sums[0], sums[1], effect)
        if p_apart <= p_table:
            what = f"{other.name} is {step} on from {self.name}, counting round,"
            what = what if step else f"{other.name} equals {self.name}"
            seen, due = share_of_spins(sums[0][step] / table.sum(), sums[1][step])
        else:
            values = [
                own.categories.spell([at])
                for own, at in zip((self, other), divmod(cell, table.shape[1]), strict=True)
            ]
            what = f"they are {values[0]} and {values[1]}"
            seen, due = share_of_spins(table.flat[cell] / table.sum(), chances.flat[cell])
        message = f"{figure.name} are not independent: {what} on {seen}, where {due} is due"
        sources = tuple(dict.fromkeys((self.source, other.source)))
        return Claim(replace(figure, p_value=min(1.0, 2 * min(p_table, p_apart))), message, sources)


def _list_possible(seen: Floats) -> tuple[Floats, Floats, Floats]:
    """The least and greatest key of each category, and its chance.

    Whole numbers stand for their whole range, so that one that never comes is missed.
    """
    is_whole = (
        len(seen) > 1
        and seen[-1] < FIRST_TEXT
        and not (seen % 1).any()
        and seen[-1] - seen[0] < 2**53
    )
    if is_whole:
        step = int(np.gcd.reduce((seen - seen[0]).astype(np.int64)))
        values = int(seen[-1] - seen[0]) // step + 1
        edges = np.linspace(0, values, (values if values <= BINS * 4 else BINS) + 1).round()
        return (
            seen[0] + step * edges[:-1],
            seen[0] + step * (edges[1:] - 1),
            np.diff(edges) / values,
        )
    if len(seen) > MOST_VALUES:
        edges = np.linspace(seen[0], seen[-1], BINS + 1)
        return edges[:-1], edges[1:], np.full(BINS, 1 / BINS)
    return seen, seen, np.full(len(seen), 1 / max(len(seen), 1))


def _test_fit(counts: Floats, chances: Floats, effect: float, fitted: int = 0) -> tuple[float, int]:
    """One p-value for the worst cell and for Pearson's statistic; and that cell."""
    counts, trials = counts / effect, counts.sum() / effect
    if len(counts) < 2 or not trials:
        return 1.0, 0
    expected = trials * chances
    squares = np.divide(
        (counts - expected) ** 2, expected, np.zeros(len(counts)), where=expected > 0
    )
    suspects = np.argsort(-squares, kind="stable")[:32]
    cells = binomial_test(counts[suspects], trials, chances[suspects], chances[suspects])
    whole = 1.0
    if np.median(expected) >= LEAST_EXPECTED and (kept := expected >= 5).sum() > fitted + 1:
        whole = float(chdtrc(kept.sum() - 1 - fitted, squares[kept].sum()))
    return min(1.0, 2 * min(whole, float(cells.min()) * len(counts))), int(suspects[cells.argmin()])
