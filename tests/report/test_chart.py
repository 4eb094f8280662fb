import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gia_dist.report import axes, plots
from gia_dist.report.chart import Chart
from gia_dist.results.base import Line, Plot


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=4), st.booleans())
def test_an_axis_covers_its_values_with_a_few_distinct_ticks(values, percent):
    axis = axes.linear("", values, percent)
    slack = 1e-6 * (axis.high - axis.low)
    assert axis.low - slack <= min(values) <= max(values) <= axis.high + slack
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 9


def test_ticks_are_round_figures():
    axis = axes.linear("", [0.931, 0.968], percent=True)
    assert [text for _, text in axis.ticks] == ["93%", "94%", "95%", "96%", "97%"]


def test_rates_that_span_decades_get_a_logarithmic_axis():
    axis = axes.fitting("", [0.1, 0, 1e-5, None])
    assert axis.share(1e-3) == pytest.approx(0.5)
    assert axis.share(0) == 0
    assert not axes.fitting("", [0.1, -1, 1e-5]).logarithmic


@pytest.mark.parametrize("count", [1, 2, 7, 30, 120])
def test_labels_are_thinned_until_they_fit_and_the_anchor_keeps_its_own(count):
    names = [f"stake {i}" for i in range(count)]
    chart = Chart("", axes.categories("", names, anchor=count // 2), axes.linear("", [0, 1]))
    for labels in chart.x_labels.values():
        assert names[count // 2] in [label.text for label in labels]
        assert all(a.left + a.width <= b.left + 0.2 for a, b in itertools.pairwise(labels))


def test_a_line_runs_through_its_points_and_skips_gaps():
    chart = Chart("", axes.linear("", [0, 10]), axes.linear("", [0, 1]))
    chart.line([0, 5, 10], [0, None, 1], "case")
    assert [mark.path for mark in chart.marks] == ["M0.0 1000.0L1000.0 0.0"]


@pytest.mark.parametrize(("label", "highest"), [("hit rate", 1), ("return", 1.5)])
def test_a_rate_stays_between_none_and_all(label, highest):
    lines = [Line("baseline", [0.02, 0.99], [0.3, 0.3])]
    axis = plots.categorical(Plot("", "", label, ["a", "b"], lines, percent=True)).y
    assert (axis.low, axis.high) == (0, highest)


def test_the_value_that_a_finding_names_is_drawn_however_many_there_are():
    names = [f"stop {i}" for i in range(500)]
    chart = plots.categorical(Plot("", "", "", names, [Line("", [1.0] * 500)], marked=[461]))
    assert "What the finding names: stop 461" in chart.key
    assert all("stop 461" in [own.text for own in labels] for labels in chart.x_labels.values())
