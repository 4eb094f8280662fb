"""Runs the commands and the Python examples of the README and of every page in docs/.

A page runs from top to bottom in a folder of its own, which starts with the files of `RUNS`.
In `sh` blocks, each line that starts with `gia` must not fail; `# exits N` asserts its code.
A comment on the line before a block says more:

    <!-- file: NAME -->       write the block to that file
    <!-- not run: REASON -->  only check that it parses
"""

import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

import gia_dist
from gia_dist import cli
from gia_dist.cli import arguments
from gia_dist.games.names import DEFAULT_SPINS
from gia_dist.jobs.catalogue import catalogue
from gia_dist.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SPINS = 40_000
RUNS = {
    "baseline.parquet": {"seed": 1},
    "baseline.csv": {"seed": 1},
    "candidate.parquet": {"seed": 2, "fault": "thesis"},
    "candidate.csv": {"seed": 2, "fault": "thesis"},
    "control.parquet": {"seed": 3},
}
FENCE = re.compile(r"^(?:<!-- (file|not run): (.*?) -->\n+)?```(\w*)\n(.*?)^```", re.M | re.S)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass
class Example:
    directive: str
    argument: str
    language: str
    text: str


@pytest.fixture(scope="module")
def runs(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("runs")
    for name, options in RUNS.items():
        gia_dist.simulate("slot", folder / name, spins=SPINS, client=client, **options)
    return folder


def commands(text):
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("gia "):
            words = shlex.split(line, comments=True)[1:]
            end = next((i for i, word in enumerate(words) if word in ("|", "||", ">")), None)
            expected = re.search(r"# exits (\d)", line)
            yield words[:end], {int(expected[1])} if expected else {0, 1, 3}


def check_options(words):
    with suppress(arguments.Answered):
        command, options = arguments.parse(words)
        Settings.parse(arguments.given_settings(options, command.groups), command.groups)


def cheap(words):
    if words[0] != "simulate" or "--help" in words:
        return words
    spins = float(arguments.parse(words)[1].spins or DEFAULT_SPINS)
    return [*words, "--spins", str(min(spins, SPINS))]


def catalogue_on_threads(*manifest, **options):
    """Starting worker processes would take most of these tests' time."""
    return catalogue(*manifest, **{**options, "processes": False})


@each_page
def test_examples_run(page, runs, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(vars(gia_dist), "catalogue", catalogue_on_threads)
    shutil.copytree(runs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in (Example(*parts) for parts in FENCE.findall(page.read_text())):
        runnable = example.directive != "not run"
        if example.directive == "file":
            (tmp_path / example.argument).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / example.argument).write_text(example.text)
        elif example.language == "python":
            code = compile(example.text, page.name, "exec")
            if runnable:
                exec(code, namespace)
        elif example.language in ("sh", "bash"):
            for words, codes in commands(example.text):
                if runnable:
                    assert cli.run(cheap(words)) in codes, (words, capsys.readouterr().err)
                else:
                    check_options(words)


@each_page
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", FENCE.sub("", text))
    paths = re.findall(r"(?<![\w/.-])(?:scripts|cluster)/[\w/.-]*\w", text)
    targets = [*(page.parent / link for link in links), *(ROOT / path for path in paths)]
    assert [target for target in targets if not target.exists()] == []
