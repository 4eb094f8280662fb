"""A chart's geometry, which `templates/parts.html` turns into SVG.

Drawn here because importing a plotting library takes longer than the rest of the report.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from gia_dist.report.axes import Axis, Tick
from gia_dist.report.wording import known

Values = Sequence[float | None]

# Sizes in pixels, for charts that share a row of the page in twos, in threes, or with none.
HALF, THIRD, FULL = (450, 260), (296, 250), (920, 260)
CHARACTER_WIDTH = 6.4
MOST_POINTS = 400

# Shape and dash tell the runs apart where colour cannot.
_CIRCLE = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0"
_DIAMOND = "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z"
_SQUARE = "m-3 -3h6v6h-6z"
_MARKERS = {"baseline": _CIRCLE, "control": _CIRCLE, "candidate": _DIAMOND, "case": _DIAMOND}


@dataclass(frozen=True)
class Mark:
    classes: str
    path: Markup  # Only our own figures: exempt from the limit on the length of a text.


class Chart:
    """Marks on two axes. A `style` is a class of the style sheet, and a `name` enters the key."""

    def __init__(self, title: str, x: Axis, y: Axis, size: tuple[int, int] = HALF) -> None:
        self.title, self.x, self.y = title, x, y
        self.caption = ""
        self.width, self.height = size
        self.wide = size == FULL
        widest = max((len(text) for _, text in y.ticks), default=0)
        self.left = round(14 + 16 * bool(y.label) + CHARACTER_WIDTH * widest)
        self.right, self.top, self.bottom = self.width - 20, 10, self.height - 42
        self.marks: list[Mark] = []
        self.key: dict[str, Mark] = {}

    @property
    def x_ticks(self) -> list[Tick]:
        return [(round(self._x(value), 1), text) for value, text in self.x.ticks]

    @property
    def y_ticks(self) -> list[Tick]:
        return [(round(self._y(value), 1), text) for value, text in self.y.ticks]

    def line(self, xs: Values, ys: Values, style: str, name: str = "") -> None:
        self._add(f"line {style}", _joined(self._points(xs, ys)), name, "M0 6h22")

    def band(self, xs: Values, lows: Values, highs: Values, style: str, name: str = "") -> None:
        outline = _joined([*self._points(xs, lows), *reversed(self._points(xs, highs))])
        self._add(f"band {style}", outline and outline + "z", name, "M0 0h22v12h-22z")

    def dots(self, xs: Values, ys: Values, style: str, name: str = "") -> None:
        marker = _MARKERS.get(style, _SQUARE)
        path = "".join(f"M{point}{marker}" for point in self._points(xs, ys))
        self._add(f"dot {style}", path, name, f"M11 6{marker}")

    def segments(self, ends: Iterable[tuple[float, float, float, float]], style: str) -> None:
        """Straight strokes, each given as x, y, x, y."""
        strokes = [_joined(self._points(end[::2], end[1::2])) for end in ends]
        self._add(style, "".join(strokes), "", "")

    def _add(self, classes: str, path: str, name: str, sample: str) -> None:
        if path:
            self.marks.append(Mark(classes, Markup(path)))
            if name:
                self.key[name] = Mark(classes, Markup(sample))

    def _points(self, xs: Values, ys: Values) -> list[str]:
        pairs = [(x, y) for x, y in zip(xs, ys, strict=False) if known(x) and known(y)]
        if len(pairs) > MOST_POINTS:
            pairs = [*pairs[: -1 : math.ceil(len(pairs) / MOST_POINTS)], pairs[-1]]
        return [f"{self._x(x):.1f} {self._y(y):.1f}" for x, y in pairs]

    def _x(self, value: float) -> float:
        return self.left + self.x.share(value) * (self.right - self.left)

    def _y(self, value: float) -> float:
        return self.bottom - self.y.share(value) * (self.bottom - self.top)


def _joined(points: list[str]) -> str:
    return "M" + "L".join(points) if points else ""
