"""What a difference in the prizes' rates means, in the game's terms. Tables and runs share it."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.evidence import Explanation
from gia_dist.checks.pair import RUN_NAMES
from gia_dist.lazy import cached
from gia_dist.profiles import grid
from gia_dist.results.base import Line, Plot
from gia_dist.stats.estimates import Z95
from gia_dist.wording import (
    amount,
    frequency_moved,
    multiple,
    prize_name,
    rtp_effect,
    wins_above,
)

# The win buckets that game mathematicians use, in stakes.
BUCKETS = np.array([0, 0.1, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 5e3, 1e4, 5e4, 1e5, 1e6])
PLOTTED = 7
# A rate has moved past so many errors, and two have moved by as much within so many.
MOVED, CLEAR, ALIKE = 4.0, 12.0, 3.5
FEW_MOVED = 30


def bucket_of(net: Floats) -> Integers:
    return np.searchsorted(grid.just_above(BUCKETS - 1.0), net)


@dataclass(frozen=True)
class PrizeRates:
    net: Floats  # Rising.
    rates: Floats  # Run x prize.
    steps: Floats  # Of each run. Infinite for an exact table.
    is_exact: np.ndarray  # Else the prize stands for several amounts, up to it.
    single_spins: bool = True
    step_spins: int = 1
    stakes_vary: bool = False

    @cached
    def _change(self) -> Floats:
        return self.rates[1] - self.rates[0]

    @cached
    def _variance(self) -> Floats:
        pooled = self.rates.mean(axis=0)
        # The second term is for exact tables, whose only noise is that of rounding.
        return pooled * (1 - pooled) * (1 / self.steps).sum() + (1e-9 * pooled) ** 2 + 1e-300

    @cached
    def _has_moved(self) -> np.ndarray:
        return self._change**2 > MOVED**2 * self._variance

    @cached
    def partners(self) -> dict[int, int]:
        """For a prize that fell, the one that rose by as much, and the other way round."""
        moved = np.flatnonzero(self._has_moved & ((self.net > -1) | (not self.single_spins)))
        moved = moved[np.argsort(-(self._change**2 / self._variance)[moved], kind="stable")[:200]]
        fell, rose = moved[self._change[moved] < 0], moved[self._change[moved] > 0]
        gaps = self._change[fell, None] + self._change[rose]
        alike = gaps**2 <= ALIKE**2 * (self._variance[fell, None] + self._variance[rose])
        # Among prizes that all shift, any two may happen to match. So the match must be the
        # only one between two clear moves; or the prizes must be few, and one come or go.
        is_clear = self._change**2 > CLEAR**2 * self._variance
        is_only = (alike.sum(axis=0) == 1) & (alike.sum(axis=1, keepdims=True) == 1)
        comes_or_goes = (self.rates[1, fell, None] == 0) | (self.rates[0, rose] == 0)
        alike &= (
            (is_only & is_clear[fell, None] & is_clear[rose])
            | (comes_or_goes & (len(moved) <= FEW_MOVED))
            | (len(moved) == 2)
        )
        distance = np.abs(np.arcsinh(self.net[fell, None]) - np.arcsinh(self.net[rose]))
        found: dict[int, int] = {}
        for i, j in sorted(np.argwhere(alike).tolist(), key=lambda at: distance[at[0], at[1]]):
            if fell[i] not in found and rose[j] not in found:
                found |= {int(fell[i]): int(rose[j]), int(rose[j]): int(fell[i])}
        return found if self.single_spins else {}

    def explain_prize(self, at: int) -> Explanation:
        other = self.partners.get(at)
        marked = [at] if other is None else sorted([at, other], key=lambda i: self._change[i])
        near = np.union1d(np.argsort(np.abs(np.arange(len(self.net)) - at))[:PLOTTED], marked)
        labels = [self._size(i) for i in near]
        plot = self._plot(self.rates[:, near], labels, np.searchsorted(near, marked).tolist())
        keys = tuple(("prize", float(self.net[i])) for i in marked)
        if other is not None:
            return Explanation(self._moved_prize(*marked), plot, keys=keys, is_cause=True)
        message = frequency_moved(self._name(at), *self.rates[:, at])
        rest = self._has_moved & (np.arange(len(self.net)) != at) & (self.net > -1)
        # Its cost is net only where no other prize makes up for it.
        if (
            self.single_spins
            and self.net[at] > -1
            and not (self._change[rest] * self._change[at] < 0).any()
        ):
            message += self._effect(self._change[at] * (self.net[at] + 1))
        return Explanation(message, plot, keys=keys)

    def explain_tail(self, tops: Integers, test: int) -> Explanation:
        """`tops` are the prizes that results are counted above."""
        net = self.net[tops[test]]
        name = wins_above(net) if self.single_spins else f"{self._results} above {amount(net)}"
        labels = [f"> {self._size(top)}" for top in tops]
        return self._explain_set(np.arange(len(self.net)) > tops[:, None], test, name, labels)

    def explain_bucket(self, numbers: Integers, test: int) -> Explanation:
        labels = [f"{amount(BUCKETS[at - 1])} to {amount(BUCKETS[at])}x" for at in numbers]
        members = bucket_of(self.net) == numbers[:, None]
        return self._explain_set(members, test, f"wins of {labels[test]}", labels)

    def _explain_set(
        self, members: np.ndarray, test: int, name: str, labels: list[str]
    ) -> Explanation:
        rates, own = self.rates @ members.T, np.flatnonzero(members[test])
        sign = np.sign(rates[1, test] - rates[0, test])
        # Where one prize makes all the difference, that prize's finding tells it better.
        chief = int(own[np.argmax(sign * self._change[own])])
        rest = own[own != chief]
        if (
            self._has_moved[chief]
            and self._change[rest].sum() ** 2 <= 4 * self._variance[rest].sum()
        ):
            return self.explain_prize(chief)
        near = np.sort(np.argsort(np.abs(np.arange(len(labels)) - test))[:PLOTTED])
        plot = self._plot(
            rates[:, near], [labels[i] for i in near], [int(np.searchsorted(near, test))]
        )
        keys = (("prizes", *self.net[own[[0, -1]]].tolist()),)
        return Explanation(frequency_moved(name, *rates[:, test]), plot, keys=keys)

    def _moved_prize(self, old: int, new: int) -> str:
        sizes = self._size(old), self._size(new)
        rate = (self._change[new] - self._change[old]) / 2
        if self.rates[1, old] == 0:
            message, rate = f"the {sizes[0]} prize now pays {sizes[1]}", -self._change[old]
        else:
            message = (
                f"about 1 spin in {amount(1 / rate, 3)} now pays {sizes[1]} in place of {sizes[0]}"
            )
        return message + self._effect(rate * (self.net[new] - self.net[old]))

    def _effect(self, change: float) -> str:
        effect = rtp_effect(change)
        return f"{effect} at equal stakes" if effect and self.stakes_vary else effect

    @property
    def _results(self) -> str:
        return "ten-spin results" if self.step_spins > 1 else "net results"

    def _size(self, at: int) -> str:
        return multiple(self.net[at]) if self.single_spins else amount(self.net[at])

    def _name(self, at: int) -> str:
        net = self.net[at]
        name = prize_name(net) if self.single_spins else f"{self._results} of {amount(net)}"
        return name if self.is_exact[at] else name.replace(" of ", " of about ", 1)

    def _plot(self, rates: Floats, labels: list[str], marked: list[int]) -> Plot:
        """Each against its mean over the two runs, so that rare ones show."""
        pooled = np.maximum(rates.mean(axis=0), 1e-300)
        errors = Z95 * np.sqrt(rates * np.abs(1 - rates) / self.steps[:, None])
        lines = [
            Line(name, (rate / pooled).tolist(), (error / pooled).tolist())
            for name, rate, error in zip(RUN_NAMES, rates, errors, strict=True)
        ]
        axis = "win, in stakes" if self.single_spins else self._results.rstrip("s")
        y_label = "frequency, against both runs' mean"
        return Plot("How often each prize comes", axis, y_label, labels, lines, True, marked)
