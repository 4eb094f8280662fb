"""How the evidence grew while a simulator ran."""

from collections.abc import Sequence

from gia_dist.report import axes
from gia_dist.report.chart import Chart
from gia_dist.report.outline import Charts, Section
from gia_dist.report.tables import Cell, Row, Table, interval
from gia_dist.report.wording import figure, known, p_value, percent, points, whole
from gia_dist.results.looks import Look
from gia_dist.results.verdict import Judged, Sensitivity
from gia_dist.wording import pluralize

ABOUT = (
    "Each look has a share of alpha, which its p-value already allows for. The margin's "
    "confidence is shared among the looks likewise."
)


def looks_section(result: Judged) -> Section | None:
    looks, found = result.looks, result.sensitivity
    if not looks:
        return None
    write = points if found is None or found.in_stakes else figure
    rows: list[Row] = [
        [
            whole(look.spins),
            write(look.difference),
            interval(look.interval, write),
            p_value(look.p_value),
            Cell(look.verdict, tone=look.verdict) if look is looks[-1] else "",
        ]
        for look in looks
    ]
    table = Table(["Spins", "Difference", "interval", "p-value", ""], rows, "ffaft")
    answer = f"It stopped at {looks[-1].spins:,} spins, after {pluralize(len(looks), 'look')}."
    chart = Charts([draw_looks(looks, found) if found else None], 1)
    question = "When did the simulation stop?"
    return Section(question, answer, [chart, table, ABOUT], is_open=not result.findings)


def draw_looks(looks: Sequence[Look], found: Sensitivity) -> Chart | None:
    scale = 100 if found.in_stakes else 1
    drawn = [
        (look.spins, scale * look.difference, scale * look.interval[0], scale * look.interval[1])
        for look in looks
        if known(look.difference) and look.interval and all(map(known, look.interval))
    ]
    if len(drawn) < 2:
        return None
    spins, differences, lows, highs = zip(*drawn, strict=True)
    margin = scale * found.margin
    # The first intervals can be a hundred margins wide, and would flatten the last.
    reach = 5 * max(margin, abs(lows[-1]), abs(highs[-1])) or 1.0
    label = "Difference in RTP, points" if found.in_stakes else "Difference in net a spin"
    ends = [*lows, *highs, -margin, margin]
    y = axes.linear(label, ends, possible=(-reach, reach))
    chart = Chart("", axes.logarithmic("Spins simulated", spins), y)
    chart.band([chart.x.low, chart.x.high], [-margin] * 2, [margin] * 2, "margin", "Margin")
    chart.segments([(chart.x.low, 0, chart.x.high, 0)], "guide")
    whiskers = zip(spins, lows, spins, highs, strict=True)
    chart.segments(whiskers, "whisker case", "Interval at each look")
    chart.line(spins, differences, "faint case")
    chart.dots(spins, differences, "case")
    chart.caption = f"The last interval's confidence is {percent(looks[-1].confidence)}."
    if min(ends) < y.low or max(ends) > y.high:
        chart.caption += " The first ones are cut off at the edges."
    return chart
