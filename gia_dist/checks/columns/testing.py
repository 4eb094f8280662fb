"""Running one test of a logged column: on the samples' rows, or on the counts of the whole runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.columns import kernels
from gia_dist.checks.columns.parts import count_hits
from gia_dist.checks.columns.phrases import Phrase, describe_items, describe_table, state_rates
from gia_dist.checks.columns.roles import Series
from gia_dist.checks.columns.samples import LoggedRun
from gia_dist.checks.columns.variables import Categories, Variable, number_categories
from gia_dist.jit import read_only
from gia_dist.lazy import cached
from gia_dist.profiles.columns import COLUMN_GROUPS, DIGITS, STEPS, TICKS, WIN_CAP, WINS
from gia_dist.profiles.crosstab import union
from gia_dist.runs.logged import BLANK, ROUND, is_number
from gia_dist.stats import significance
from gia_dist.stats.contingency import Contingency, measure_association
from gia_dist.wording import amounts, percents, say_move

WORTH_WORDS = 0.01
MOST_CELLS = 2**21
SHARED = 1e-6
FEWEST_WINS = 20


@dataclass(frozen=True)
class Difference:
    """One test's result."""

    kind: str
    target: Series
    given: tuple[Series, ...]  # What the target was compared within, or set against.
    p_value: float
    strength: float = 0.0
    phrase: Phrase = field(default_factory=lambda: Phrase(""))
    strength_alone: float | None = None  # Of the same table without its strata, if it has any.
    density: float = 0.0


