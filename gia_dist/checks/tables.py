"""Exact tables: one against another, or against a run."""

import numpy as np
from scipy.special import betainc

from gia_dist.arrays import Floats
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.figures import bucket_of
from gia_dist.checks.outcomes import BUCKETS, Histogram, aligned, histogram
from gia_dist.checks.wording import amount, frequency_moved, prize_name, rtp_effect, wins_above
from gia_dist.runs.run import PrizeTable

NAMED = 3


def of_table(table: PrizeTable) -> Histogram:
    return histogram(table.net, table.probability)


def _evidence(p_value: float, name: str, rates: Floats, paid: Floats) -> Evidence:
    message = frequency_moved(name, *rates) + rtp_effect(paid[1] - paid[0])
    return Evidence("prizes", p_value, message)


def table_against_table(baseline: PrizeTable, candidate: PrizeTable) -> list[Evidence]:
    """The prizes whose chances differ, by their effect on RTP."""
    # Nothing is rounded here: the smallest change in a table is a change.
    values, rates = aligned([(table.net, table.probability) for table in (baseline, candidate)])
    moved = np.flatnonzero(~np.isclose(rates[0], rates[1], rtol=1e-12, atol=0))
    paid = rates * (values + 1)
    largest = moved[np.argsort(-np.abs(paid[1] - paid[0])[moved], kind="stable")[:NAMED]]
    found = [
        _evidence(0.0, prize_name(values[at]), rates[:, at], paid[:, at])
        for at in map(int, largest)
    ]
    return found or [Evidence("prizes", 1.0, "")]


def run_against_table(run: Histogram, table: PrizeTable, run_is_candidate: bool) -> list[Evidence]:
    """Exact binomial tests of each prize, bucket and tail: a table's draws are independent."""
    values, (counts, chances) = aligned([run, of_table(table)])
    spins = counts.sum()
    rates = np.array([chances, counts / spins])[:: 1 if run_is_candidate else -1]
    parts = np.array([counts, chances, *rates, *(rates * (values + 1))])

    buckets = np.array([np.bincount(bucket_of(values), part, len(BUCKETS) + 1) for part in parts])
    tails = buckets[:, ::-1].cumsum(axis=1)[:, ::-1]
    # Each prize's part of the budget follows from the table alone.
    roots = np.sqrt(chances)
    prize_weights = 0.25 * (roots / roots.sum() + 1 / np.count_nonzero(chances))
    kinds = [
        (parts, prize_weights, lambda at: prize_name(float(values[at]))),
        (buckets[:, 1:-1], 0.2 / len(BUCKETS), _bucket_name),
        (tails[:, 1:], 0.3 / len(BUCKETS), lambda at: wins_above(BUCKETS[at] - 1)),
    ]
    found = []
    for sums, weights, name in kinds:
        p_values = _binomial(sums[0], spins, np.clip(sums[1], 0, 1)) / weights
        at = int(np.argmin(p_values))
        if p_values[at] < 1:
            found.append(_evidence(float(p_values[at]), name(at), sums[2:4, at], sums[4:, at]))
    return found or [Evidence("prizes", 1.0, "")]


def _bucket_name(at: int) -> str:
    return f"wins of {amount(BUCKETS[at])} to {amount(BUCKETS[at + 1])}x"


def _binomial(counts: Floats, trials: float, chances: Floats) -> Floats:
    at_least = np.where(counts > 0, betainc(np.maximum(counts, 1), trials - counts + 1, chances), 1)
    misses = trials - counts
    at_most = np.where(misses > 0, betainc(np.maximum(misses, 1), counts + 1, 1 - chances), 1)
    return 2 * np.minimum(at_least, at_most)
