import csv
import json
import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import fsspec
import pytest

from gia_dist import GiaError, report
from tests.processes import ROOT
from tests.report import examples


@pytest.mark.parametrize("example", examples.EVERY_KIND)
def test_what_is_written_can_be_withdrawn_and_nothing_else(example, tmp_path):
    out = tmp_path / "new" / "odd [1] :: *"
    result = examples.with_text(example(), examples.HOSTILE)
    report.write(result, out)
    assert json.loads((out / "result.json").read_text()) == result.to_dict()
    assert (out / "report.html").read_text(encoding="utf-8") == report.html(result)
    (out / "mine.txt").touch()
    report.withdraw(out, result.job)
    assert sorted(os.listdir(out)) == [".gia-output", "mine.txt"]


THEIRS = {
    "result.json": '{\n  "format": 1,\n  "rtp": 0.96\n}',
    "report.html": "<!doctype html>\n<title>Coverage of gia verify</title>",
    "junit.xml": '<?xml version="1.0"?>\n<testsuites tests="2">\n'
    '<testsuite name="gia catalogue" tests="1"></testsuite><testsuite name="unit" tests="1">',
    "sweep.csv": "trees,auc\n1,0.5\n",
}


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_the_user_s_own_file_is_neither_replaced_nor_removed(tmp_path, name, scheme):
    out, result = f"{scheme}{tmp_path}", examples.catalogue()
    if name == "sweep.csv":
        result = examples.sweep()
    report.write(result, out)
    report.Folder(out).put(name, THEIRS[name])
    with pytest.raises(GiaError, match=f"{name} was not written by gia"):
        report.write(result, out)
    report.withdraw(out, result.job)
    assert sorted(report.Folder(out).list()) == [".gia-output", name]
    assert report.Folder(out).read(name) == THEIRS[name]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("absent", path)])
def test_nor_is_a_pipe_a_folder_or_a_link(tmp_path, make):
    make(tmp_path / "report.html")
    report.withdraw(tmp_path, "summary")
    with pytest.raises(GiaError, match="not written by gia"):
        report.write(examples.summary(), tmp_path)
    assert os.listdir(tmp_path) == ["report.html"]


@pytest.mark.parametrize("job", ["catalogue", "sweep"])
def test_what_0_1_1_wrote_is_ours(tmp_path, job):
    out = shutil.copytree(ROOT / "tests" / "stored" / "0.1.1" / job, tmp_path / "out")
    report.prepare(out, job)
    report.withdraw(out, job)
    assert {*os.listdir(out)} - {"games"} == {".gia-output"}


@pytest.mark.parametrize(
    ("theirs", "marked"), [("notes.md", True), ("run.csv", False), ("stake=1/part-0", False)]
)
def test_the_marker_never_hides_a_run(tmp_path, theirs, marked):
    report.Folder(tmp_path).put(theirs, "win\n1\n")
    report.write(examples.summary(), tmp_path)
    assert (tmp_path / ".gia-output").exists() == marked


def test_the_tables_hold_the_figures_in_full_and_no_formula(tmp_path):
    result = examples.verification()
    finding = replace(result.findings[0], message="=1+1", columns=["@a", "b"])
    report.write(replace(result, findings=[finding]), tmp_path)

    def read(name):
        with open(tmp_path / "report-tables" / name, newline="") as file:
            return list(csv.DictReader(file))

    before, after = read("figures.csv")
    assert (before["run"], float(after["rtp"])) == ("baseline", result.candidate.rtp)
    assert float(after["rtp_interval_low"]) == result.candidate.rtp_interval[0]
    assert [(row["message"], row["columns"]) for row in read("findings.csv")] == [
        ("'=1+1", "'@a, b")
    ]
    report.write(examples.verification("unchanged"), tmp_path)
    assert not (tmp_path / "report-tables" / "findings.csv").exists()


def test_the_user_s_own_folder_of_tables_is_left_alone(tmp_path):
    report.Folder(tmp_path).put("report-tables/figures.csv", "mine")
    with pytest.raises(GiaError, match="report-tables was not written by gia"):
        report.write(examples.summary(), tmp_path)
    report.withdraw(tmp_path, "summary")
    assert (tmp_path / "report-tables" / "figures.csv").read_text() == "mine"


def test_an_fsspec_url_is_a_folder(tmp_path):
    out = f"memory://{tmp_path.name}"
    folder = report.Folder(out)
    folder.prepare()
    assert folder.read("result.json") is folder.size("result.json") is None
    report.write(examples.summary(), out)
    assert json.loads(folder.read("result.json"))["job"] == "summary"
    assert folder.size("result.json") == len(report.json_text(examples.summary()))
    assert len(fsspec.filesystem("memory").ls(out)) == 4


def test_a_failed_write_leaves_no_result_and_no_draft(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    report.write(examples.summary(), tmp_path)
    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(GiaError, match="No space left"):
        report.write(examples.verification(), tmp_path)
    left = [path.name for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(left) == [".gia-output", "report.html"]


@pytest.mark.parametrize("location", ["", "nonsense://bucket", f"{__file__}/out"])
def test_a_folder_that_cannot_be_written_is_refused(location):
    with pytest.raises(GiaError, match="folder"):
        report.Folder(location).prepare()


def test_a_password_in_a_url_is_not_repeated():
    assert report.Folder("memory://me:secret@out").url("report.html") == "memory://out/report.html"
    with pytest.raises(GiaError, match="folder nonsense://out:"):
        report.Folder("nonsense://me:secret@out")


def sweep_rows(result, folder):
    report.write(result, folder)
    return list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))


def test_a_sweep_is_a_table_of_both_cases(tmp_path):
    too_few, full = sweep_rows(examples.sweep(), tmp_path)
    assert (too_few["trees"], too_few["auc"]) == ("20", "")
    assert (full["trees"], full["auc"], full["control_auc"]) == ("200", "0.719", "0.502")


def test_a_spreadsheet_gets_no_formula(tmp_path):
    rows = sweep_rows(examples.sweep([' =HYPERLINK("x"),\n1', -1]), tmp_path)
    assert [row["trees"] for row in rows] == ['\' =HYPERLINK("x"),\\n1', "-1"]


def test_junit_has_a_case_a_game_and_survives_any_name(tmp_path):
    report.write(examples.with_text(examples.catalogue(), examples.HOSTILE), tmp_path)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("5210")
    outcomes = {case.get("name").partition("</style>")[0]: case[0].tag for case in suite}
    assert outcomes == {
        "same": "system-out",
        "lucky": "system-out",
        "small": "failure",
        "bugged": "failure",
        "missing": "error",
    }


def test_junit_gives_the_reason_as_the_failure_s_text(tmp_path):
    result = examples.catalogue()
    small = replace(result.games["small"], reason="suspect")
    report.write(replace(result, games={"small": small}), tmp_path)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.text == "inconclusive (suspect): Too few spins."
