import io

import pytest

from gia_dist import report
from gia_dist.report import wording
from gia_dist.report.screen import Screen
from gia_dist.report.tables import Table
from tests.report import examples


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def colour_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("NO_COLOR", raising=False)


def test_the_summary_leads_with_the_verdict_and_says_how_files_were_read():
    text = report.terminal_summary(examples.verification(), io.StringIO(), "out/report.html")
    assert text.startswith("CHANGED  The verdict's reason.\n")
    assert "The first spins pay more." in text
    assert "after.parquet\nRead as      Parquet, one row a spin." in text
    assert text.endswith("out/report.html\n")


def test_a_check_that_does_not_gate_says_so():
    result = examples.altered(examples.verification(), lambda n, v: False if n == "gates" else v)
    assert "position 3.0e-12 (information)" in report.terminal_summary(result, io.StringIO())


def test_colour_is_for_terminals_that_want_it(monkeypatch):
    result = examples.verification()
    assert "\x1b[1;31mCHANGED" in report.terminal_summary(result, Terminal())
    assert "\x1b" not in report.terminal_summary(result, io.StringIO())
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in report.terminal_summary(result, Terminal())


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_hostile_text_cannot_steer_the_terminal_or_add_lines(example):
    def lines(result):
        return report.terminal_summary(result, io.StringIO()).split("\n")

    hostile = lines(examples.with_text(example(), examples.HOSTILE))
    assert all(line.isprintable() for line in hostile)
    assert len(hostile) == len(lines(example()))


def test_columns_align_around_wide_characters():
    table = Table(["Game", "RTP"], [["龍", "95%"], ["sevens", "100%"]], "tf")
    assert Screen(io.StringIO()).table(table) == ["Game     RTP", "龍       95%", "sevens  100%"]


def test_prose_wraps_on_a_terminal_but_not_in_a_log():
    note = [("Note", "word " * 40)]
    wrapped = "\n".join(Screen(Terminal()).list_labels(note)).split("\n")
    assert len(wrapped) == 3
    assert all(len(line) <= 80 and line[6:10] == "word" for line in wrapped)
    assert "\n" not in Screen(io.StringIO()).list_labels(note)[0]


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (wording.percent, 0.95310212, "95.31%"),
        (wording.percent, float("nan"), "n/a"),
        (wording.points, -1e-9, "+0.00"),
        (wording.one_in, 1 / 143, "1 in 143"),
        (wording.one_in, 2e-7, "1 in 5,000,000"),
        (wording.one_in, 0, "none"),
        (wording.p_value, 0.0312, "0.031"),
        (wording.p_value, 2.54e-7, "2.5e-7"),
        (wording.p_value, 0.0, "<1e-99"),
        (wording.figure, 999.7, "1,000"),
        (wording.sentence, "wins fell", "Wins fell."),
        (wording.sentence, "run.csv is empty.", "run.csv is empty."),
    ],
)
def test_figures_in_words(write, value, text):
    assert write(value) == text
