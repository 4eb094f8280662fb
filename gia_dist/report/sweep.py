"""A sweep's table, spreadsheet and charts."""

import csv
import io
from typing import Any

from gia_dist.report import plots
from gia_dist.report.chart import Chart
from gia_dist.report.tables import Row, Table, setting_text
from gia_dist.report.wording import figure, fixed, known, printable, whole
from gia_dist.results.base import Line, Plot
from gia_dist.results.sweep import Sweep, SweepPoint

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


def table(result: Sweep) -> Table:
    rows = []
    for point in result.points:
        row: Row = [setting_text(point.value), whole(_pair(point, "series")[0])]
        for field in MEASURES:
            row += map(fixed if field == "auc" else figure, _pair(point, field))
        rows.append(row)
    measures = [text for name in MEASURES.values() for text in (name, "control")]
    return Table([result.setting, "Series", *measures], rows, "tf" + "fa" * len(MEASURES))


def csv_text(result: Sweep) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    measures = [name for field in MEASURES for name in (field, f"control_{field}")]
    writer.writerow([_not_a_formula(result.setting), *measures, *OVERALL])
    for point in result.points:
        figures = [value for field in MEASURES for value in _pair(point, field)]
        figures += [_pair(point, field)[0] for field in OVERALL]
        writer.writerow([_not_a_formula(point.value), *(v if known(v) else "" for v in figures)])
    return text.getvalue()


def _not_a_formula(value: Any) -> str:
    text = printable(setting_text(value))
    runs_as_formula = not isinstance(value, int | float) and text.lstrip().startswith(tuple("=+-@"))
    return "'" + text if runs_as_formula else text


def charts(result: Sweep) -> list[Chart]:
    values = [setting_text(point.value) for point in result.points]
    drawn = []
    for field, name in MEASURES.items():
        pairs = [_pair(point, field) for point in result.points]
        lines = [
            Line("Baseline against candidate", [case for case, _ in pairs]),
            Line("Control: no change", [control for _, control in pairs]),
        ]
        plot = Plot(TITLES[field], result.setting, name, values, lines)
        drawn.append(plots.categorical(plot))
    return drawn
