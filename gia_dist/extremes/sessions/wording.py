"""Abnormal sessions, in a game mathematician's words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.extremes.sessions.chance import AnomalyFeature
from gia_dist.extremes.sessions.features import Features, Yardstick
from gia_dist.runs.run import Run


@dataclass(frozen=True)
class Terms:
    """What a run's steps, amounts and units are called."""

    step_spins: int
    in_stakes: bool
    stretches: bool  # Most units are parts of longer sessions.

    @classmethod
    def of(cls, run: Run) -> "Terms":
        return cls(run.step_spins, run.in_stakes, run.units >= 2 * (run.sessions or 0))

    @property
    def shows_spins(self) -> bool:
        return self.in_stakes and self.step_spins == 1

    @property
    def unit(self) -> str:
        return "stretch" if self.stretches else "session"

    @property
    def units(self) -> str:
        return "stretches" if self.stretches else "sessions"

    def name(self, session: str | None, start: int, steps: int) -> str:
        if session is not None and start == 0 and not self.stretches:
            return session
        spins = self.span(start, start + steps)
        return spins if session is None else f"{session} ({spins})"

    def span(self, start: int, stop: int) -> str:
        first, last = start * self.step_spins + 1, stop * self.step_spins
        return f"spin {last:,.0f}" if first == last else f"spins {first:,.0f} to {last:,.0f}"

    def amount(self, amount: float) -> str:
        unit = " stake" if amount == 1 else " stakes"
        return _figure(amount) + (unit if self.in_stakes else "")

    def feature(self, feature: AnomalyFeature) -> str:
        win, dry = ("win", "without a win") if self.shows_spins else ("gain", "of losses")
        hits = "hit rate" if self.shows_spins else "share of steps without a loss"
        wet = "of wins" if self.shows_spins else "without a loss"
        return {
            AnomalyFeature.HIGH_RETURN: "high return",
            AnomalyFeature.LOW_RETURN: "low return",
            AnomalyFeature.HIGH_HIT_RATE: f"high {hits}",
            AnomalyFeature.LOW_HIT_RATE: f"low {hits}",
            AnomalyFeature.LARGEST_WIN: f"largest {win}",
            AnomalyFeature.LARGEST_LOSS: "largest loss",
            AnomalyFeature.DRAWDOWN: "drawdown",
            AnomalyFeature.DRY_STREAK: f"longest run {dry}",
            AnomalyFeature.HIT_STREAK: f"longest run {wet}",
            AnomalyFeature.REPEAT_STREAK: "longest run of one result",
            AnomalyFeature.HOT_SPELL: "hot spell",
            AnomalyFeature.LARGE_WINS: f"third largest {win}",
        }[feature]


class Usual(NamedTuple):
    """The baseline's figures that a session is set against."""

    mean_step: float
    yardstick: Yardstick
    records: Features[float]


class Remark(NamedTuple):
    value: float
    clause: str


