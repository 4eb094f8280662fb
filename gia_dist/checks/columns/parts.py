"""Finding the columns that add up to the win."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.columns.samples import LoggedRun, numbers_of
from gia_dist.profiles.columns import STEPS
from gia_dist.results.columns import PartFigures
from gia_dist.runs.logged import BLANK, FIRST_TEXT, Slot
from gia_dist.runs.schema.vocabulary import is_money
from gia_dist.stats.estimates import Estimate, proportion_interval, ratio

LOOKED_AT, ROWS_A_COLUMN = 5000, 300
FEWEST_WINS = 10
MOST_PARTS = 64
# A cap on the whole win, or a fault, may keep a few spins from adding up.
NEARLY_ALL = 0.95
SELDOM_SHORT = 0.005
CENT = 0.0101


@dataclass(frozen=True)
class Unit:
    """What 1 stake is in a column of amounts: so many times the stake in money, or just so many."""

    factor: float = 1.0
    is_money: bool = True

    def divisors(self, run: LoggedRun) -> Floats:
        return self.factor * (run.stakes if self.is_money else np.ones(1))

    def exposure(self, run: LoggedRun) -> Floats:
        """By group, what such a column's sum is divided by to give its RTP."""
        return self.factor * (run.staked if self.is_money else run.steps)


@dataclass(frozen=True)
class Parts:
    slots: list[Slot]  # One alone restates the win.
    unit: Unit


def find_parts(runs: Sequence[LoggedRun], slots: Sequence[Slot]) -> Parts | None:
    """In the runs together or, if a fault keeps the candidate's from adding up, in the baseline."""
    for some in [runs, runs[:1]][: len(runs)]:
        candidates = [slot for slot in slots if all(_may_be_part(run, slot) for run in some)]
        for unit in (Unit(), Unit(is_money=False)) if candidates else ():
            if found := _fit(some, candidates[:MOST_PARTS], unit):
                return found
    return None


def _may_be_part(run: LoggedRun, slot: Slot) -> bool:
    """A part is a number, and is 0 where the spin wins nothing."""
    column = run.column(slot)
    if column.labels or column.keys[-1] >= FIRST_TEXT:
        return False
    first = slice(20 * LOOKED_AT)
    keys = column.keys[column.codes[first][run.wins[first] == 0]]
    return bool(np.count_nonzero((keys != 0) & (keys != BLANK)) <= (1 - NEARLY_ALL) * len(keys))


def _fit(runs: Sequence[LoggedRun], slots: list[Slot], unit: Unit) -> Parts | None:
    """By least squares, with each spin's amounts as shares of its win."""
    table = np.vstack([_pick_rows(run, slots, unit) for run in runs])
    if len(table) < FEWEST_WINS:
        return None
    shares, slack = table[:, :-1], table[:, -1]
    # Smallest first, so that a subtotal or a copy of the win is what gets dropped.
    order = np.argsort(np.abs(shares).sum(axis=0), kind="stable")
    kept: list[int] = []
    for place in order[shares[:, order].any(axis=0)]:
        if not _is_sum(shares[:, place], shares[:, kept], slack):
            kept.append(int(place))
    if not kept:
        return None
    weights = _fit_weights(shares[:, kept], np.ones(len(table)))
    weight = weights[np.argmax(np.abs(weights * shares[:, kept].sum(axis=0)))]
    chosen = sorted(place for place, own in zip(kept, weights, strict=True) if own / weight > 0.5)
    factor = float(f"{1 / weight:.2g}")
    gaps = np.abs(shares[:, chosen].sum(axis=1) / factor - 1)
    if factor <= 0 or np.mean(gaps <= len(chosen) * slack / factor + 1e-5) < NEARLY_ALL:
        return None
    # A cap can only cut the win. Where it exceeds the parts, one of them is not logged.
    lacks = shares[:, chosen].sum(axis=1) / factor < 1 - len(chosen) * slack / factor - 1e-5
    if lacks.mean() > (SELDOM_SHORT if len(chosen) > 1 else 0):
        return None
    # A prize may be too rare for the sample.
    unseen = [at for at, slot in enumerate(slots) if is_money(slot[0]) and not shares[:, at].any()]
    return Parts([slots[at] for at in sorted(chosen + unseen)], Unit(factor, unit.is_money))


def _pick_rows(run: LoggedRun, slots: list[Slot], unit: Unit) -> Floats:
    """For some winning spins, and some of each column's own: the shares, then that of a cent."""
    won, columns = run.wins != 0, [run.column(slot) for slot in slots]
    rows = [np.flatnonzero(won)[:LOOKED_AT]]
    for column in columns:
        pays = ((column.keys != 0) & (column.keys != BLANK)).take(column.codes)
        rows.append(np.flatnonzero(pays & won)[:ROWS_A_COLUMN])
    picked = np.unique(np.concatenate(rows))
    wins = run.wins[picked] * np.broadcast_to(unit.divisors(run), run.rows)[picked]
    values = np.array([numbers_of(column.take(picked)) for column in columns])
    # Whole numbers may be coins, each rounded by itself.
    cent = np.where(
        (values % 1).any() or np.median(np.abs(wins[:99]) if len(wins) else 0) < 20, CENT, 1
    )
    return np.vstack([values / wins, cent / np.abs(wins)]).T


def _fit_weights(shares: Floats, target: Floats) -> Floats:
    """Fitted again without the spins that fit worst, which a cap may have cut."""
    weights = np.linalg.lstsq(shares, target)[0]
    for _ in range(3):
        gaps = np.abs(shares @ weights - target)
        fits = gaps <= max(np.quantile(gaps, NEARLY_ALL), 0.01)
        weights += np.linalg.lstsq(shares[fits], (target - shares @ weights)[fits])[0]
    return weights.astype(float)


def _is_sum(own: Floats, others: Floats, slack: Floats) -> bool:
    if not others.size:
        return False
    gaps = np.abs(others @ _fit_weights(others, own) - own)
    misses = gaps > others.shape[1] * slack + 1e-3 * np.abs(own) + 1e-9
    return bool(np.count_nonzero(misses) <= (1 - NEARLY_ALL) * np.count_nonzero(own))


def count_hits(run: LoggedRun, slot: Slot) -> Floats:
    """By group, the steps of the whole run in which the column pays."""
    counts = run.counts(slot)
    keys = np.append(BLANK, counts.table.axes["value"])
    return run.count_on(counts, keys)[:, keys > 0, STEPS].sum(axis=1)


def estimate_part(run: LoggedRun, slot: Slot, unit: Unit) -> Estimate:
    return ratio(run.counts(slot).sums, unit.exposure(run))


def describe_part(run: LoggedRun, name: str, slot: Slot, unit: Unit) -> PartFigures:
    rtp, hits = estimate_part(run, slot, unit), ratio(count_hits(run, slot), run.steps)
    ends = rtp.interval() if run.run.in_stakes else None
    return PartFigures(
        name=name,
        rtp=rtp.value if run.run.in_stakes else None,
        rtp_interval=ends and (max(ends[0], 0.0) if rtp.value >= 0 else ends[0], ends[1]),
        hit_rate=hits.value,
        hit_rate_interval=proportion_interval(hits, run.steps.sum()),
    )
