import math
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from gia_dist import report
from gia_dist.results.base import Line, Plot
from gia_dist.results.verdict import Finding
from gia_dist.settings import VERIFY, Settings
from tests.report import examples


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.paths, self.words = [], [], []
        self.feed(page)
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))
        self.paths += [value for name, value in attributes if name == "d"]

    def handle_data(self, data):
        if self.lasttag != "style":
            self.words.append(data)


def test_a_verification_tells_its_story_in_order():
    text = Parsed(report.html(examples.verification())).text
    story = [
        "Changed: hold the release The verdict's reason.",
        "A shift of 2.4 points would show. The stake check did not run.",
        "The first spins pay more. The position check found this, with a p-value of 3.0e-12.",
        "Return by position",
        "That is not shown. The candidate's RTP less the baseline's is -1.20 points",
        "RTP 95.00% 94.00% to 96.00% 93.80% 92.80% to 94.80%",
        "over 2x 1 in 20 50,000 1 in 20.4 49,000 60.00% 58.80% -1.20",
        "9 22 18 14",
        "Yes: AUC 0.719 on 4,000 series",
        "half the data",
        "0.719 0.587 0.07 0.12",
        "Scores: baseline against candidate",
        "Scores in the control",
        "Log ratio by score",
        "Density of the log ratio",
        "ROC curve",
        "The highest balance. higher 0.640",
        "Session 007 98% of baseline",
        "Mass-volume curve",
        "position differs 3.0e-12",
        "before-3fa9",
        "seed 7",
        "reading 0.25 s",
    ]
    for part in story:
        assert part in text
        text = text[text.index(part) :]


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_hostile_text_adds_no_markup(example):
    page = report.html(examples.with_text(example(), examples.HOSTILE))
    harmless = report.html(examples.with_text(example(), re.sub("[<>&'\"]", "x", examples.HOSTILE)))
    assert Parsed(page).tags == Parsed(harmless).tags
    assert "<script>alert(1)</script><img src=x>&amp;\\x1b" in Parsed(page).text
    assert all(line.isprintable() for line in page.split("\n"))


@pytest.mark.parametrize("example", examples.EVERY_KIND)
@pytest.mark.parametrize("number", [0.0, -1.0, 5e-324, 1e-200, 1.7e308, math.nan, math.inf])
def test_degenerate_figures_are_drawn_within_bounds(example, number):
    result = examples.altered(example(), lambda _, v: number if isinstance(v, float) else v)
    page = Parsed(report.html(result))
    for path in page.paths:
        assert re.fullmatch(r"[MmLlHhvaz\d. -]+", path)
        assert all(abs(float(n)) <= 1000 for n in re.findall(r"[\d.]+", path))


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_numpy_scalars_are_drawn_as_python_s_are(example):
    def as_numpy(_, value):
        return np.array(value)[()] if isinstance(value, bool | float) else value

    assert report.html(examples.altered(example(), as_numpy)) == report.html(example())


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_empty_lists_leave_a_page(example):
    result = examples.altered(example(), lambda _, v: [] if isinstance(v, list) else v)
    assert "How was this made?" in report.html(result)


def test_a_difference_from_a_declared_rtp_says_so():
    result = replace(examples.verification(), settings={"expect_rtp": 0.94})
    assert "RTP less the declared 94.00% is -1.20 points" in Parsed(report.html(result)).text


def test_identical_runs_are_not_shown_against_the_margin():
    result = examples.verification("unchanged")
    assert "Margin" in report.html(result)
    assert "Margin" not in report.html(replace(result, settings={"expect_identical": True}))


@pytest.mark.parametrize(
    ("before", "after", "needed", "advice"),
    [
        (10**6, 10**6, 5 * 10**6, "run about 4,000,000 more spins a side"),
        (10**7, 10**6, 5 * 10**6, "run about 4,000,000 more spins of the candidate"),
        (None, 10**6, 5 * 10**6, "run about 4,000,000 more spins of the candidate"),
        (2 * 10**6, 10**6, 5 * 10**6, "bring both runs to about 5,000,000 spins"),
        (10**6, 10**6, None, "hold the release"),
    ],
)
def test_the_heading_says_what_to_do(before, after, needed, advice):
    result = examples.verification("inconclusive")
    result = replace(
        result,
        baseline=replace(result.baseline, spins=before),
        candidate=replace(result.candidate, spins=after),
        sensitivity=replace(result.sensitivity, spins_needed=needed),
    )
    assert f"<h1>Inconclusive: {advice}</h1>" in report.html(result)


def test_noise_in_the_classifier_names_no_feature():
    result = examples.verification("unchanged")
    result = replace(result, classifier=replace(result.classifier, p_value=0.3))
    text = Parsed(report.html(result)).text
    assert "No: AUC 0.719 on 4,000 series, which chance can give (p-value 0.3)" in text
    assert "highest balance" not in text


