"""Axes: where a value falls between 0 and 1, and which values get a tick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gia_dist.report.wording import known, printable

Tick = tuple[float, str]

_UNITS = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: list[Tick]
    logarithmic: bool = False
    anchor: int = 0  # The tick that keeps its label when others must go.

    def share(self, value: float) -> float:
        """Values past an end are drawn at that end."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def linear(
    label: str,
    values: Iterable[float | None],
    percent: bool = False,
    steps: int = 5,
    possible: tuple[float, float] = (-math.inf, math.inf),
) -> Axis:
    """An axis from round figure to round figure, in about so many steps."""
    finite = [value for value in values if known(value) and abs(value) < 1e300] or [0.0, 1.0]
    low, high = (min(max(end, possible[0]), possible[1]) for end in (min(finite), max(finite)))
    if high - low <= max(1e-9 * abs(high), 1e-300):
        pad = abs(high) / 10 if abs(high) > 1e-290 else 1.0
        low, high = max(low - pad, possible[0]), min(high + pad, possible[1])
    step = _round_step((high - low) / steps)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [(i * step, _tick_text(i * step, percent)) for i in range(first, last + 1)]
    return Axis(label, first * step, last * step, ticks, anchor=max(-first, 0))


def logarithmic(label: str, values: Iterable[float | None], percent: bool = False) -> Axis:
    powers = [math.log10(v) for v in values if known(v) and 1e-150 < v < 1e150] or [0.0]
    first = math.floor(min(powers))
    last = max(math.ceil(max(powers)), first + 1)
    marked = range(last, first - 1, -math.ceil((last - first) / 6))
    ticks = [(10.0**power, _tick_text(10.0**power, percent)) for power in reversed(marked)]
    return Axis(label, 10.0**first, 10.0**last, ticks, logarithmic=True)


def fitting(label: str, values: Sequence[float | None], percent: bool = False) -> Axis:
    """Logarithmic where the values span so much that a linear axis would flatten most."""
    finite = [value for value in values if known(value)]
    positive = [value for value in finite if value > 0]
    if positive and min(finite) >= 0 and max(positive) > 200 * min(positive):
        return logarithmic(label, positive, percent)
    return linear(label, finite, percent)


def categories(label: str, names: Sequence[str], anchor: int = 0) -> Axis:
    """Category i lies at i."""
    ticks = [(float(i), printable(name)) for i, name in enumerate(names)]
    return Axis(label, -0.5, max(len(names), 1) - 0.5, ticks, anchor=anchor)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.8)


def _tick_text(value: float, percent: bool) -> str:
    value *= 100 if percent else 1
    size, suffix = next((unit for unit in _UNITS if 1e12 > abs(value) >= unit[0]), (1, ""))
    if value == 0 or 1e-4 <= abs(value) < 1e12:
        text = f"{value / size:z,.12g}{suffix}"
    else:
        text = f"{value:.10g}".replace("e-0", "e-").replace("e+", "e")
    return f"{text}%" if percent else text
