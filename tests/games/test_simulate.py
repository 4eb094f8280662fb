"""Simulated files."""

import json
import subprocess
import sys

import fsspec
import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from gia_dist import GiaError, simulate
from gia_dist.games import files, play
from gia_dist.games.names import LAYOUTS
from tests.processes import Cluster
from tests.runs.logs import read as read_run

SUFFIXES = (".csv", ".parquet")
MIXED = {"stakes": "0.1,0.25,3", "staking": "chase", "loss_limit": 60, "modes": True}


def read(path):
    return pd.read_csv(path) if str(path).endswith(".csv") else pd.read_parquet(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_rounds_layout_holds_what_was_played(suffix, tmp_path, client):
    path = tmp_path / "new folder" / f"run [1]{suffix}"
    made = simulate("blackjack", path, spins="3e4", seed=4, fault="thesis", client=client, **MIXED)
    rows, run = read(path), play("blackjack", 30_000, 4, "no-aces", **MIXED)
    assert list(rows) == ["session", "spin", "stake", "win", "mode"]
    assert np.array_equal(rows.session, np.repeat(run.ids.cast("int64"), run.lengths))
    assert np.array_equal(rows.spin, run.rounds)
    assert np.array_equal(rows.stake, run.stake)
    assert rows["mode"].tolist() == run.by.to_pylist()
    np.testing.assert_allclose(rows.win, (run.net + 1) * run.stake, atol=1e-9)
    assert (made.spins, made.rows, made.sessions) == (30_000, 30_000, len(run))
    assert made.rtp == pytest.approx(rows.win.sum() / rows.stake.sum())
    assert "blackjack with no-aces=1, 30,000 spins" in str(made)
    assert json.loads(json.dumps(made.to_dict()))["fault"] == "no-aces"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_thesis_layout_holds_what_was_played(suffix, tmp_path, client):
    simulate("slot", tmp_path / f"run{suffix}", spins=30_000, layout="thesis", client=client)
    rows, run = read(tmp_path / f"run{suffix}"), play("slot", 30_000, layout="thesis")
    assert list(rows) == ["Gip_id", "Time", "Win_ratio"]
    assert np.array_equal(rows.Time, rows.groupby("Gip_id").cumcount() + 1)
    assert np.array_equal(rows.groupby("Gip_id").Win_ratio.diff().fillna(rows.Win_ratio), run.net)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reading_the_file_gives_the_block_that_was_played(layout, tmp_path, engine):
    options = {"spins": 50_000, "layout": layout, "staking": "session", "session_spins": "1-99"}
    simulate("slot", tmp_path / "run.parquet", client=engine.client, **options)
    found, played = read_run(tmp_path / "run.parquet", engine)[1], play("slot", **options)
    assert np.array_equal(found.keys, played.keys)
    assert np.array_equal(found.offsets, played.offsets)
    np.testing.assert_allclose(found.net, played.net, atol=1e-9)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_too_few_spins_for_a_point_give_the_columns_alone(suffix, tmp_path, client):
    simulate("dice", tmp_path / f"run{suffix}", spins=5, layout="thesis", client=client)
    assert read(tmp_path / f"run{suffix}").shape == (0, 3)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_workers_and_block_size_change_no_data(layout, suffix, tmp_path, client):
    whole, split = tmp_path / f"whole{suffix}", tmp_path / f"split{suffix}"
    options = {"spins": 20_001, "fault": "hot-cold", "layout": layout, **MIXED}
    simulate("slot", whole, workers=1, **options)
    simulate("slot", split, block_spins=3000, client=client, **options)
    assert read(whole).equals(read(split))
    assert suffix == ".parquet" or whole.read_bytes() == split.read_bytes()


def test_row_groups_hold_about_a_million_rows(tmp_path, client):
    simulate("roulette", tmp_path / "run.parquet", spins=2_300_000, client=client)
    about = parquet.read_metadata(tmp_path / "run.parquet")
    *full, _ = (about.row_group(group).num_rows for group in range(about.num_row_groups))
    assert about.num_rows == 2_300_000
    assert len(full) == 2
    assert all(900_000 < rows < 1_100_000 for rows in full)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_url_gets_the_same_file(suffix, tmp_path, client):
    url = f"memory://{tmp_path.name}/run{suffix}"
    for output in (url, tmp_path / f"run{suffix}"):
        simulate("dice", output, spins=2000, client=client)
    store = fsspec.filesystem("memory")
    assert store.cat(url) == (tmp_path / f"run{suffix}").read_bytes()
    assert len(store.ls(tmp_path.name)) == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(suffix, tmp_path):
    path = tmp_path / f"run{suffix}"
    path.write_text("old")

    def pieces():
        recipe = files.Recipe.parse("dice", 0, "rounds", None, {})
        yield files.piece(recipe, files.format_of(str(path)), range(1, 10), 1000)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files.write(str(path), pieces())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("run.txt", "must end in"),
        ("folder.csv", "is a folder"),
        ("file/run.csv", "Cannot write"),
        ("nowhere://run.csv", "Cannot write"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused(
    output, message, tmp_path, client, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(GiaError, match=message):
        simulate("dice", output, spins=100, client=client)


def test_worker_processes_give_the_same_file(tmp_path, client):
    options = {"spins": 40_000, "block_spins": 5000, "fault": "pity-timer", **MIXED}
    simulate("dice", tmp_path / "here.csv", client=client, **options)
    with Cluster(tmp_path, workers=2) as cluster:
        for suffix in SUFFIXES:
            simulate("dice", tmp_path / f"there{suffix}", scheduler=cluster.address, **options)
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert read(tmp_path / "there.parquet").win.equals(read(tmp_path / "here.csv").win)


def test_standard_output_holds_the_run_and_nothing_else(tmp_path, client):
    words = "simulate volatile-slot -o - --spins 3000 --seed 7 --log-outcomes --fault low-cap"
    output = subprocess.check_output([sys.executable, "-m", "gia_dist", *words.split()])
    options = {"spins": 3000, "seed": 7, "log_outcomes": True, "fault": "low-cap"}
    for suffix in SUFFIXES:
        made = simulate("volatile-slot", tmp_path / f"run{suffix}", client=client, **options)
    assert output == (tmp_path / "run.csv").read_bytes()
    assert "volatile-slot with low-cap, 3,000 spins" in str(made)
    text, rows = read(tmp_path / "run.csv"), read(tmp_path / "run.parquet")
    assert text.to_numpy().tolist() == rows.to_numpy().tolist()
