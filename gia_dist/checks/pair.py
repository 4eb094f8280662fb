"""Two runs' sums side by side, as they stand or within strata."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.evidence import RatioSums
from gia_dist.checks.levels import Levels, choose_levels
from gia_dist.checks.scoring import Scoring, choose_scoring
from gia_dist.hashing import mix
from gia_dist.lazy import cached
from gia_dist.profiles.coding import SUM_GROUPS, CodedBlock, Context
from gia_dist.profiles.crosstab import Crosstab, Factor, union
from gia_dist.profiles.kernels import STEPS
from gia_dist.profiles.sums import Sums
from gia_dist.runs.block import Block
from gia_dist.runs.run import Run

RUN_NAMES = ("baseline", "candidate")
GROUP_KEYS = np.arange(SUM_GROUPS)
# The last axis of `ScoreSums.tables`: the steps, then each of `Scoring.scores`.
COUNT = 0


@dataclass(frozen=True)
class ScoreSums:
    keys: np.ndarray  # The categories that occur in either run.
    tables: list[Floats]  # For each run: group x category x (steps and scores).


@dataclass(frozen=True)
class Pair:
    sums: Sequence[Sums]
    samples: Sequence[CodedBlock]
    scoring: Scoring
    levels: Levels
    by: str | None
    same_bets: bool = True  # Nothing hints that the runs' players chose other stakes or modes.
    strata: frozenset[str] = frozenset()  # Of "position", "stake" and "by".
    # A run of spins at a generous stake would pass for memory, unless each score is taken
    # about its stratum's mean. That needs the spins themselves, so it is done on the samples.
    centres_contexts: bool = False
    on_samples: bool = False  # Every table is counted in the samples, on the keys of `sums`.
    memo: dict = field(default_factory=dict, repr=False)  # Shared with its stratified copies.

    @classmethod
    def of(cls, run: Run, sums: Sequence[Sums], blocks: Sequence[Block], by: str | None) -> "Pair":
        samples = [CodedBlock(block, sums[0].single_spins) for block in blocks]
        return cls(sums, samples, choose_scoring(run, sums), choose_levels(sums, samples), by)

    def regrouped_by_session(self) -> "Pair":
        """The samples, with sessions as the clusters."""
        samples = [
            CodedBlock(replace(own.block, clusters=mix(own.block.codes)), own.single_spins)
            for own in self.samples
        ]
        picks = {name: self.memo[name] for name in ("lag", "period") if name in self.memo}
        levels = self.levels.recount(samples)
        return replace(self, samples=samples, levels=levels, on_samples=True, memo=picks)

    @property
    def stakes_vary(self) -> bool:
        return len(self.levels.stakes) > 1

    @cached
    def prize_counts(self) -> list[Floats]:
        """For each run: group x prize."""
        sums = self.levels.sums if self.strata or self.on_samples else self.sums
        keys = {"group": GROUP_KEYS, "prize": self.scoring.prizes}
        return [part.tables["prizes"].on(**keys).values.astype(float) for part in sums]

    @cached
    def steps(self) -> list[Floats]:
        """For each run, by group."""
        return [counts.sum(axis=1) for counts in self.prize_counts]

    @cached
    def rates(self) -> Floats:
        """Run x prize."""
        return np.array([counts.sum(axis=0) / counts.sum() for counts in self.prize_counts])

    def totals(self, statistics: Floats) -> tuple[RatioSums, RatioSums]:
        """Sums of each row's function of the prize, less what the players' strata explain."""

        def of(side: int) -> RatioSums:
            values = statistics @ self.prize_counts[side].T
            if self.strata:
                values -= statistics @ self._effects.T @ self._stratum_steps[side].T
            return RatioSums(values, np.broadcast_to(self.steps[side], values.shape))

        return of(0), of(1)

    def by_context(
        self, context: Context, regroup: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> ScoreSums:
        """A context that a profile lacks is counted in the samples. `regroup` joins categories."""
        stored = [part.tables.get(context.name) for part in self.sums]
        tables = [table for table in stored if table]
        if len(tables) < len(stored):
            tables = self._count_samples(context)
        keys = union([table.axes["category"][table.values.any(axis=(0, 2))] for table in tables])
        tables = self._count_samples(context) if self.on_samples else tables
        if self.centres_contexts:
            pairs = zip(self.samples, self._count_samples(context), strict=True)
            scored = [self._centre(sample, context, self._score(table)) for sample, table in pairs]
        else:
            scored = [self._score(table) for table in tables]
        keys = keys[keys > 0]
        scored = [table.on(group=GROUP_KEYS, category=keys) for table in scored]
        if regroup and len(keys):
            scored = [table.rekey("category", regroup(keys)) for table in scored]
        return ScoreSums(scored[0].axes["category"], [table.values for table in scored])

    def by_level(self, axis: str) -> ScoreSums:
        """By "position", "stake" or "by", less what the other strata explain."""
        tables = [self._score(part.tables[axis]).on(group=GROUP_KEYS) for part in self.levels.sums]
        keys, values = tables[0].axes[axis], [table.values for table in tables]
        if self.centres_contexts:
            context = Context(f"level of {axis}", lambda sample: self._level_codes(sample, axis))
            found = self.by_context(context)
            axes = {"group": GROUP_KEYS, "level": found.keys - 1, "sum": np.arange(4)}
            values = [
                Crosstab(axes, own).on(level=np.arange(len(keys))).values for own in found.tables
            ]
        return ScoreSums(keys, values)

    def _level_codes(self, sample: CodedBlock, axis: str) -> np.ndarray:
        if axis == "position":
            return 1 + self._positions_of(sample).expand(len(sample.block.net))
        bets = self.levels.bets_of(sample.block).expand(len(sample.block.net))
        return 1 + np.divmod(bets, np.uint16(len(self.levels.values)))[axis == "by"]

    def _positions_of(self, sample: CodedBlock) -> Factor:
        own, keys = sample.positions, self.levels.positions
        places = np.searchsorted(keys, own.keys).astype(np.uint16)
        return Factor(places[own.expand(len(sample.block.net))], np.arange(len(keys)))

    def _count_samples(self, context: Context) -> list[Crosstab]:
        if context.name not in self.memo:
            self.memo[context.name] = [sample.count(context) for sample in self.samples]
        return self.memo[context.name]

    def _score(self, table: Crosstab) -> Crosstab:
        axes = {name: keys for name, keys in table.axes.items() if name != "outcome"}
        scores = self.scoring.of_classes(table.axes["outcome"])
        values = table.values.reshape(-1, len(scores)) @ scores
        return Crosstab(axes | {"sum": np.arange(4)}, values.reshape(*table.values.shape[:-1], 4))

    def _centre(self, sample: CodedBlock, context: Context, scored: Crosstab) -> Crosstab:
        effects = self._effects @ self.scoring.scores.T
        bets, positions = self._stratum_of
        values = scored.values.copy()
        values[..., 1:] += values[..., :1] * self.scoring.centre
        factors = self.levels.bets_of(sample.block), self._positions_of(sample)
        for factor, stratum in zip(factors, (bets, positions), strict=True):
            strata = Factor.through(factor.expand(len(sample.block.net)), stratum)
            values[..., 1:] -= sample.count(context, stratum=strata).values @ effects[strata.keys]
        return Crosstab(scored.axes, values)

    @cached
    def _stratum_of(self) -> tuple[np.ndarray, np.ndarray]:
        """The stratum of each bet, and of each position. They are numbered together."""
        stake, value = np.indices((len(self.levels.stakes), len(self.levels.values)))
        cells = stake * ("stake" in self.strata) * value.size + value * ("by" in self.strata)
        bets = np.unique(cells.ravel(), return_inverse=True)[1]
        places = np.arange(len(self.levels.positions)) * ("position" in self.strata)
        return bets, bets.max() + 1 + places

    @cached
    def _members(self) -> list[Floats]:
        """Bet x stratum, and position x stratum."""
        strata = np.arange(self._stratum_of[1].max() + 1)
        return [(own[:, None] == strata) * 1.0 for own in self._stratum_of]

    @cached
    def _stratum_steps(self) -> list[Floats]:
        """For each run: group x stratum."""

        def steps(part: Sums, name: str) -> Floats:
            return part.tables[name].on(group=GROUP_KEYS).values[..., STEPS].reshape(SUM_GROUPS, -1)

        bets, positions = self._members
        return [
            steps(part, "bet amounts") @ bets + steps(part, "position amounts") @ positions
            for part in self.levels.sums
        ]

    @cached
    def _effects(self) -> Floats:
        """Stratum x prize: the least-squares fit of a bet's effect plus a position's."""

        def pooled(name: str, **keys: np.ndarray) -> Floats:
            tables = [part.tables[name].on(**keys).values for part in self.levels.sums]
            return np.sum(tables, axis=0, dtype=float).reshape(-1, tables[0].shape[-1])

        bets, positions = self._members
        joint = bets.T @ pooled("bet positions") @ positions
        gram = joint + joint.T + np.diag(joint.sum(axis=0) + joint.sum(axis=1))
        prizes = self.scoring.prizes
        sums = bets.T @ pooled("bet prizes", prize=prizes)
        sums += positions.T @ pooled("position prizes", prize=prizes)
        scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1))[:, None]
        return scale * np.linalg.lstsq(scale * gram * scale.T, scale * sums, rcond=1e-10)[0]
