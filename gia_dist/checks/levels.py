"""The stake levels and the `--by` values that two runs are compared at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.profiles import grid
from gia_dist.profiles.coding import CodedBlock, factorize
from gia_dist.profiles.crosstab import Factor, add_crosstabs, cross, union
from gia_dist.profiles.sums import Sums, common_levels, count_sums
from gia_dist.runs.block import Block

STAKE_LEVELS = 16
COMMONEST_VALUES = 24
OTHER = "(other)"


@dataclass(frozen=True)
class Levels:
    sums: tuple[Sums, ...]  # Each run's, with the same keys for the stake, `by` and the position.
    stakes: Floats  # The least of each level.
    stake_labels: list[str]
    values: np.ndarray
    positions: np.ndarray
    on_samples: bool  # `--by` has too many values, so the commonest were counted in the samples.

    def bets_of(self, block: Block) -> Factor:
        """Each step's stake level and `--by` value, as one number."""
        stake = by = Factor(None, np.arange(1))
        if len(self.stakes) > 1 and block.stake is not None:
            codes, stakes = factorize(block.stake)
            bands = _bands(self.stakes, stakes).astype(np.uint16)
            stake = Factor(bands[codes], np.arange(len(self.stakes)))
        if len(self.values) > 1:
            by = Factor(_places(block, self.values).astype(np.uint16), np.arange(len(self.values)))
        return cross(stake, by)

    def recount(self, samples: Sequence[CodedBlock]) -> "Levels":
        """The same levels, with the sums of these samples."""
        if self.on_samples:
            samples = [_with_values(sample, self.values) for sample in samples]
        keys = {"stake": self.stakes, "by": self.values, "position": self.positions}
        return replace(self, sums=tuple(_align(count_sums(own, ()), keys) for own in samples))


def choose_levels(sums: Sequence[Sums], samples: Sequence[CodedBlock]) -> Levels:
    on_samples = common_levels(sums)["by"] > 0
    if on_samples:
        values = _commonest([sample.block for sample in samples])
        sums = [count_sums(_with_values(sample, values), ()) for sample in samples]
    common = {"stake": common_levels(sums)["stake"]}
    sums = [part.coarsen(common) for part in sums]
    pooled = add_crosstabs([part.tables["bet positions"] for part in sums], float)
    stakes, labels = _stake_levels(pooled.axes["stake"], pooled.total("stake"), common["stake"] > 0)
    keys = {"stake": stakes, "by": pooled.axes["by"], "position": pooled.axes["position"]}
    aligned = tuple(_align(part, keys) for part in sums)
    return Levels(aligned, stakes, labels, keys["by"], keys["position"], on_samples)


def _align(sums: Sums, keys: dict[str, np.ndarray]) -> Sums:
    tables = {}
    for name, table in sums.tables.items():
        if "stake" in table.axes:
            table = table.rekey("stake", keys["stake"][_bands(keys["stake"], table.axes["stake"])])
        own = {axis: keys[axis] for axis in table.axes if axis in keys}
        tables[name] = table.on(**own) if own else table
    return replace(sums, tables=tables)


def _bands(least: Floats, stakes: Floats) -> np.ndarray:
    return np.maximum(np.searchsorted(least, grid.just_above(stakes)) - 1, 0)


def _stake_levels(stakes: Floats, counts: Floats, are_bands: bool) -> tuple[Floats, list[str]]:
    tops = np.arange(len(stakes))
    if len(stakes) > STAKE_LEVELS:
        shares = np.arange(1, STAKE_LEVELS + 1) / STAKE_LEVELS
        tops = union([np.searchsorted(np.cumsum(counts), shares * counts.sum()), tops[-1:]])
    lows = stakes[np.append(0, tops[:-1] + 1)]
    if are_bands:
        ends = [f"to under {low:g}" for low in lows[1:]] + ["or more"]
    else:
        ends = [
            f"to {high:g}" * bool(low != high) for low, high in zip(lows, stakes[tops], strict=True)
        ]
    return lows, [f"{low:g} {end}".strip() for low, end in zip(lows, ends, strict=True)]


def _commonest(samples: Sequence[Block]) -> np.ndarray:
    counts: Counter[str] = Counter()
    for sample in samples:
        assert sample.by is not None
        seen = pc.value_counts(sample.by.dictionary_decode())
        table = pa.table({"value": seen.field(0), "count": seen.field(1)})
        order = [("count", "descending"), ("value", "ascending")]
        top = table.take(pc.select_k_unstable(table, 10 * COMMONEST_VALUES, order))
        counts.update(dict(zip(*top.to_pydict().values(), strict=True)))
    kept = sorted(counts, key=lambda value: (-counts[value], value))[:COMMONEST_VALUES]
    return np.unique([*kept, OTHER])


def _places(block: Block, values: np.ndarray) -> np.ndarray:
    assert block.by is not None
    places = pc.index_in(block.by.dictionary.cast(pa.string()), pa.array(values.tolist()))
    other = min(int(np.searchsorted(values, OTHER)), len(values) - 1)
    return places.fill_null(other).take(block.by.indices).to_numpy()


def _with_values(sample: CodedBlock, values: np.ndarray) -> CodedBlock:
    by = pa.DictionaryArray.from_arrays(_places(sample.block, values), values.tolist())
    return CodedBlock(replace(sample.block, by=by), sample.single_spins)