def test_only_the_settings_that_were_used_are_shown():
    settings = Settings.parse({"estimator": "svm"}).to_dict(VERIFY)
    result = replace(examples.verification(), settings=settings)
    text = Parsed(report.html(result)).text
    assert "svm-c 1.0" in text
    assert not re.search("lstm|trees|bootstrap|None", text)
    assert "svm" not in Parsed(report.html(replace(result, classifier=None))).text


def test_a_sweep_opens_with_its_answer_and_draws_chance():
    text = Parsed(report.html(examples.sweep())).text
    assert "apart with 1 of 1 value of trees" in text
    assert "Area under the ROC curve Chance" in text


def test_a_game_of_a_catalogue_has_its_name_and_a_link_back():
    page = report.html(examples.verification(), "<b>Sevens", "../../report.html")
    assert '<a href="../../report.html">All games</a>' in page
    assert "<title>gia verify: changed: &lt;b&gt;Sevens</title>" in page


def test_what_does_not_apply_is_left_out():
    absent = {"rtp_interval", "hit_rate", "hit_rate_interval", "largest_win", "sessions"}
    absent |= {"sensitivity", "replay", "extremes", "control", "plot", "fingerprint", "count"}

    def change(name, value):
        if name in ("baseline", "candidate") and hasattr(value, "rtp"):
            return replace(value, rtp=None)
        return None if name in absent and not isinstance(value, list) else value

    result = examples.altered(examples.verification(), change)
    text = Parsed(report.html(result)).text
    assert "Net a spin" in text
    assert not re.search("None|Hit rate|the spins the same|abnormal|Fingerprint|Control", text)


def test_the_page_stays_under_2_mb_at_any_size():
    names = ["<&>" * 50] * 1000
    lines = [Line("baseline", list(range(1000)), [1.0] * 1000)] * 6
    findings = [
        Finding("prizes", 0, "&" * 9999, Plot(str(i), "", "", names, lines)) for i in range(99)
    ]
    result = examples.verification()
    curve = list(range(50_000))
    session = replace(result.extremes.sessions[0], session="&" * 9999, message="&" * 9999)
    session = replace(session, curve_spins=curve, curve_balance=curve)
    extremes = replace(result.extremes, sessions=[session] * 500)
    page = report.html(replace(result, findings=findings, extremes=extremes))
    assert len(page.encode()) < 2_000_000
    assert "400 more are in result.json" in page


def test_the_index_lists_every_game_worst_first_and_links_reports():
    page = report.html(examples.catalogue())
    assert re.search("missing.*bugged.*small.*lucky unchanged, suspect.*same", Parsed(page).text)
    assert '<a href="games/same/report.html">same</a>' in page
    many = {f"game-{i}": examples.catalogue().games["same"] for i in range(300)}
    assert report.html(replace(examples.catalogue(), games=many)).count("<a href") == 300


def test_a_notebook_gets_a_fragment_whose_styles_stay_inside_it():
    fragment = examples.verification()._repr_html_()
    assert "Changed" in fragment
    assert "<html" not in fragment
    style = re.sub(r"/\*.*?\*/", "", fragment[len("<style>") : fragment.index("</style>")])
    rules = [rule.strip() for rule in re.findall(r"([^{}]+)\{", style)]
    selectors = [part.strip() for rule in rules if rule[0] != "@" for part in rule.split(",")]
    assert all(selector.startswith(".gia") for selector in selectors)


def test_what_follows_from_a_finding_is_folded_under_it():
    page = report.html(examples.with_columns())
    folded = page.partition("<details><summary>1 difference that may follow")[2]
    assert "RTP rose." in folded.partition("</details>")[0]
    assert "See finding 1." in folded
    assert "more finding" not in page


def test_a_cause_with_no_plot_borrows_that_of_what_follows_from_it():
    result = examples.verification()
    findings = [Finding("outcomes", 0.0, "kings pay less"), replace(result.findings[0], follows=0)]
    text = Parsed(report.html(replace(result, findings=findings))).text
    assert "2. Return by position" in text.partition("may follow from the above")[0]
    assert "other findings look like" not in text


def test_a_simulated_run_shows_its_looks_its_seeds_and_the_confidence_used():
    page = report.html(examples.with_columns())
    assert "It stopped at 1,000,000 spins, after 3 looks." in page
    assert "99% interval, allowing" in page
    assert "38, 39, and 10 more in result.json" in page
    assert "&#39;king&#39; \N{RIGHTWARDS ARROW} &#39;ace&#39;" in page


def test_a_declared_figure_is_written_as_it_was_declared():
    page = report.html(examples.with_par_sheet())
    assert "No, not in hit rate." in page
    assert "1 in 3.85 to 1 in 4.17" in page
