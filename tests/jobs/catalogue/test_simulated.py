"""Games whose runs are simulators."""

import json
from functools import partial

import pytest

import gia_dist
from gia_dist.simulators.schedule import derive_seed, plan_shards
from tests.blocks import figures
from tests.simulators.coin import command, list_starts

DEFAULTS = {"sample_spins": 20_000, "trees": 10, "min_spins": 100_000, "margin": "3%"}


@pytest.fixture
def run(tmp_path, client):
    def run(games, out="out", **defaults):
        tables = {"defaults": DEFAULTS | {"baseline_command": command()} | defaults}
        tables |= {f"games.{name}": table for name, table in games.items()}
        (tmp_path / "games.toml").write_text(
            "".join(
                f"[{name}]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in table.items())
                for name, table in tables.items()
            )
        )
        return gia_dist.catalogue(tmp_path / "games.toml", out=tmp_path / out, client=client)

    return run


def game(**options):
    return {"candidate_command": command(**options)}


def test_each_game_stops_by_itself(run):
    games = {"same": game(), "bugged": game(chance=0.47), "broken": game(fault="crash")}
    found = run(games, min_spins=200_000).games
    assert [(own.verdict, own.spins) for own in found.values()] == [
        ("unchanged", 200_000),
        ("changed", 100_000),
        ("error", None),
    ]
    assert "exit code was 7" in found["broken"].message


def test_a_result_is_reused_only_while_the_simulator_is_known_to_be_the_same(run, tmp_path):
    def is_reused(games=None, **identity):
        return run(games or {"coin": game()}, **identity).games["coin"].reused

    (tmp_path / "reels.txt").write_text("a")
    assert [is_reused(), is_reused()] == [False, False]
    assert [is_reused(simulator_version=version) for version in "112"] == [False, True, False]
    assert [is_reused(simulator_files=["*.txt"]) for _ in range(2)] == [False, True]
    (tmp_path / "reels.txt").write_text("b")
    assert not is_reused(simulator_files=["*.txt"])
    assert not is_reused({"coin": game(times=1)}, simulator_files=["*.txt"])


def test_an_interrupted_game_resumes_from_its_stored_profiles(run, tmp_path, monkeypatch):
    log = tmp_path / "log"
    sizes = {"min_spins": 200_000, "max_spins": 200_000}
    resume = partial(run, {"coin": game(stream="b")}, simulator_version="1", **sizes)
    monkeypatch.setenv("COIN_OPTIONS", "fault=crash beyond=50000")
    assert resume().verdict == "error"
    monkeypatch.setenv("COIN_OPTIONS", f"log={log}")
    resumed = resume().games["coin"]
    assert resumed.verdict == "unchanged"
    assert [start[1] for start in list_starts(log)] == [100_000, 100_000]
    assert list(tmp_path.rglob("*.gia")) == []
    whole = resume(out="again").games["coin"]
    results = [
        gia_dist.load(tmp_path / out / own.result)
        for out, own in (("out", resumed), ("again", whole))
    ]
    assert figures(results[0]) == figures(results[1])


def test_a_suspect_is_settled_on_fresh_seeds(run, tmp_path):
    seeds = {shard.seed for shard in plan_shards(derive_seed(3), 100_000, 100_000, 10**6)}
    cold = partial(game, stream="b", cold=",".join(map(str, seeds)))
    games = {"unlucky": cold(), "bugged": cold(chance=0.46)}
    result = run(games, seed=3, margin="4%", sample_spins=5000)
    found = [(own.verdict, own.resimulated) for own in result.games.values()]
    assert (found, result.suspects) == ([("unchanged", True), ("changed", True)], [])
    for own in result.games.values():
        second = gia_dist.load(tmp_path / "out" / own.result)
        assert seeds.isdisjoint(shard.seed for shard in second.candidate.reading.shards)
        assert "was a suspect" in second.notes[0]
