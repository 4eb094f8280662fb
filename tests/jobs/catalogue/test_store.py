import json
import os
import re
import shutil
from dataclasses import replace

import pytest

import gia_dist
from gia_dist.jobs.catalogue import store as storing
from gia_dist.jobs.catalogue.manifest import GameEntry
from gia_dist.jobs.catalogue.store import GameFigures, GamePlan, ResultStore, name_folder, plan_game
from gia_dist.settings import Settings
from tests.processes import ROOT

FIGURES = GameFigures("changed", None, "RTP fell.", 0.002, 0.01, False, 0.96, 0.94, 1.5)
FILES = {"report.html": "<p>é</p>", "result.json": "{}\n"}

# Format 1, as it was first written. Never edit it: add the next format beside it.
FORMAT_1_FOLDER = "games/lucky-sevens-b8a586e6c3896e57"
FORMAT_1 = {
    "format": 1,
    "name": "Lucky Sevens",
    "stamp": {
        "version": "0.1.0",
        "inputs": {
            "baseline": {"source": "/runs/v1/sevens.csv", "fingerprint": "a1"},
            "candidate": {"source": "/runs/v2/sevens.csv", "fingerprint": "b2"},
        },
        "settings": {"seed": 0, "alpha": 0.01},
    },
    "sizes": {"report.html": 9, "result.json": 3},
    "figures": {
        "verdict": "changed",
        "verdict_without_findings": "unchanged",
        "message": "RTP fell.",
        "p_value": 0.002,
        "alpha": 0.01,
        "exact": False,
        "baseline_rtp": 0.96,
        "candidate_rtp": 0.94,
        "seconds": 1.5,
    },
}
FORMAT_2 = FORMAT_1 | {"format": 2, "figures": FORMAT_1["figures"] | {"reason": None}}
del FORMAT_2["figures"]["verdict_without_findings"]
SEVENS = GamePlan(GameEntry("Lucky Sevens", "a", "b", Settings()), 0, FORMAT_1["stamp"])


@pytest.fixture
def entry(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text("win\n1\n")
    a, b, c = (str(tmp_path / f"{name}.csv") for name in "abc")
    return GameEntry("game", a, b, Settings(control=c))


@pytest.fixture
def store(tmp_path, entry):
    store = ResultStore(tmp_path / "out")
    store.keep(plan_game(entry), FIGURES, FILES)
    return store


def test_format_1_is_still_opened(tmp_path):
    home = tmp_path / FORMAT_1_FOLDER
    home.mkdir(parents=True)
    for name, text in (FILES | {"record.json": json.dumps(FORMAT_1)}).items():
        (home / name).write_text(text, encoding="utf-8")
    outcome = ResultStore(tmp_path).recall(SEVENS)
    assert (outcome.figures, outcome.game.reused) == (FIGURES, True)


def test_a_record_that_0_1_1_wrote_is_opened(tmp_path):
    out = ROOT / "tests" / "stored" / "0.1.1" / "catalogue"
    record = json.loads((out / name_folder("coin") / "record.json").read_text())
    plan = GamePlan(GameEntry("coin", "a", "b", Settings()), 0, record["stamp"])
    game = ResultStore(shutil.copytree(out, tmp_path / "out")).recall(plan).game
    listed = gia_dist.load(out).games["coin"]
    assert game == replace(listed, reused=True, corrected_p_value=None)


def test_format_2_is_what_is_written(tmp_path, entry):
    ResultStore(tmp_path).keep(SEVENS, FIGURES, FILES)
    added = {"spins": None, "attempts_p_value": None, "family": None, "resimulated": False}
    written = json.loads((tmp_path / FORMAT_1_FOLDER / "record.json").read_text())
    assert written == FORMAT_2 | {"figures": FORMAT_2["figures"] | added}
    stamp = plan_game(entry).stamp
    assert stamp.keys() == FORMAT_1["stamp"].keys()
    assert stamp["inputs"]["baseline"].keys() == FORMAT_1["stamp"]["inputs"]["baseline"].keys()


def test_the_cluster_s_settings_do_not_make_a_result_stale(store, entry):
    settings = replace(entry.settings, workers=7, block_spins=10, progress=True)
    assert store.recall(plan_game(replace(entry, settings=settings))).figures == FIGURES


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"margin": 0.01}, {"column": {"win": "x"}}, {"control": None}]
)
def test_any_other_setting_does(store, entry, change):
    assert not store.recall(plan_game(replace(entry, settings=replace(entry.settings, **change))))


@pytest.mark.parametrize("name", "abc")
def test_so_does_a_rewrite_that_keeps_the_size_and_the_time(store, entry, tmp_path, name):
    file = tmp_path / f"{name}.csv"
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("win\n2\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not store.recall(plan_game(entry))


def test_so_do_swapped_runs_and_another_version(store, entry, monkeypatch):
    swapped = replace(entry, baseline=entry.candidate, candidate=entry.baseline)
    assert not store.recall(plan_game(swapped))
    monkeypatch.setattr(storing, "__version__", "99")
    assert not store.recall(plan_game(entry))


def test_an_estimator_object_is_never_taken_for_the_same(store, entry):
    game = plan_game(replace(entry, settings=replace(entry.settings, estimator=object())))
    store.keep(game, FIGURES, FILES)
    assert not store.recall(game)


@pytest.mark.parametrize("name", ["record.json", "result.json", "report.html"])
@pytest.mark.parametrize("damage", [None, b"", b"[1]\n", b"\xff", b'{"format": 3}'])
def test_a_damaged_result_counts_as_missing(store, entry, tmp_path, name, damage):
    file = tmp_path / "out" / name_folder("game") / name
    file.unlink() if damage is None else file.write_bytes(damage)
    assert not store.recall(plan_game(entry))


def test_names_are_text_never_paths():
    names = ["a", "A", "a ", "../a", "/a", "a/", "", ".", "..", "宝石", "a" * 999, "a\0", "\udc80"]
    folders = {name_folder(name) for name in names}
    assert len(folders) == len(names)
    assert all(re.fullmatch("games/[a-z0-9][a-z0-9-]{,60}", folder) for folder in folders)
