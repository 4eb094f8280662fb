"""The logged columns in a profile: exact counts, however the run came, and the same verdict."""

import numpy as np
import pytest

import gia_dist
from gia_dist import cli
from gia_dist.engine import InlineEngine
from gia_dist.jobs.profiling import open_profiles
from gia_dist.profiles.columns import STEPS, TICKS, WIN_CAP, WINS
from gia_dist.settings import Settings
from tests.blocks import figures
from tests.logged_games import busy_slot, compare, crash, slot

QUICK = {"trees": 10, "sample_spins": 10_000}


def count_columns(run, **settings):
    engine = InlineEngine()
    [profile] = open_profiles(engine, [run], Settings.parse(settings))
    return engine.gather([profile.future])[0].spins.columns


def test_the_counts_are_those_of_pandas():
    run = slot(9000, 1)
    table = count_columns(run, block_spins=700).counts["stop2", 0].table
    expected = run.win.clip(upper=WIN_CAP).groupby(run.stop2).agg(["size", "sum"])
    assert table.axes["value"].tolist() == expected.index.tolist()
    assert table.values[..., STEPS].sum(axis=0).tolist() == expected["size"].tolist()
    assert (table.values[..., WINS].sum(axis=0) / TICKS).tolist() == expected["sum"].tolist()


def test_blocks_do_not_change_a_column_of_many_values(monkeypatch):
    monkeypatch.setattr("gia_dist.runs.partition.reducing.SMALLEST_BLOCK", 500)
    run = crash(30_000, 1)
    whole, split = (
        count_columns(run, block_spins=size).counts["crashPoint", 0] for size in (10**6, 900)
    )
    assert split.level == whole.level > 0
    np.testing.assert_array_equal(split.table.on(**whole.table.axes).values, whole.table.values)
    np.testing.assert_allclose(split.sums, whole.sums)


def test_counts_see_the_spins_that_the_sample_lacks(monkeypatch):
    monkeypatch.setattr("gia_dist.profiles.columns.SAMPLE_STEPS", 500)
    result = compare(slot(20_000, 1), slot(20_000, 2, "short reel"))
    assert result.message.startswith("stop5 is never 23;")


@pytest.mark.parametrize("seed", [1, 2], ids=["one seed", "two seeds"])
def test_a_stored_profile_gives_what_its_run_does(seed, tmp_path, client):
    runs = busy_slot(20_000, 1), busy_slot(20_000, seed, "strip")
    gia_dist.profile(runs[0], tmp_path / "a.gia", client=client)
    expected, found = compare(*runs), compare(tmp_path / "a.gia", runs[1])
    assert expected.findings[0].columns[0] == "stop3"
    assert (found.message, found.columns) == (expected.message, expected.columns)
    assert figures(found) == pytest.approx(figures(expected), rel=1e-9, abs=1e-12)


def test_a_simulators_shards_merge(client):
    def simulator(*faults):
        def play(seed, spins):
            return busy_slot(spins, seed, *faults).assign(shard_label=f"s{seed}")

        return gia_dist.Simulator(play)

    runs = simulator(), simulator("short reel")
    result = gia_dist.verify(*runs, client=client, min_spins=40_000, max_spins=80_000, **QUICK)
    assert len(result.baseline.reading.shards) > 1
    assert result.findings[0].columns[0] == "stop5"
    assert sum(own.rtp for own in result.baseline.parts) == pytest.approx(result.baseline.rtp)


def test_the_options_are_flags_and_manifest_keys(tmp_path, monkeypatch, client):
    monkeypatch.chdir(tmp_path)
    for name, run in {"a": slot(9000, 1), "b": slot(9000, 2, "short reel")}.items():
        run.rename(columns={"stop5": "walze"}).to_csv(f"{name}.csv", index=False)
    words = "verify a.csv b.csv --trees 10 --outcome walze --outcome stop* --ignore symbol"
    assert cli.run(words.split()) == 1
    games = {"named": 'outcome = ["walze"]', "ignored": 'ignore = "wal*"', "plain": ""}
    games["meant"] = 'expect-change = ["walze"]'
    (tmp_path / "games.toml").write_text(
        "".join(
            f'[games.{name}]\nbaseline = "a.csv"\ncandidate = "b.csv"\n{line}\n'
            for name, line in games.items()
        )
    )
    found = gia_dist.catalogue(tmp_path / "games.toml", client=client, trees=10).games
    assert {name: own.reason or own.verdict for name, own in found.items()} == {
        "named": "changed",
        "ignored": "margin_not_met",
        "plain": "unknown_column",
        "meant": "unchanged",
    }
