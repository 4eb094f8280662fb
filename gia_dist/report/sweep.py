"""A sweep's answer, table and charts."""

from gia_dist.report import plots
from gia_dist.report.chart import Chart
from gia_dist.report.outline import Charts, Outline, Section
from gia_dist.report.provenance import notes_section, provenance_section
from gia_dist.report.tables import Row, Table, setting_text
from gia_dist.report.wording import figure, fixed, p_value, whole
from gia_dist.results.base import Line, Plot
from gia_dist.results.sweep import Sweep, SweepPoint
from gia_dist.wording import pluralize

ALPHA = 0.01
CHANCE = 0.5
# Each case's figures, by field.
MEASURES = {
    "auc": "AUC",
    "log_ratio_variance": "Variance",
    "score_jsd": "JSD",
    "score_w1": "W1",
}
TITLES = {
    "auc": "Area under the ROC curve",
    "log_ratio_variance": "Variance of the log ratio",
    "score_jsd": "Jensen-Shannon divergence between the runs' scores",
    "score_w1": "Wasserstein distance between the runs' scores",
}
OVERALL = ("series", "features", "p_value", "ratio_jsd", "ratio_w1")


def _pair(point: SweepPoint, field: str) -> tuple[float | None, float | None]:
    """A figure of the case, and of its control."""
    control = point.classifier and point.classifier.control
    return getattr(point.classifier, field, None), getattr(control, field, None)


def answer(result: Sweep) -> str:
    """With a Bonferroni correction for the values that were tried."""
    tried = [(own.value, own.classifier) for own in result.points if own.classifier]
    if not tried:
        return "the runs have too few series for a classifier at any of these values"
    values = f"{pluralize(len(tried), 'value')} of {result.setting}"
    level = f"at a level of {ALPHA} for them all"
    found = [(value, own) for value, own in tried if own.p_value * len(tried) < ALPHA]
    if not found:
        return f"the classifier tells the runs apart with none of {values}, {level}"
    value, best = max(found, key=lambda pair: pair[1].auc)
    return (
        f"the classifier tells the runs apart with {len(found)} of {values}, {level}. Its highest "
        f"AUC is {fixed(best.auc)}, with {setting_text(value)} (p-value {p_value(best.p_value)})"
    )


def table(result: Sweep) -> Table:
    rows = []
    for point in result.points:
        series, p = (_pair(point, field)[0] for field in ("series", "p_value"))
        row: Row = [setting_text(point.value), whole(series), p_value(p)]
        for field in MEASURES:
            row += map(fixed if field == "auc" else figure, _pair(point, field))
        rows.append(row)
    measures = [text for name in MEASURES.values() for text in (name, "control")]
    header = [result.setting, "Series", "p-value", *measures]
    return Table(header, rows, "tff" + "fa" * len(MEASURES))


def list_figures(result: Sweep) -> list[list[object]]:
    """The rows of `sweep.csv`."""
    measures = [name for field in MEASURES for name in (field, f"control_{field}")]
    rows: list[list[object]] = [[result.setting, *measures, *OVERALL]]
    for point in result.points:
        figures = [value for field in MEASURES for value in _pair(point, field)]
        rows.append([point.value, *figures, *(_pair(point, field)[0] for field in OVERALL)])
    return rows


def _chart(result: Sweep, field: str) -> Chart:
    values = [setting_text(point.value) for point in result.points]
    pairs = [_pair(point, field) for point in result.points]
    lines = [
        Line("Baseline against candidate", [case for case, _ in pairs]),
        Line("Control: no change", [control for _, control in pairs]),
    ]
    plot = Plot(TITLES[field], result.setting, MEASURES[field], values, lines)
    return plots.categorical(plot, CHANCE if field == "auc" else None)


def outline_sweep(result: Sweep) -> Outline:
    readings = {"Baseline": result.baseline, "Candidate": result.candidate}
    parts = (
        Charts([_chart(result, field) for field in MEASURES]),
        table(result),
        "Each p-value is that of one value alone. JSD is in nats, and at most 0.693.",
    )
    good = "A good value has a high AUC for the two runs, and one near chance in the control."
    sections = [
        Section("What did each value give?", good, parts, is_open=True),
        notes_section(readings, result.notes),
        provenance_section(result, readings),
    ]
    sources = {name: reading.source for name, reading in readings.items()}
    return Outline(f"A sweep of {result.setting}", answer(result), sections, sources=sources)
