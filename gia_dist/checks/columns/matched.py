"""The logged columns of same-seed runs, spin by spin."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.checks.alignment import Alignment, align, differ
from gia_dist.checks.columns.design import Design
from gia_dist.checks.columns.phrases import Phrase
from gia_dist.checks.columns.roles import Series
from gia_dist.checks.columns.testing import Difference
from gia_dist.checks.matching import NAMED, MatchedPairs, place_of
from gia_dist.checks.scoring import Scoring
from gia_dist.lazy import cached
from gia_dist.profiles.columns import COLUMN_GROUPS, STEPS
from gia_dist.results.columns import ColumnReplay, SharedValues, SpinRows
from gia_dist.runs.logged import BLANK
from gia_dist.stats import significance
from gia_dist.wording import join_and, pluralize

MOST_SHARED = 3
# Values are named if at most so many of the other spins have them, and chance is this unlikely.
NARROW, CHANCE = 0.5, 1e-4


@dataclass(frozen=True)
class MatchedColumns:
    design: Design
    alignment: Alignment
    have_parted: bool
    has_all: bool = False  # Every spin that differs is here, although the samples are not whole.

    @classmethod
    def of(
        cls, design: Design, matched: MatchedPairs | None, scoring: Scoring
    ) -> "MatchedColumns | None":
        if matched is None or not matched.share_a_seed:
            return None
        before, after = (run.block for run in design.roles.runs)
        alignment = align(before, after, scoring, force=True)
        # Runs that name their sessions differently have other ones in their samples.
        if alignment is None or (matched.agree and alignment.differ().any()):
            return None
        return cls(design, alignment, matched.have_parted) if len(alignment.left) else None

    @cached
    def differing(self) -> dict[Series, Integers]:
        """For the win and each outcome, the pairs that differ in it."""
        found = {}
        for series in self.design.roles.series:
            if series.kind != "other":
                before, after = self._keys(series, slice(None))
                # A part that pays nothing may be written either way.
                if series.is_amount:
                    before, after = (np.where(own == BLANK, 0, own) for own in (before, after))
                found[series] = np.flatnonzero(differ(before, after))
        return {series: pairs for series, pairs in found.items() if len(pairs)}

    @cached
    def unexpected(self) -> list[Series]:
        """The logged outcomes that differ, and that follow from no expected change."""
        design = self.design
        return [
            own
            for own in self.differing
            if own is not design.win and not (own.is_expected or design.list_causes(own))
        ]

    def test(self) -> Iterator[Difference]:
        """If only the use of the generator differs, each value is gained as often as it is lost."""
        for series in [] if self.have_parted else self.unexpected:
            if series.is_state:
                continue
            variable, pairs = self.design.variables[series], self.differing[series]
            rows = self.alignment.left[pairs], self.alignment.right[pairs]
            groups = self.design.roles.runs[0].groups[rows[0]]
            old, new = (codes[own] for codes, own in zip(variable.codes, rows, strict=True))
            flows = np.zeros((len(variable) + 1, COLUMN_GROUPS))
            np.add.at(flows, (new, groups), 1)
            np.add.at(flows, (old, groups), -1)
            keys = self._keys(series, pairs)
            flows[-1] = np.bincount(groups, np.sign(keys[1] - keys[0]), COLUMN_GROUPS)
            tested = flows[flows.any(axis=1)]
            if self.design.tester.shared.get(series) or not len(tested):
                continue
            swaps, counts = np.unique(np.array(keys), axis=1, return_counts=True)
            was, now = map(variable.categories.spell_key, swaps[:, counts.argmax()])
            message = (
                f"with the same seed, {series.name} differs in {pluralize(len(pairs), 'spin')}; in "
                f"{counts.max():,} of them it was {was} and is now {now}"
            )
            p_value = float(significance.paired_test(tested).min()) * len(tested)
            yield Difference("paired", series, (), min(p_value, 1.0), 0.0, Phrase(message))

    def describe(self) -> ColumnReplay:
        pairs = np.unique(np.concatenate([np.empty(0, np.int64), *self.differing.values()]))
        paid = self.differing.get(self.design.win, pairs)
        shared = [] if self.have_parted or not len(paid) else self._find_shared(paid)
        is_whole = all(run.statistics.sample.is_whole_run for run in self.design.roles.runs)
        values = join_and([_spell_shared(own) for own in shared])
        which = "" if is_whole or self.has_all else " that were sampled with their columns"
        return ColumnReplay(
            compared=len(self.alignment.left),
            differing=len(pairs),
            by_column={series.name: len(own) for series, own in self.differing.items()},
            shared=shared,
            rows=[self._spell_rows(pair) for pair in paid[:NAMED].tolist()],
            message=f"all {len(paid):,}{which} have {values}" if shared else "",
        )

    def _keys(self, series: Series, pairs: Integers | slice) -> list[np.ndarray]:
        rows = self.alignment.left[pairs], self.alignment.right[pairs]
        return [own.keys.take(own.codes[at]) for own, at in zip(series.columns, rows, strict=True)]

    def _find_shared(self, pairs: Integers) -> list[SharedValues]:
        """One column after another, each the one that best narrows down the spins that are left."""
        others, differing = self.alignment.left, self.alignment.left[pairs]
        candidates = {
            own.name: (variable, np.unique(variable.codes[0][differing]))
            for own, variable in self.design.variables.items()
            # What itself changed in these spins is an effect.
            if not own.is_amount and len(self.differing.get(own, ())) <= 0.05 * len(pairs)
        }
        found: list[SharedValues] = []
        while candidates and len(found) < MOST_SHARED:
            has = {
                name: np.isin(np.arange(len(variable)), values).take(variable.codes[0][others])
                for name, (variable, values) in candidates.items()
            }
            best = min(has, key=lambda name: np.count_nonzero(has[name]))
            (variable, values), share = candidates.pop(best), float(has[best].mean())
            choices = math.comb(len(variable), len(values)) * (len(candidates) + 1)
            if share > NARROW or len(pairs) * math.log(share) + math.log(choices) > math.log(
                CHANCE
            ):
                break
            if found and np.count_nonzero(np.diff(values) > 1) >= MOST_SHARED:
                break  # A long list of values helps nobody.
            everywhere = np.isin(variable.codes[0][self.alignment.left], values).mean()
            found.append(
                SharedValues(best, variable.categories.spell(values.tolist()), float(everywhere))
            )
            others = others[has[best]]
        return found

    def _spell_rows(self, pair: int) -> SpinRows:
        rows: list[dict[str, str]] = [{}, {}]
        for series, variable in self.design.variables.items():
            for row, keys in zip(rows, self._keys(series, np.array([pair])), strict=True):
                row[series.name] = variable.categories.spell_key(float(keys[0]))
        session, number = place_of(self.alignment.baseline, int(self.alignment.left[pair]))
        return SpinRows(session, number, *rows)


def _spell_shared(shared: SharedValues) -> str:
    is_range = " to " in shared.values and "'" not in shared.values
    return f"{shared.column} {'in' if is_range else 'at'} {shared.values}"


def list_recounted(design: Design) -> list[Series]:
    """The outcomes whose counts over the whole runs are not exactly the same."""
    found = []
    for series in design.roles.series:
        if series.slot and series.kind != "other" and not series.unit:
            before, after = (run.counts(series.slot).table for run in design.roles.runs)
            counts = [table.values[..., STEPS].sum(axis=0) for table in (before, after)]
            if not (
                np.array_equal(*counts)
                and np.array_equal(before.axes["value"], after.axes["value"])
            ):
                found.append(series)
    return found
