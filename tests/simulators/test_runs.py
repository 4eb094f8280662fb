"""Simulators as the runs of verify, summary and profile."""

import io
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import gia_dist
from gia_dist import Simulator, report
from gia_dist.errors import SettingError
from tests.blocks import figures
from tests.simulators import coin
from tests.simulators.coin import command, list_starts

# A small sample keeps the classifier quick.
QUICK = {"sample_spins": 20_000, "trees": 10}


@pytest.fixture
def verify(client):
    return partial(gia_dist.verify, client=client, **QUICK)


@pytest.fixture(scope="module")
def released(tmp_path_factory, client):
    path = tmp_path_factory.mktemp("stored") / "released.gia"
    gia_dist.profile(Simulator(command()), path, spins=400_000, seed=5, client=client)
    return path


def list_seeds(run):
    return [(shard.seed, shard.asked) for shard in run.reading.shards]


def test_the_result_is_the_same_for_any_number_of_workers():
    runs = Simulator(command()), Simulator(command(stream="b"))
    one, three = (gia_dist.verify(*runs, workers=n, min_spins=200_000, **QUICK) for n in (1, 3))
    assert (one.verdict, one.candidate.spins) == ("unchanged", 200_000)
    assert figures(one) == figures(three)
    assert list_seeds(one.baseline) == list_seeds(one.candidate) == list_seeds(three.candidate)


def test_a_command_a_file_and_a_function_give_the_figures_of_their_spins(client):
    def play(seed, spins):
        return pd.read_csv(io.StringIO(coin.play(seed, int(1.1 * spins))))

    ways = command(times=1.1), command(times=1.1, output="{output}"), play
    runs = [gia_dist.summary(Simulator(way), min_spins=1, client=client).run for way in ways]
    frames = [play(*shard) for shard in list_seeds(runs[0])]
    for run in runs:
        # Each shard numbers its sessions from 0.
        assert (run.spins, run.sessions) == (110_000, 1100)
        assert run.rtp == pytest.approx(pd.concat(frames).win.mean())


def test_a_stored_baseline_gives_its_seeds_and_clears_a_refactoring(verify, released, tmp_path):
    words = command(log=tmp_path / "log")
    result = verify(released, candidate_command=words, expect_identical=True)
    assert (result.verdict, result.replay.identical) == ("unchanged", True)
    starts = [start[:2] for start in list_starts(tmp_path / "log")]
    assert sorted(starts) == sorted(list_seeds(result.baseline))


@pytest.mark.parametrize("options", [{}, {"expect_identical": True}])
def test_a_small_change_is_found_by_its_pairs_at_the_first_look(verify, released, options):
    result = verify(released, Simulator(command(chance=0.479)), **options)
    assert (result.verdict, result.findings[0].check) == ("changed", "replay")
    assert [look.spins for look in result.looks] == [100_000]
    # It was gia that stopped, so no spin is missing.
    assert (result.replay.missing, "short" in report.json_text(result)) == (0, False)


@pytest.mark.parametrize("spins", [100_000, 500_000])
def test_a_replay_may_be_shorter_or_longer_than_the_stored_run(verify, released, spins):
    result = verify(released, Simulator(command()), min_spins=spins)
    assert result.verdict == "unchanged"
    assert spins <= result.candidate.spins < 2 * spins
    assert result.candidate.spins == result.looks[-1].spins


def test_the_looks_share_alpha_and_the_margin_s_confidence(verify, tmp_path):
    runs = Simulator(command()), Simulator(command(stream="b"))
    result = verify(*runs, min_spins=100_000, margin="1%")
    looks = result.looks
    assert [look.verdict for look in looks] == ["inconclusive"] * (len(looks) - 1) + ["unchanged"]
    assert len(looks) > 2
    assert sum(look.alpha_share for look in looks) <= 1
    assert sum(1 - look.confidence for look in looks if look.tests_margin) <= 0.05
    assert max(map(abs, looks[-1].interval)) <= 0.01
    report.write(result, tmp_path)
    assert gia_dist.load(tmp_path) == result


@pytest.mark.parametrize("options", [{"margin": "0.1%", "min_spins": 1}, {"margin": "10%"}])
def test_max_spins_ends_a_job_that_lacks_the_margin_or_the_minimum(verify, options):
    runs = Simulator(command()), Simulator(command(stream="b"))
    result = verify(*runs, max_spins=120_000, **options)
    assert (result.verdict, result.reason) == ("inconclusive", "max_spins")
    assert result.candidate.spins == 120_000


def test_a_baseline_that_is_too_small_stops_the_simulator(verify):
    baseline = pd.read_csv(io.StringIO(coin.play(1, 10_000)))
    result = verify(baseline, Simulator(command()), margin="1%")
    assert (result.verdict, result.reason) == ("inconclusive", "baseline_too_small")
    assert result.candidate.spins == 100_000


@pytest.mark.parametrize(("rtp", "verdict"), [("96.0%", "unchanged"), ("92.0%", "changed")])
def test_a_declared_rtp_is_settled_by_looks(client, rtp, verdict, capsys):
    result = gia_dist.summary(
        command=command(), rtp=rtp, min_spins=200_000, client=client, progress=True
    )
    assert (result.verdict, len(result.looks)) == (verdict, 1 + (verdict == "unchanged"))
    if verdict == "unchanged":
        line = r"100,000 spins; difference \S+ to \S+ points; about \S+ s left"
        assert re.search(line, capsys.readouterr().err)


def test_a_file_cannot_be_replayed(verify):
    baseline = pd.read_csv(io.StringIO(coin.play(1, 1000)))
    with pytest.raises(SettingError, match="same seeds"):
        verify(baseline, Simulator(command()), expect_identical=True)


def test_outcome_columns_are_compared_in_a_replay(verify, client, tmp_path):
    stored = tmp_path / "wheel.gia"
    gia_dist.profile(Simulator(command(stop=0)), stored, spins=200_000, client=client)
    same = verify(stored, Simulator(command(stop=0)), min_spins=100_000)
    assert (same.verdict, [use.kind for use in same.columns]) == ("unchanged", ["outcome"])
    # The wins are the very same.
    for options in ({}, {"expect_identical": True}):
        other = verify(stored, Simulator(command(stop=7)), min_spins=100_000, **options)
        assert (other.verdict, len(other.looks)) == ("changed", 1)
        assert "stop1" in other.message
    meant = verify(stored, Simulator(command(stop=7)), min_spins=200_000, expect_change="stop1")
    assert meant.verdict == "unchanged"


def test_a_fault_of_a_few_sessions_is_followed_past_the_minimum(verify):
    def play(seed, spins, stuck=0):
        session = np.arange(spins) // 250
        chance = np.where(session % 200 < stuck, 0.8, 0.48)
        won = np.random.default_rng(seed).random(spins) < chance
        return pd.DataFrame({"session": session, "stake": 1, "win": 2 * won})

    runs = Simulator(play), Simulator(partial(play, stuck=1))
    result = verify(*runs, min_spins=100_000, margin="10%", sample_spins=10**6)
    assert (result.looks[0].verdict, result.looks[0].is_main) == ("inconclusive", True)
    assert result.verdict == "changed"
