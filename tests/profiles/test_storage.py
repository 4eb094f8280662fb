import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gia_dist
from gia_dist import cli
from gia_dist.errors import InputError, SettingError
from gia_dist.games import play
from gia_dist.profiles import storage
from tests.blocks import assert_same_statistics, figures, frame_of, profile_of
from tests.studies import table_log


def slot(seed, fault=None, spins=40_000):
    block = play("slot", spins, seed, fault, modes=True, staking="session", session_spins=(1, 300))
    frame = frame_of(block)
    return frame.assign(stake=block.stake, win=frame.win * block.stake, mode=block.by.to_pylist())


def test_a_profile_comes_back_as_it_was():
    found = profile_of(play("slot", 50_000, 1, modes=True, staking="spin"), sample_steps=9000)
    data = storage.encode_profile(found)
    assert storage.decode_run(data, "") == (found.run, 9000)
    assert_same_statistics(storage.decode_statistics(data, ""), found.statistics)


PAIRS = {
    "a fault": lambda: (slot(1), slot(2, "hit-rate=0.2"), {"by": "mode"}),
    "one seed": lambda: (slot(1), slot(1, "after-win=-0.2"), {}),
    "a sample": lambda: (slot(1), slot(2, "stuck-reel=5%"), {"sample_spins": 15_000}),
    "seats": lambda: (table_log(1, 7, 900), table_log(2, 7, 900), {}),
    "a table": lambda: (
        pd.DataFrame({"win": [0, 2], "weight": [52, 48]}),
        table_log(2, 1, 9000),
        {},
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_a_stored_profile_gives_what_its_run_does(kind, tmp_path, client):
    *runs, options = PAIRS[kind]()
    paths = [tmp_path / "a.gia", tmp_path / "b.gia"]
    made = {"by": "mode"} if "mode" in runs[0] else {}
    for run, path in zip(runs, paths, strict=True):
        gia_dist.profile(run, path, client=client, **made | options)
    expected = gia_dist.verify(*runs, client=client, **options)
    for pair in (paths, (paths[0], runs[1])):
        found = gia_dist.verify(*pair, client=client, **options)
        assert (found.verdict, found.message) == (expected.verdict, expected.message)
        assert figures(found) == pytest.approx(figures(expected), rel=1e-9, abs=1e-12)
        assert found.baseline.digest == expected.baseline.digest


@pytest.fixture(scope="module")
def stored(tmp_path_factory, client):
    path = tmp_path_factory.mktemp("stored") / "released.gia"
    gia_dist.profile(slot(1), path, client=client, sample_spins=12_000)
    return path


def test_digests_tell_a_replay_beyond_the_sample(stored, client):
    run = slot(1)
    assert gia_dist.verify(stored, run, client=client, expect_identical=True).verdict == "unchanged"
    rows = run.groupby("session").head(1).index[-9:]
    run.loc[rows, "win"] += run.stake[rows]
    result = gia_dist.verify(stored, run, client=client)
    assert (result.reason, result.replay.differing_units) == ("spins_differ", 9)
    assert result.replay.differing < 9


def test_the_other_jobs_take_a_profile(stored, client, tmp_path):
    assert figures(gia_dist.summary(stored, client=client)) == pytest.approx(
        figures(gia_dist.summary(slot(1), client=client))
    )
    assert gia_dist.outliers(stored, slot(2, "stuck-reel=1%"), client=client).extremes.sessions
    for folder in ("v1", "v2"):
        (tmp_path / folder).mkdir()
        shutil.copy(stored, tmp_path / folder / "slot.gia")
    result = gia_dist.catalogue(
        tmp_path / "v1", tmp_path / "v2", client=client, expect_identical=True
    )
    assert result.games["slot"].verdict == "unchanged"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"by": "mode"}, "was made without --by"),
        ({"sample_spins": 20_000}, "holds a sample of 12,000 spins"),
        ({"baseline_column": "session=none"}, "not with this --column"),
        ({"unit": 0.01}, "write --candidate-unit"),
    ],
)
def test_a_setting_that_a_profile_cannot_honour_is_refused(options, words, stored, client):
    with pytest.raises(SettingError, match=words):
        gia_dist.verify(stored, slot(2), client=client, **options)


def test_a_damaged_profile_is_refused(stored):
    data, random = stored.read_bytes(), np.random.default_rng(0)
    whole = storage.decode_statistics(data, "x.gia")
    for place in random.integers(len(data), size=60):
        with pytest.raises(InputError, match="is damaged"):
            storage.decode_run(data[:place], "x.gia")
        flipped = data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]
        try:
            # A few of the archive's own bytes say nothing.
            assert_same_statistics(storage.decode_statistics(flipped, "x.gia"), whole)
        except InputError as error:
            assert "is damaged" in str(error)


def test_a_later_format_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", 2)
        data = storage.encode_profile(replace(profile_of(play("dice", 100)), statistics=None))
    with pytest.raises(InputError, match="Upgrade gia-dist"):
        storage.decode_run(data, "x.gia")


def test_the_file_holds_only_json_and_parquet(stored):
    assert {Path(name).suffix for name in zipfile.ZipFile(stored).namelist()} == {
        ".json",
        ".parquet",
    }


def test_a_failure_leaves_the_earlier_file_and_no_other_is_replaced(stored, tmp_path):
    (tmp_path / "bad.csv").write_text("bet,win\n1,oops\n")
    (tmp_path / "notes.gia").write_text("mine")
    before = stored.read_bytes()
    for output in (stored, tmp_path / "notes.gia", tmp_path / "x.csv"):
        assert cli.run(["profile", str(tmp_path / "bad.csv"), "-o", str(output)]) == 2
    assert (stored.read_bytes(), (tmp_path / "notes.gia").read_text()) == (before, "mine")


def test_a_profile_may_be_kept_at_a_url(client):
    result = gia_dist.profile(slot(1, spins=2000), "memory://store/a.gia", client=client)
    assert gia_dist.summary("memory://store/a.gia", client=client).run.rtp == result.run.rtp
