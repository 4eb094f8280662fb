"""Profiles that a release stored open in every later one. Never edit the files in tests/stored."""

import pandas as pd
import pytest

import gia_dist
from tests.processes import ROOT

FOLDER = ROOT / "tests" / "stored" / "0.2.0" / "profiles"
PROFILE, RUN = FOLDER / "slot.gia", FOLDER / "slot.csv.gz"


def test_format_1_gives_the_figures_of_its_run(client):
    rows = pd.read_csv(RUN)
    found = gia_dist.summary(PROFILE, by="mode", client=client).run
    assert (found.spins, found.sessions) == (len(rows), rows.session.nunique())
    assert found.rtp == pytest.approx(rows.win.sum() / rows.stake.sum())
    parts = rows[["base_win", "feature_win"]].sum() / rows.stake.sum()
    assert {part.name: part.rtp for part in found.parts} == pytest.approx(dict(parts))
    assert {level.value: level.spins for level in found.levels} == dict(rows["mode"].value_counts())


def test_format_1_is_identical_to_its_run_and_shows_an_edited_stop(client):
    rows = pd.read_csv(RUN)
    same = gia_dist.verify(PROFILE, rows, by="mode", expect_identical=True, client=client)
    assert (same.verdict, same.baseline.digest) == ("unchanged", same.candidate.digest)
    edited = gia_dist.verify(PROFILE, rows.assign(stop2=rows.stop2 // 2), by="mode", client=client)
    assert (edited.verdict, edited.findings[0].columns) == ("changed", ["stop2"])


def test_a_simulated_profile_of_format_1_keeps_its_seeds(client):
    reading = gia_dist.summary(FOLDER / "simulated.gia", client=client).run.reading
    assert [(shard.asked, shard.spins) for shard in reading.shards] == [(1000, 1000)] * 2
    assert len({shard.seed for shard in reading.shards}) == 2


def test_a_table_s_profile_of_format_1_is_exact(client):
    assert gia_dist.summary(FOLDER / "table.gia", client=client).run.rtp == pytest.approx(0.96)
