"""What the pass over every spin will count, chosen from a sample of each run."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.outcomes import (
    Outcomes,
    choose_outcomes,
    histogram,
    just_above,
    merge_histograms,
)
from gia_dist.checks.screening import Pick, pick_lag, pick_period
from gia_dist.runs.block import Block

STAKE_LEVELS = 16
BY_LEVELS = 24
MOST_PHRASES = 2_000_000


@dataclass(frozen=True)
class Plan:
    seed: int
    step_spins: int
    in_stakes: bool
    outcomes: Outcomes
    lag: Pick
    period: Pick
    position_edges: Integers  # The first step of each band.
    stake_edges: Floats  # The top of each level but the last.
    stake_labels: list[str]
    by_values: list[str]  # Any other value falls in one further level.
    phrase_share: float  # Of the phrases that are kept to find repeated streams.
    # What each cell adds to each score, taken off where the runs' players fill cells unequally.
    cell_scores: Floats | None = None

    @property
    def single_spins(self) -> bool:
        return self.in_stakes and self.step_spins == 1

    @property
    def cells(self) -> tuple[int, int, int]:
        """A cell is a band of positions, a stake level and a `--by` level."""
        return len(self.position_edges), len(self.stake_labels), len(self.by_values) + 1

    def by_levels(self, by: pa.DictionaryArray) -> np.ndarray:
        other = len(self.by_values)
        levels = pc.index_in(by.dictionary.cast(pa.string()), pa.array(self.by_values, pa.string()))
        return np.asarray(levels.take(by.indices).fill_null(other), dtype=np.uint32)


def make_plan(
    samples: list[Block], steps: int, step_spins: int, in_stakes: bool, seed: int
) -> Plan:
    """`steps` is the size of the largest whole run."""
    outcomes = choose_outcomes([sample.net for sample in samples], in_stakes and step_spins == 1)
    won = [sample.net > just_above(np.array(outcomes.won_above)) for sample in samples]
    stake_edges, stake_labels = _stake_levels(samples)
    longest = max(int((sample.starts + sample.lengths).max()) for sample in samples)
    return Plan(
        seed=seed,
        step_spins=step_spins,
        in_stakes=in_stakes,
        outcomes=outcomes,
        lag=pick_lag(won),
        period=pick_period(samples, won),
        position_edges=_position_edges(longest),
        stake_edges=stake_edges,
        stake_labels=stake_labels,
        by_values=_by_values(samples),
        phrase_share=min(1.0, MOST_PHRASES * 50 / steps),
    )


def _position_edges(longest: int) -> Integers:
    decades = np.outer(10 ** np.arange(1, 12), [1, 1.5, 2, 3, 4, 5, 6, 8]).ravel()
    # Far along, only the last two decades need fine bands.
    kept = (decades <= 100) | (decades * 100 >= longest) | (np.log10(decades) % 1 == 0)
    edges = np.concatenate([[0, 1, 2, 3, 5], decades[kept]]).astype(np.int64)
    return edges[edges < longest]


def _stake_levels(samples: list[Block]) -> tuple[Floats, list[str]]:
    stakes = [sample.stake for sample in samples if sample.stake is not None]
    if len(stakes) < len(samples):
        return np.empty(0), ["any"]
    values, counts = merge_histograms([histogram(stake) for stake in stakes])
    tops = np.arange(len(values))
    if len(values) > STAKE_LEVELS:
        shares = np.arange(1, STAKE_LEVELS + 1) / STAKE_LEVELS
        tops = np.unique(np.searchsorted(np.cumsum(counts), shares * counts.sum()))
    lows, highs = values[np.append(0, tops[:-1] + 1)], values[tops]
    labels = [
        f"{low:g}" if low == high else f"{low:g} to {high:g}"
        for low, high in zip(lows, highs, strict=True)
    ]
    return just_above(highs[:-1]), labels


def _by_values(samples: list[Block]) -> list[str]:
    counts: dict[str, int] = {}
    for sample in samples:
        if sample.by is not None:
            for entry in pc.value_counts(sample.by).to_pylist():
                if entry["values"] is not None:
                    counts[entry["values"]] = counts.get(entry["values"], 0) + entry["counts"]
    return sorted(sorted(counts, key=lambda value: (-counts[value], value))[:BY_LEVELS])