@dataclass(frozen=True)
class Tester:
    runs: Sequence[LoggedRun]
    kept: Sequence[kernels.Bytes]  # The rows that give both samples one mix of players.
    shared: dict[Series, bool] = field(default_factory=dict)  # A memo.

    @cached
    def is_whole(self) -> bool:
        whole = all(run.statistics.sample.is_whole_run for run in self.runs)
        return whole and all(own.all() for own in self.kept)

    @cached
    def _nothing(self) -> Variable:
        codes = [np.zeros(run.rows, np.uint16) for run in self.runs]
        return Variable("", (), codes, number_categories(1))

    @cached
    def _rounds(self) -> Variable | None:
        """A group for each row's round, where there are enough different rounds."""
        columns = [run.column(ROUND) for run in self.runs]
        if min(len(column.keys) for column in columns) < COLUMN_GROUPS / 2:
            return None
        codes = [column.keys.astype(np.uint16).take(column.codes) for column in columns]
        return Variable("", (), codes, number_categories(COLUMN_GROUPS))

    def count(self, given: Variable, target: Variable) -> Floats:
        """Run x stratum x category."""
        counts = np.zeros((len(self.runs), len(given), len(target)), np.uint32)
        for side, table in enumerate(counts):
            rows = read_only(given.codes[side]), read_only(target.codes[side])
            kernels.count_cells(*rows, read_only(self.kept[side]), table)
        return counts.astype(float)

    def associate(self, first: Variable, second: Variable) -> tuple[float, float]:
        return measure_association(self.count(first, second))

    def is_shared(self, variable: Variable) -> bool:
        """Whether sessions share the column's value within a round, as the seats at a wheel do."""
        series = variable.series[0]
        if series not in self.shared:
            rounds = self._rounds
            self.shared[series] = bool(rounds and self.associate(rounds, variable)[0] < SHARED)
        return self.shared[series]

    def test_samples(
        self, kind: str, target: Variable, given: Variable | None, width: int = 1
    ) -> Difference | None:
        """That the target has one distribution in both samples, within each given category.

        With a `width`, each stratum is so many adjacent categories, going round.
        """
        strata = given or self._nothing
        if len(target) < 2 or len(strata) * len(target) > MOST_CELLS:
            return None
        windows = (np.arange(len(strata))[:, None] + np.arange(width)) % len(strata)
        counts = self.count(strata, target)
        counts = counts[:, windows].sum(axis=2) if width > 1 else counts
        table = Contingency(counts, target.is_ordered, has_tails=width > 1)
        series = target.series + strata.series
        groupings = [[run.groups for run in self.runs]]
        if self._rounds and any(self.shared.get(own) for own in series):
            groupings.append([own.astype(np.uint8) for own in self._rounds.codes])

        def count_groups(chosen: Integers) -> Iterator[Floats]:
            needed, places = np.unique(windows[chosen]), np.full(len(strata), -1)
            places[needed] = np.arange(len(needed))
            places %= len(needed) + 1
            for groups in groupings:
                counts = np.zeros((2, COLUMN_GROUPS, len(needed) + 1, len(target)), np.uint32)
                for side, own in enumerate(counts):
                    rows = read_only(strata.codes[side]), read_only(target.codes[side])
                    kernels.count_cells_by_group(
                        read_only(groups[side]), *rows, read_only(self.kept[side]), places, own
                    )
                yield counts[:, :, places[windows[chosen]]].sum(axis=3, dtype=float)

        p_value = table.test(count_groups, as_table=width == 1)
        found = Difference(kind, series[0], series[1:], p_value, table.strength)
        if p_value >= WORTH_WORDS:
            return found
        if width > 1:
            # Windows overlap, so they cannot be added up. Without a name, only one is told of.
            given = replace(
                strata, name="", spell_where=lambda at: strata.where(sorted(windows[at[0]]))
            )
        return replace(
            found,
            phrase=describe_table(table, target, given, self.is_whole),
            strength_alone=table.strength_alone if given else None,
            density=table.density,
        )

    def test_counts(self, variable: Variable, win: Series | None) -> Iterator[Difference]:
        """On every spin: the column's distribution and, with `win`, the win at each value."""
        series = variable.series[0]
        categories, counts = self._count_whole(variable, [series])
        target = replace(variable, categories=categories)
        # Samples that hold every spin have finer categories.
        if not (self.is_whole and self.level_of([series])):
            table, found = _test_steps(target, counts[..., STEPS])
            if found.p_value < WORTH_WORDS:
                phrase = describe_table(table, target, None, True)
                found = replace(found, phrase=replace(phrase, is_rough=self.level_of([series]) > 0))
            yield found
        if win:
            yield self._test_wins(target, win, counts)

    def test_pooled(self, variable: Variable) -> Difference:
        """On every spin: the values of several like columns, whichever of them each is in."""
        categories, counts = self._count_whole(variable, variable.series[0].members)
        counts[:, :, 0] = 0  # A blank is no item.
        target = replace(variable, categories=categories)
        table, found = _test_steps(target, counts[..., STEPS])
        is_worded = found.p_value < WORTH_WORDS
        return replace(found, phrase=describe_items(table, target)) if is_worded else found

    def level_of(self, series: Sequence[Series]) -> int:
        """Above 0 where the whole runs had too many values to count them singly."""
        return max(run.counts(own.slot).level for run in self.runs for own in series if own.slot)

    def _count_whole(
        self, variable: Variable, members: Sequence[Series]
    ) -> tuple[Categories, Floats]:
        """Run x group x value x (steps, wins). An amount's stake is the same on every spin."""
        series, level = variable.series[0], self.level_of(members)
        by_run = [
            [run.counts(own.slot).at_level(level) for own in members if own.slot]
            for run in self.runs
        ]
        counts = [own for some in by_run for own in some]
        low = high = np.append(BLANK, union([own.table.axes["value"] for own in counts]))
        tables = [
            sum(run.count_on(own, low) for own in some)
            for run, some in zip(self.runs, by_run, strict=True)
        ]
        labels = {key: text for own in counts for key, text in own.labels.items()}
        if level:
            size = np.where(is_number(low) & (low != 0), np.abs(low), 1e-300)
            width = 10 ** (np.floor(np.log10(size) + 1e-9) + 1 - DIGITS[level]) * (size > 1e-300)
            low, high, labels = low - width * (low < 0), low + width * (low > 0), {}
        if series.unit:
            stake = series.unit.divisors(self.runs[0])[0]
            low, high = (np.where(is_number(own), own / stake, own) for own in (low, high))
        return Categories(low, high, labels, variable.categories.suffix), np.array(tables)

    def _test_wins(self, given: Variable, win: Series, counts: Floats) -> Difference:
        totals = counts.sum(axis=1)
        tested = np.flatnonzero(totals[..., STEPS].min(axis=0) >= FEWEST_WINS)
        if not len(tested):
            return Difference("wins", win, given.series, 1.0)
        sums = [run[:, tested, own].T for run in counts for own in (WINS, STEPS)]
        p_values = significance.unpaired_test(*sums) * len(tested)
        least = float(p_values.min())
        found = Difference("wins", win, given.series, min(least, 1.0), -2 * np.log(least + 1e-300))
        if least >= WORTH_WORDS:
            return found
        gaps = np.diff(totals[:, tested, WINS] / totals[:, tested, STEPS], axis=0)[0]
        chosen = tested[(p_values < WORTH_WORDS) & (gaps * gaps[p_values.argmin()] > 0)]
        wins, steps = totals[:, chosen].sum(axis=1).T[[WINS, STEPS]]
        before, after = wins / steps / TICKS
        words = f"the share of results above 0 {say_move(before, after)}"
        if self.runs[0].run.in_stakes:
            change = say_move(before, after, lambda *own: [f"{text}x" for text in amounts(*own)])
            words = f"the mean win (counting wins up to {WIN_CAP}x) {change}"
        return replace(found, phrase=Phrase(f"where {given.where(chosen.tolist())}, {words}"))

    def test_part(self, series: Series) -> Iterator[Difference]:
        """Its RTP and its hit rate, on every spin."""
        slot, unit, in_stakes = series.slot, series.unit, self.runs[0].run.in_stakes
        assert slot is not None and unit is not None
        sums = np.array(
            [
                [[run.counts(slot).sums, count_hits(run, slot)], [unit.exposure(run), run.steps]]
                for run in self.runs
            ]
        )
        # Each run may have a unit of its own, so the sums are brought to one a step.
        sums[:, :, 0] *= (sums[:, 1, 1].sum(axis=1) / sums[:, 1, 0].sum(axis=1))[:, None, None]
        rates = sums[:, 0].sum(axis=2) / sums[:, 1].sum(axis=2)
        what, write = ("RTP", percents) if in_stakes else ("mean", amounts)
        messages = (
            f"the {what} of {series.name} {say_move(rates[0, 0], rates[1, 0], write)}",
            state_rates(f"{series.name} pays", rates[0, 1], rates[1, 1]),
        )
        p_values = significance.unpaired_test(*sums.reshape(4, 2, -1))
        for p_value, message in zip(p_values.tolist(), messages, strict=True):
            yield Difference(
                "part", series, (), p_value, -2 * np.log(p_value + 1e-300), Phrase(message)
            )


def _test_steps(target: Variable, steps: Floats) -> tuple[Contingency, Difference]:
    """`steps` are by run, group and value."""
    table = Contingency(steps.sum(axis=1)[:, None], target.is_ordered)
    p_value = table.test(lambda _: [steps[:, :, None]])
    return table, Difference("values", target.series[0], (), p_value, table.strength)