@dataclass(frozen=True)
class Portrait:
    """One session, to be described."""

    net: Floats
    start: int
    features: Features[float]
    usual: Usual
    terms: Terms

    def remark(self, feature: AnomalyFeature) -> Remark:
        return {
            AnomalyFeature.HIGH_RETURN: self._return,
            AnomalyFeature.LOW_RETURN: self._return,
            AnomalyFeature.HIGH_HIT_RATE: self._hit_rate,
            AnomalyFeature.LOW_HIT_RATE: self._hit_rate,
            AnomalyFeature.LARGEST_WIN: self._largest_win,
            AnomalyFeature.LARGEST_LOSS: self._largest_loss,
            AnomalyFeature.DRAWDOWN: self._drawdown,
            AnomalyFeature.DRY_STREAK: self._dry_streak,
            AnomalyFeature.HIT_STREAK: self._hit_streak,
            AnomalyFeature.REPEAT_STREAK: self._repeat_streak,
            AnomalyFeature.HOT_SPELL: self._hot_spell,
            AnomalyFeature.LARGE_WINS: self._large_wins,
        }[feature]()

    @property
    def _hit(self) -> NDArray[np.bool_]:
        return self.net > self.usual.yardstick.hit_above

    @property
    def _won(self) -> str:
        return "won" if self.terms.shows_spins else "netted"

    def _paid(self, net: float) -> float:
        """A win is quoted with its stake, as in a pay table, where that is known."""
        return net + self.terms.shows_spins

    def _return(self) -> Remark:
        own, usual = np.array([self.net.mean(), self.usual.mean_step]) / self.terms.step_spins
        if self.terms.in_stakes:
            return Remark(1 + own, f"returned {1 + own:,.0%} (baseline: about {1 + usual:.0%})")
        return Remark(own, f"netted {_figure(own)} a spin (baseline: about {_figure(usual)})")

    def _hit_rate(self) -> Remark:
        rate = self.features.hits / self.features.steps
        return Remark(rate, self._hits(rate, f"its {self._spins(len(self.net)):,.0f} spins"))

    def _hot_spell(self) -> Remark:
        start, stop = _heaviest_span(self.usual.yardstick.heat_by_hit[self._hit.astype(int)])
        rate = float(self._hit[start:stop].mean())
        return Remark(self._spins(stop - start), self._hits(rate, self._span(start, stop)))

    def _hits(self, rate: float, spins: str) -> str:
        verb = "won" if self.terms.shows_spins else "avoided a loss"
        steps = "" if self.terms.step_spins == 1 else "the steps in "
        usual = self.usual.yardstick.hit_rate
        return f"{verb} on {rate:.1%} of {steps}{spins} (baseline: {usual:.1%})"

    def _largest_win(self) -> Remark:
        own, record = self._paid(self.features.best_step), self._paid(self.usual.records.best_step)
        return self._peak(self._won, own, record, int(self.net.argmax()))

    def _large_wins(self) -> Remark:
        steps = np.flatnonzero(self.net >= self.features.third_step)
        least, span = self._paid(self.features.third_step), self._span(steps[0], steps[-1] + 1)
        amount = self.terms.amount(least)
        return Remark(least, f"{self._won} {amount} or more {len(steps):,} times in {span}")

    def _largest_loss(self) -> Remark:
        own, record = -self.features.worst_step, -self.usual.records.worst_step
        return self._peak("lost", own, record, int(self.net.argmin()))

    def _peak(self, verb: str, own: float, record: float, step: int) -> Remark:
        clause = f"{verb} {self.terms.amount(own)} at {self._span(step, step + 1)}"
        return Remark(own, f"{clause} (baseline's record: {_figure(record)})")

    def _drawdown(self) -> Remark:
        fall, spins = self.features.drawdown, self._spins(self.features.steps)
        return Remark(fall, f"fell {self.terms.amount(fall)} from a peak within {spins:,.0f} spins")

    def _dry_streak(self) -> Remark:
        what = "had no win" if self.terms.shows_spins else "kept losing"
        return self._streak(what, *_longest_run(~self._hit), self.usual.records.dry_streak)

    def _hit_streak(self) -> Remark:
        what = "won every time" if self.terms.shows_spins else "had no losing step"
        return self._streak(what, *_longest_run(self._hit), self.usual.records.hit_streak)

    def _repeat_streak(self) -> Remark:
        starts = np.flatnonzero(np.diff(self.net, prepend=np.inf))
        counted = self.net[starts] > self.usual.yardstick.repeat_above
        start = int(starts[np.argmax(np.diff(starts, append=len(self.net)) * counted)])
        what = f"{self._won} exactly {self.terms.amount(self._paid(self.net[start]))} each time"
        stop = start + int(self.features.repeat_streak)
        return self._streak(what, start, stop, self.usual.records.repeat_streak)

    def _streak(self, what: str, start: int, stop: int, record: float) -> Remark:
        spins = self._spins(stop - start)
        facts = f"{self._span(start, stop)}; baseline's record: {self._spins(record):,.0f}"
        return Remark(spins, f"{what} for {spins:,.0f} spins ({facts})")

    def _spins(self, steps: float) -> float:
        return steps * self.terms.step_spins

    def _span(self, start: int, stop: int) -> str:
        return self.terms.span(self.start + start, self.start + stop)


def _heaviest_span(weights: NDArray) -> tuple[int, int]:
    """The start and stop of the consecutive weights with the largest sum."""
    sums = np.concatenate([[0], np.cumsum(weights)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return int(np.argmin(sums[: stop + 1])), stop


def _longest_run(inside: NDArray[np.bool_]) -> tuple[int, int]:
    return _heaviest_span(np.where(inside, 1, -len(inside)))


def _figure(amount: float) -> str:
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:.4g}"
