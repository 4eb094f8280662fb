"""A chart's geometry, which `templates/outline.html` turns into SVG.

Drawn here because importing a plotting library takes longer than the rest of the report. The marks
stretch to any width, and the labels are HTML, so that they keep their size on a phone.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from gia_dist.report.axes import Axis
from gia_dist.report.wording import known, shorten

Values = Sequence[float | None]

EXTENT = 1000  # Of the marks' coordinates, both ways.
MOST_POINTS = 400
# In pixels. The style sheet shows one set of labels, for charts at least so wide.
WIDTHS = {"narrow": 280, "medium": 420, "broad": 860}
CHARACTER_WIDTH, OVERHANG = 7, 24
LONGEST_WORD, LONGEST_LABEL, MOST_LABEL_LINES = 14, 42, 3


@dataclass(frozen=True)
class Mark:
    classes: str
    path: Markup  # Only our own figures: exempt from the limit on the length of a text.


@dataclass(frozen=True)
class Label:
    text: str
    left: float  # Percentages of the axis.
    width: float


class Chart:
    """Marks on two axes. A `style` is a class of the style sheet, and a `name` enters the key."""

    def __init__(self, title: str, x: Axis, y: Axis, height: int = 190, wide: bool = False) -> None:
        self.title, self.x, self.y, self.height, self.wide = title, x, y, height, wide
        self.caption = ""
        self.gutter = 10 + CHARACTER_WIDTH * max([2, *(len(text) for _, text in y.ticks)])
        self.marks: list[Mark] = []
        self.key: dict[str, Mark] = {}

    @property
    def y_labels(self) -> list[tuple[float, str]]:
        """Each with its percentage from the top."""
        return [(round(100 * (1 - self.y.share(value)), 1), text) for value, text in self.y.ticks]

    @property
    def x_labels(self) -> dict[str, list[Label]]:
        return {name: self._fit_labels(width) for name, width in WIDTHS.items()}

    @property
    def grid(self) -> Markup:
        return Markup("".join(f"M0 {self._y(value):.1f}H{EXTENT}" for value, _ in self.y.ticks))

    def line(self, xs: Values, ys: Values, style: str, name: str = "") -> None:
        self._add(f"line {style}", _join(self._points(xs, ys)), name, "M0 6h22")

    def band(self, xs: Values, lows: Values, highs: Values, style: str, name: str = "") -> None:
        outline = _join([*self._points(xs, lows), *reversed(self._points(xs, highs))])
        self._add(f"band {style}", outline and outline + "z", name, "M0 0h22v12h-22z")

    def dots(self, xs: Values, ys: Values, style: str, name: str = "") -> None:
        # A dot is the cap of a stroke with no length, which stretching does not distort.
        path = "".join(f"M{point}h0.01" for point in self._points(xs, ys))
        self._add(f"dot {style}", path, name, "M11 6h0.01")

    def segments(
        self, ends: Iterable[tuple[float, float, float, float]], style: str, name: str = ""
    ) -> None:
        """Straight strokes, each given as x, y, x, y."""
        strokes = [_join(self._points(end[::2], end[1::2])) for end in ends]
        self._add(style, "".join(strokes), name, "M0 6h22")

    def _fit_labels(self, width: int) -> list[Label]:
        """Every so many of the ticks, counted from the axis's anchor."""
        ticks, room = self.x.ticks, width - self.gutter - OVERHANG
        texts = [_shorten(text) for _, text in ticks]
        places = [self.x.share(value) for value, _ in ticks]
        spacing = places[1] - places[0] if len(places) > 1 else 1.0
        needed = [_width_of(text) / room for text in texts]
        every = math.ceil(max(needed, default=1.0) / spacing)
        labels = []
        for index in range(self.x.anchor % every, len(ticks), every):
            half = min(every * spacing / 2, min(places[index], 1 - places[index]) + OVERHANG / room)
            if 2 * half >= needed[index]:
                left = round(100 * (places[index] - half), 1)
                labels.append(Label(texts[index], left, round(200 * half, 1)))
        return labels

    def _add(self, classes: str, path: str, name: str, sample: str) -> None:
        if path:
            self.marks.append(Mark(classes, Markup(path)))
            if name:
                self.key[name] = Mark(classes, Markup(sample))

    def _points(self, xs: Values, ys: Values) -> list[str]:
        pairs = [(x, y) for x, y in zip(xs, ys, strict=False) if known(x) and known(y)]
        if len(pairs) > MOST_POINTS:
            pairs = [*pairs[: -1 : math.ceil(len(pairs) / MOST_POINTS)], pairs[-1]]
        return [f"{EXTENT * self.x.share(x):.1f} {self._y(y):.1f}" for x, y in pairs]

    def _y(self, value: float) -> float:
        return EXTENT * (1 - self.y.share(value))


def _join(points: list[str]) -> str:
    return "M" + "L".join(points) if points else ""


def _shorten(text: str) -> str:
    words = (shorten(word, LONGEST_WORD) for word in text.split())
    return shorten(" ".join(words), LONGEST_LABEL)


def _width_of(text: str) -> float:
    """A label may wrap between its words."""
    longest = max(map(len, text.split()), default=0)
    return CHARACTER_WIDTH * (1 + max(longest, len(text) / (MOST_LABEL_LINES - 1)))
