"""The charts of a result, drawn from the points that it carries."""

import math
from collections.abc import Sequence
from statistics import median

from gia_dist.report import axes
from gia_dist.report.chart import Chart
from gia_dist.report.wording import figure, fixed, known, printable, rarity, sentence, shorten
from gia_dist.results.base import Line, Plot
from gia_dist.results.classifier import Case, Classification
from gia_dist.results.outliers import AbnormalSession, BalanceRange, Extremes
from gia_dist.results.verdict import Finding, Sensitivity

MOST_PLOTS = 10
MOST_LINES = 4
MOST_CATEGORIES = 120
MOST_CURVES = 6
FEW_CATEGORIES = 12
UNIT_RANGE = (0.0, 1.0)


def sensitivity(found: Sensitivity | None, confidence: float = 0.95) -> Chart | None:
    """The difference in return and its interval, against the margin."""
    if found is None or not known(found.difference):
        return None
    scale = 100 if found.in_stakes else 1
    difference, margin = scale * found.difference, scale * found.margin
    low, high = (scale * end for end in found.interval or (found.difference,) * 2)
    label = "Difference in RTP, points" if found.in_stakes else "Difference in net a spin"
    x = axes.linear(label, [low, high, difference, -1.2 * margin, 1.2 * margin], steps=6)
    chart = Chart("", x, axes.Axis("", 0, 1, []), height=44)
    chart.band([-margin, margin], [0, 0], [1, 1], "margin", "Margin")
    chart.segments([(0, 0, 0, 1)], "guide")
    chart.segments([(low, 0.5, high, 0.5)], "whisker bold case")
    name = f"{100 * confidence:.4g}% interval, allowing for unseen prizes"
    chart.dots([difference], [0.5], "case", name if low < high else "Difference")
    return chart


def findings(found: Sequence[Finding]) -> dict[int, Chart]:
    """Each plot once, by the index of the first finding that has it."""
    drawn: list[Plot] = []
    charts = {}
    for index, finding in enumerate(found):
        if finding.plot and len(drawn) < MOST_PLOTS and finding.plot not in drawn:
            drawn.append(finding.plot)
            charts[index] = chart = categorical(finding.plot)
            chart.title = f"{index + 1}. {chart.title}"
            chart.caption = f"{sentence(finding.message)} {chart.caption}"
    return charts


