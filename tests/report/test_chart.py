import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gia_dist.report import axes
from gia_dist.report.chart import Chart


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


def test_category_names_are_thinned_until_they_fit():
    ticks = axes.categories("", [f"stake {i}" for i in range(100)], room=120).ticks
    assert sum(len(text) + 1 for _, text in ticks) <= 120 + 9
    assert all(text == f"stake {place:.0f}" for place, text in ticks)
    assert len({b[0] - a[0] for a, b in itertools.pairwise(ticks)}) == 1


def test_a_line_runs_through_its_points_and_skips_gaps():
    chart = Chart("", axes.linear("", [0, 10]), axes.linear("", [0, 1]))
    chart.line([0, 5, 10], [0, None, 1], "case")
    expected = f"M{chart.left:.1f} {chart.bottom:.1f}L{chart.right:.1f} {chart.top:.1f}"
    assert [mark.path for mark in chart.marks] == [expected]
