"""Running one test of a logged column: on the samples' rows, or on the counts of the whole runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.columns import kernels
from gia_dist.checks.columns.parts import count_hits
from gia_dist.checks.columns.phrases import Phrase, describe_table, state_rates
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
from gia_dist.wording import amounts, moved, percents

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


@dataclass(frozen=True)
class Tester:
    runs: Sequence[LoggedRun]
    kept: Sequence[kernels.Bytes]  # The rows that give both samples one mix of players.
    shared: dict[Series, bool] = field(default_factory=dict)  # A memo.

    @cached
    def _is_whole(self) -> bool:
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
        self, kind: str, target: Variable, given: Variable | None
    ) -> Difference | None:
        """That the target has one distribution in both samples, within each given category."""
        strata = given or self._nothing
        if len(target) < 2 or len(strata) * len(target) > MOST_CELLS:
            return None
        table = Contingency(self.count(strata, target), target.is_ordered)
        series = target.series + strata.series
        groupings = [[run.groups for run in self.runs]]
        if self._rounds and any(self.shared.get(own) for own in series):
            groupings.append([own.astype(np.uint8) for own in self._rounds.codes])

        def count_groups(chosen: Integers) -> Iterator[Floats]:
            places = np.full(len(strata), len(chosen))
            places[chosen] = np.arange(len(chosen))
            for groups in groupings:
                counts = np.zeros((2, COLUMN_GROUPS, len(chosen) + 1, len(target)), np.uint32)
                for side, own in enumerate(counts):
                    rows = read_only(strata.codes[side]), read_only(target.codes[side])
                    kernels.count_cells_by_group(
                        read_only(groups[side]), *rows, read_only(self.kept[side]), places, own
                    )
                yield counts[:, :, :-1].astype(float)

        found = Difference(kind, series[0], series[1:], table.test(count_groups), table.strength)
        if found.p_value >= WORTH_WORDS:
            return found
        return replace(found, phrase=describe_table(table, target, given, self._is_whole))

    def test_counts(self, variable: Variable, win: Series | None) -> Iterator[Difference]:
        """On every spin: the column's distribution and, with `win`, the win at each value."""
        series = variable.series[0]
        categories, counts = self._count_whole(variable)
        target = replace(variable, categories=categories)
        steps = counts[..., STEPS]
        table = Contingency(steps.sum(axis=1)[:, None], variable.is_ordered)
        found = Difference(
            "values", series, (), table.test(lambda _: [steps[:, :, None]]), table.strength
        )
        is_worded = found.p_value < WORTH_WORDS
        yield (
            replace(found, phrase=describe_table(table, target, None, True)) if is_worded else found
        )
        if win:
            yield self._test_wins(target, win, counts)

    def _count_whole(self, variable: Variable) -> tuple[Categories, Floats]:
        """Run x group x value x (steps, wins). An amount's stake is the same on every spin."""
        series = variable.series[0]
        assert series.slot is not None
        counts = [run.counts(series.slot) for run in self.runs]
        level = max(own.level for own in counts)
        counts = [own.at_level(level) for own in counts]
        low = high = np.append(BLANK, union([own.table.axes["value"] for own in counts]))
        tables = [run.count_on(own, low) for run, own in zip(self.runs, counts, strict=True)]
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
        p_values = significance.unpaired(*sums) * len(tested)
        least = float(p_values.min())
        found = Difference("wins", win, given.series, min(least, 1.0), -2 * np.log(least + 1e-300))
        if least >= WORTH_WORDS:
            return found
        gaps = np.diff(totals[:, tested, WINS] / totals[:, tested, STEPS], axis=0)[0]
        chosen = tested[(p_values < WORTH_WORDS) & (gaps * gaps[p_values.argmin()] > 0)]
        wins, steps = totals[:, chosen].sum(axis=1).T[[WINS, STEPS]]
        what = f"the return (counting wins up to {WIN_CAP}x)"
        what = what if self.runs[0].run.in_stakes else "the share of results above 0"
        message = f"where {given.where(chosen.tolist())}, {what} {moved(*wins / steps / TICKS)}"
        return replace(found, phrase=Phrase(message))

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
            f"the {what} of {series.name} {moved(rates[0, 0], rates[1, 0], write)}",
            state_rates(f"{series.name} pays", rates[0, 1], rates[1, 1]),
        )
        p_values = significance.unpaired(*sums.reshape(4, 2, -1))
        for p_value, message in zip(p_values.tolist(), messages, strict=True):
            yield Difference(
                "part", series, (), p_value, -2 * np.log(p_value + 1e-300), Phrase(message)
            )