def categorical(plot: Plot, chance: float | None = None) -> Chart:
    marked = plot.marked or [0]
    first = max(min(marked[0] - MOST_CATEGORIES // 2, len(plot.x) - MOST_CATEGORIES), 0)
    shown = slice(first, first + MOST_CATEGORIES)
    names = plot.x[shown]
    lines = [
        Line(line.name, line.y[shown], line.error and line.error[shown])
        for line in plot.lines[:MOST_LINES]
    ]
    x = axes.categories(plot.x_label, names, marked[0] - first)
    y = _value_axis(plot, [*lines, Line("", [chance])])
    chart = Chart(plot.title, x, y, wide=len(names) > FEW_CATEGORIES)
    if chance is not None:
        chart.segments([(x.low, chance, x.high, chance)], "guide", "Chance")
    _shade(chart, [index - first for index in plot.marked], names)
    apart = min(0.25, len(names) / 40)
    for number, (line, style) in enumerate(zip(lines, _styles(lines), strict=True)):
        shift = apart * (number - (len(lines) - 1) / 2)
        xs = [i + shift for i in range(len(names))]
        chart.line(xs, line.y, f"faint {style}")
        whiskers = [(i + shift, low, i + shift, high) for i, low, high in _intervals(line)]
        chart.segments(whiskers, f"whisker {style}")
        chart.dots(xs, line.y, style, line.name)
    if any(map(_intervals, lines)):
        chart.caption += "Whiskers are 95% intervals. "
    if chart.y.logarithmic:
        chart.caption += "The scale is logarithmic, and zero lies on its floor. "
    if len(plot.x) > len(names):
        chart.caption += f"{len(names)} of {len(plot.x):,} values are drawn."
    return chart


def _shade(chart: Chart, marked: list[int], names: Sequence[str]) -> None:
    marked = [index for index in marked if 0 <= index < len(names)]
    name = "What the finding names"
    if len(marked) == 1:
        name += f": {shorten(printable(names[marked[0]]), 40)}"
    lows, highs = [chart.y.low] * 2, [chart.y.high] * 2
    for start in (index for index in marked if index - 1 not in marked):
        stop = next(index for index in range(start, len(names) + 1) if index not in marked)
        chart.band([start - 0.5, stop - 0.5], lows, highs, "marked", name)


def _value_axis(plot: Plot, lines: list[Line]) -> axes.Axis:
    values = [y for line in lines for y in line.y if known(y)]
    axis = axes.fitting(plot.y_label, values, plot.percent)
    if axis.logarithmic or not values:
        return axis
    # A few wide whiskers must not flatten the rest.
    errors = [high - low for line in lines for _, low, high in _intervals(line)]
    reach = max(max(values) - min(values), median(errors or [0]))
    floor, ceiling = min(values) - reach, max(values) + reach
    ends = [end for line in lines for _, *pair in _intervals(line) for end in pair]
    within = [min(max(end, floor), ceiling) for end in ends]
    possible = (-math.inf, math.inf)
    if plot.percent and min(values) >= 0:
        # Of the percentages, only a return can pass 100%.
        is_rate = max(values) <= 1 and not plot.y_label.lower().startswith(("return", "rtp"))
        possible = UNIT_RANGE if is_rate else (0, math.inf)
    return axes.linear(plot.y_label, [*values, *within], plot.percent, possible=possible)


def _intervals(line: Line) -> list[tuple[int, float, float]]:
    pairs = enumerate(zip(line.y, line.error or [], strict=False))
    return [
        (i, y - error, y + error) for i, (y, error) in pairs if known(y) and known(error) and error
    ]


def _styles(lines: Sequence[Line]) -> list[str]:
    """The runs keep their looks throughout the page; other lines take what is left."""
    spare = iter(["case", "control", "other", "another"])
    runs = ("baseline", "candidate")
    return [line.name.lower() if line.name.lower() in runs else next(spare) for line in lines]


def score_densities(classifier: Classification) -> list[Chart]:
    control = classifier.control
    scores = [*classifier.curves.score_grid, *(control.curves.score_grid if control else [])]
    x = axes.linear("Score: probability of the candidate", scores, possible=UNIT_RANGE)
    title = "Scores: baseline against candidate"
    charts = [_score_density(title, x, classifier, "Baseline", "Candidate")]
    if control:
        halves = classifier.control_is_halves
        labels = ("Baseline, one half", "The other half") if halves else ("Baseline", "Control run")
        charts.append(_score_density("Scores in the control: no change", x, control, *labels))
    return charts


def _score_density(title: str, x: axes.Axis, case: Case, first: str, second: str) -> Chart:
    curves = case.curves
    densities = [0, *curves.baseline_density, *curves.candidate_density]
    chart = Chart(title, x, axes.linear("Density", densities))
    floor = [0.0] * len(curves.score_grid)
    for density, style, name in (
        (curves.baseline_density, "baseline", first),
        (curves.candidate_density, "candidate", second),
    ):
        chart.band(curves.score_grid, floor, density, style)
        chart.line(curves.score_grid, density, style, name)
    chart.caption = (
        f"AUC {fixed(case.auc)}, JSD {figure(case.score_jsd)}, W1 {figure(case.score_w1)}"
    )
    return chart


def both_cases(classifier: Classification) -> list[Chart]:
    def overlaid(title: str, x: tuple[str, str], y: tuple[str, str]) -> Chart:
        cases = [("control", "Control", classifier.control), ("case", "Candidate", classifier)]
        lines = [
            (getattr(case.curves, x[0]), getattr(case.curves, y[0]), style, name)
            for style, name, case in cases
            if case
        ]
        x_axis = axes.linear(x[1], [value for line in lines for value in line[0]], steps=4)
        y_axis = axes.linear(y[1], [value for line in lines for value in line[1]])
        chart = Chart(title, x_axis, y_axis)
        for line in lines:
            chart.line(*line)
        return chart

    ratio = overlaid(
        "Log ratio by score", ("score_grid", "Score"), ("log_ratio_at_score", "Log ratio")
    )
    ratio.caption = "Above 0 is more like the baseline."
    density = overlaid(
        "Density of the log ratio",
        ("log_ratio_grid", "Log ratio"),
        ("log_ratio_density", "Density"),
    )
    if classifier.control:
        distances = f"JSD {figure(classifier.ratio_jsd)}, W1 {figure(classifier.ratio_w1)}"
        density.caption = f"Between the cases: {distances}"
    roc = overlaid(
        "ROC curve",
        ("false_positive_rate", "False positive rate"),
        ("true_positive_rate", "True positive rate"),
    )
    roc.segments([(0, 0, 1, 1)], "guide", "Chance")
    return [ratio, density, roc]


def balances(extremes: Extremes) -> list[Chart]:
    return [_balance(s, extremes.baseline_range) for s in extremes.sessions[:MOST_CURVES]]


def _balance(session: AbnormalSession, usual: BalanceRange) -> Chart:
    last = max(session.curve_spins, default=0)
    # One point past the session's end, so that the range reaches as far as the curve.
    reach = sum(spins < last for spins in usual.spins) + 1
    spins, low, high = usual.spins[:reach], usual.low[:reach], usual.high[:reach]
    x = axes.linear("Spins", [0, *session.curve_spins, *spins], steps=4)
    y = axes.linear("Balance, from the start", [0, *session.curve_balance, *low, *high], steps=4)
    name = shorten(printable(session.session), 28)
    chart = Chart(name if name.startswith("spins ") else f"Session {name}", x, y, height=140)
    chart.band(spins, low, high, "baseline", "98% of baseline")
    chart.line(spins, usual.median, "thin baseline")
    chart.line(session.curve_spins, session.curve_balance, "candidate", "This session")
    chart.caption = (
        f"Baseline sessions as odd: {rarity(session.baseline_rate, session.is_unmatched)}"
    )
    return chart


def mass_volume(extremes: Extremes) -> Chart | None:
    if not extremes.mass:
        return None
    x = axes.linear("Mass: share of baseline sessions", extremes.mass, percent=True)
    y = axes.fitting("Volume: share of all ranks", extremes.volume, percent=True)
    chart = Chart("Mass-volume curve", x, y, height=160)
    chart.line(extremes.mass, extremes.volume, "case")
    return chart
