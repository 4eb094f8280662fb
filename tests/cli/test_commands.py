"""The commands over the real jobs."""

import json
import shlex

import pytest

from gia_dist import cli


@pytest.fixture
def gia(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        code = cli.run(shlex.split(line))
        return code, capsys.readouterr().out

    return run


def test_the_demo_finds_its_bug_exits_0_and_leaves_a_report(gia, tmp_path):
    code, text = gia("demo --trees 10 --sample-spins 1e5")
    assert code == 0
    assert text.startswith("CHANGED")
    assert "Changed" in (tmp_path / text.split()[-1]).read_text(encoding="utf-8")


def test_simulated_runs_give_each_verdict(gia, tmp_path):
    for name, options in {
        "before": "--seed 1",
        "again": "--seed 1",
        "other": "--seed 2",
        "bugged": "--seed 2 --fault pity-timer=6",
    }.items():
        code, text = gia(f"simulate slot -o {name}.csv --spins 2e4 {options}")
        assert (code, "20,000 spins" in text) == (0, True)
    for name, verdict, expected in (
        ("again", "unchanged", 0),
        ("bugged", "changed", 1),
        ("other", "inconclusive", 3),
    ):
        code, text = gia(f"verify before.csv {name}.csv --json --out out")
        assert (code, json.loads(text)["verdict"]) == (expected, verdict)
        page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
        assert f"<h1>{verdict.capitalize()}:" in page
    assert gia("verify before.csv missing.csv --json --out out") == (2, "")
    assert [file.name for file in (tmp_path / "out").iterdir()] == [".gia-output"]
