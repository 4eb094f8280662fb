"""The command line around stand-in jobs: options in, text and exit codes out."""

import json
import shlex
import sys

import pytest

import gia_dist
from gia_dist import cli
from gia_dist.cli import arguments
from gia_dist.cli.commands import COMMANDS
from gia_dist.errors import InputError
from gia_dist.settings import list_fields
from tests.report import examples

SIDES = ("baseline_", "candidate_")


@pytest.fixture
def job(monkeypatch, tmp_path):
    """Replaces a job with one that returns or raises `outcome`, and gives its calls."""
    monkeypatch.chdir(tmp_path)

    def replace(name, outcome):
        def stand_in(*runs, **settings):
            calls.append((runs, settings))
            print("a library's chatter")
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

        calls = []
        monkeypatch.setitem(vars(gia_dist), name, stand_in)
        return calls

    return replace


def gia(line):
    return cli.run(shlex.split(line))


@pytest.mark.parametrize(
    ("verdict", "code"), [("unchanged", 0), ("changed", 1), ("inconclusive", 3)]
)
def test_the_verdict_is_the_exit_code(job, tmp_path, verdict, code):
    job("verify", examples.verification(verdict))
    job("summary", examples.summary(verdict))
    assert gia("verify a b") == gia("summary a --rtp 94%") == code
    assert list(tmp_path.iterdir()) == []


def test_jobs_without_a_verdict_exit_0(job):
    job("summary", examples.summary())
    job("outliers", examples.outliers())
    assert gia("summary a") == gia("outliers a b") == 0


@pytest.mark.parametrize(
    ("verdict", "codes"), [("changed", (1, 0)), ("inconclusive", (3, 0)), ("error", (2, 2))]
)
def test_exit_zero_hides_verdicts_but_not_errors(job, verdict, codes):
    job("catalogue", examples.catalogue(verdict))
    assert (gia("catalogue games.toml"), gia("catalogue a b --exit-zero")) == codes


def test_only_typed_options_reach_the_job(job):
    calls = job("verify", examples.verification())
    gia("verify a b --column win=Paid --column stake=Bet --na-is-loss --margin 1%")
    typed = {"column": ["win=Paid", "stake=Bet"], "na_is_loss": True, "margin": "1%"}
    assert calls == [(("a", "b"), {**typed, "progress": True})]


def test_vary_gives_a_setting_and_its_values(job, capsys):
    calls = job("sweep", examples.sweep())
    assert gia("sweep a b --vary trees=20,200") == 0
    assert calls[0][0] == ("a", "b", {"trees": ["20", "200"]})
    assert gia("sweep a b --vary trees") == 2
    assert "NAME=V1,V2" in capsys.readouterr().err


def test_json_is_alone_on_standard_output_and_equals_the_file(job, capsys, tmp_path):
    job("verify", examples.verification())
    gia("verify a b --json --out out")
    printed = capsys.readouterr().out
    assert json.loads(printed)["verdict"] == "changed"
    assert printed == (tmp_path / "out" / "result.json").read_text()


@pytest.mark.parametrize(
    ("failure", "options", "message"),
    [
        (InputError("No file \x1b[2Ja."), "a b", "No file \\x1b[2Ja."),
        (ZeroDivisionError("oops"), "a b", "Unexpected ZeroDivisionError: oops"),
        (ImportError("no numba"), "a b", "no numba"),
        (SystemExit(0), "a b", "Unexpected SystemExit"),
        (MemoryError(), "a b", "Out of memory"),
        (KeyboardInterrupt(), "a b", "Interrupted"),
        (None, "a b --margin 2", "--margin must be a percentage"),
        (None, "a b --alph 0.1", "unrecognised arguments: --alph"),
        (None, "a", "CANDIDATE"),
    ],
)
def test_any_failure_is_one_message_and_leaves_no_older_result(
    job, capsys, tmp_path, failure, options, message
):
    job("verify", examples.verification("unchanged"))
    assert gia("verify a b --out out") == 0
    capsys.readouterr()
    job("verify", failure)
    assert gia(f"verify {options} --json --out out") == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err
    assert "Traceback" not in printed.err
    assert [file.name for file in (tmp_path / "out").iterdir()] == [".gia-output"]


@pytest.mark.parametrize("line", ["catalogue absent.toml", "catalogue games.toml --typo"])
def test_the_user_s_own_file_survives_and_stops_the_work(job, capsys, tmp_path, line):
    calls = job("catalogue", examples.catalogue())
    (tmp_path / "junit.xml").write_text("<testsuites/>")
    assert gia(f"{line} --out .") == 2
    assert (calls, (tmp_path / "junit.xml").read_text()) == ([], "<testsuites/>")
    assert "--typo" in line or "junit.xml was not written by gia" in capsys.readouterr().err


@pytest.mark.parametrize("runs", ["a ./out/../out/result.json", "a b --control=out/result.json"])
def test_an_input_survives_even_if_gia_wrote_it(job, capsys, tmp_path, runs):
    job("verify", examples.verification())
    gia("verify a b --out out")
    assert gia(f"verify {runs} --out out --typo") == gia(f"verify {runs} --out out") == 2
    assert "is an input" in capsys.readouterr().err
    assert (tmp_path / "out" / "result.json").exists()


def test_debug_shows_the_traceback(job, capsys):
    job("verify", ZeroDivisionError())
    assert gia("verify a b --debug") == 2
    assert "Traceback" in capsys.readouterr().err


def test_an_unwritable_folder_is_found_before_the_work(job, capsys):
    calls = job("verify", examples.verification())
    assert cli.run(["verify", "a", "b", "--out", f"{sys.executable}/out"]) == 2
    assert calls == []
    assert "Cannot write to the folder" in capsys.readouterr().err


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_help_lists_every_setting_and_examples_that_parse(command, capsys):
    assert cli.run([command.name, "--help"]) == 0
    text = capsys.readouterr().out
    for setting in list_fields(command.groups):
        is_idle = command.name in ("summary", "profile") and setting.name.startswith(SIDES)
        assert ("--" + setting.name.replace("_", "-") in text) != is_idle
    for example in command.examples:
        assert example in text
        assert arguments.parse(shlex.split(example)[1:])[0] is command


def test_help_puts_everyday_options_first_and_the_classifier_s_last(capsys):
    gia("verify --help")
    text = capsys.readouterr().out
    marks = ["--alpha", "--min-spins", "--workers", "tuning the classifier", "--series", "--trees"]
    assert sorted(marks, key=text.index) == marks


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("a --candidate-command 'x {seed} {spins}'", ("a", None)),
        ("b --baseline-command 'x {seed} {spins}'", (None, "b")),
        ("a --alpha 0.1 b", ("a", "b")),
    ],
)
def test_a_command_takes_the_place_of_its_run(job, line, runs):
    calls = job("verify", examples.verification("unchanged"))
    assert (gia(f"verify {line}"), calls[0][0]) == (0, runs)


def test_no_command_is_an_error(capsys):
    assert gia("") == 2
    assert "verify" in capsys.readouterr().err
