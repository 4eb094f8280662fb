import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gia_dist
from gia_dist.errors import SettingError
from gia_dist.games import play
from tests.blocks import figures, frame_of
from tests.processes import Cluster


@pytest.fixture(scope="module")
def baseline():
    return frame_of(play("slot", 60_000, 1))


def test_the_result_has_the_documented_shape(baseline, client):
    result = gia_dist.verify(
        baseline, frame_of(play("slot", 60_000, 2, "hit-rate=0.2")), client=client
    )
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["format"], stored["verdict"], stored["replay"]) == (1, "changed", None)
    assert stored["baseline"]["rtp"] == pytest.approx(baseline.win.mean())
    assert stored["baseline"]["sessions"] == baseline.session.nunique()
    assert sum(b["rtp"] for b in stored["baseline"]["buckets"]) == pytest.approx(
        baseline.win.mean()
    )
    assert stored["p_value"] == min(c["p_value"] for c in stored["checks"] if c["gates"])
    assert {"auc", "score_jsd", "score_w1", "ratio_jsd", "ratio_w1"} < set(stored["classifier"])


def test_rows_blocks_and_worker_processes_do_not_change_a_figure(baseline, client, tmp_path):
    candidate = frame_of(play("slot", 60_000, 1, "after-win=-0.2"))
    expected = gia_dist.verify(baseline, candidate, client=client)
    baseline.sample(frac=1, random_state=0).to_csv(tmp_path / "baseline.csv", index=False)
    candidate.to_parquet(tmp_path / "candidate.parquet", row_group_size=7000)
    paths = tmp_path / "baseline.csv", tmp_path / "candidate.parquet"
    with Cluster(tmp_path, workers=2) as cluster:
        result = gia_dist.verify(*paths, scheduler=cluster.address, block_spins=7000)
    assert result.verdict == expected.verdict == "changed"
    assert figures(result) == pytest.approx(figures(expected), rel=1e-6, abs=1e-9)


def test_one_differing_spin_is_named_and_is_never_unchanged(baseline, client):
    candidate = baseline.copy()
    candidate.loc[31_000, "win"] += 1
    result = gia_dist.verify(baseline, candidate, client=client, margin="45%")
    row, (first,) = baseline.loc[31_000], result.replay.first
    assert (result.verdict, result.replay.differing, result.replay.higher) == ("inconclusive", 1, 1)
    assert (first.session, first.round, first.baseline) == (row.session, row.spin, row.win)


def test_matched_pairs_show_what_unpaired_tests_cannot(baseline, client):
    candidate = baseline.copy()
    candidate.loc[baseline.index[baseline.win == 5][::20], "win"] = 0
    for renamed in (candidate, candidate.assign(session="player " + candidate.session)):
        result = gia_dist.verify(baseline, renamed, client=client)
        assert result.verdict == "changed"
        assert {finding.check for finding in result.findings} == {"replay"}


def test_real_same_seed_pairs(shared_data, client):
    def verify(baseline, candidate):
        return gia_dist.verify(shared_data / baseline, shared_data / candidate, client=client)

    ways = verify("stake/ways_before.csv", "stake/ways_after.csv")
    twins, first = ways.replay, ways.replay.first[0]
    assert (ways.verdict, twins.compared, twins.higher, twins.lower) == ("changed", 5000, 0, 350)
    assert (first.round, first.baseline, first.candidate) == (22, 18, 14)
    assert any("far from 100%" in note for note in ways.notes)
    for pair, reason in (
        (("ways_after.csv", "ways_refactored.csv"), None),
        (("books_base.jsonl.zst", "lookUpTable_base_0.csv"), "no_odds"),
    ):
        same = verify(*(f"stake/{name}" for name in pair))
        assert (same.reason, same.findings, same.replay.identical) == (reason, [], True)
    cards = verify("gymnasium/blackjack_pays_even.csv", "gymnasium/blackjack_pays_3_to_2.csv")
    assert (cards.verdict, cards.replay.higher, cards.replay.lower) == ("changed", 448, 0)
    assert (cards.baseline.rtp, cards.candidate.rtp) == pytest.approx((0.9204, 0.9428))


def table(path, weights):
    rows = zip(weights, (0, 200, 1000), strict=True)
    path.write_text("".join(f"{n},{weight},{pay}\n" for n, (weight, pay) in enumerate(rows)))
    return path


def test_tables_are_compared_exactly(client, tmp_path):
    first = table(tmp_path / "a.csv", (6 * 10**9, 38 * 10**8, 2 * 10**8))
    scaled = table(tmp_path / "b.csv", (600, 380, 20))
    nudged = table(tmp_path / "c.csv", (6 * 10**9 + 1, 38 * 10**8, 2 * 10**8 - 1))
    assert gia_dist.verify(first, scaled, client=client).verdict == "unchanged"
    result = gia_dist.verify(first, nudged, client=client)
    assert (result.verdict, result.p_value, result.exact) == ("changed", 0, True)
    assert gia_dist.verify(first, nudged, client=client, expect_rtp="96%").verdict == "unchanged"


def test_real_weighted_tables(shared_data, client):
    result = gia_dist.verify(
        *(shared_data / f"shapes/weighted_{n}.csv" for n in "ab"), client=client
    )
    assert (result.verdict, result.exact) == ("changed", True)
    assert (result.baseline.rtp, result.candidate.rtp) == pytest.approx((0.7911, 0.7413), abs=5e-5)


def test_a_run_is_compared_with_a_table(client, tmp_path):
    exact = table(tmp_path / "table.csv", (600, 380, 20))

    def run(chances):
        wins = np.random.default_rng(0).choice([0, 2, 10], 500_000, p=chances)
        return pd.DataFrame({"stake": 1.0, "win": wins})

    fair, mean = run([0.6, 0.38, 0.02]), run([0.602, 0.38, 0.018])
    assert gia_dist.verify(exact, fair, client=client).verdict == "unchanged"
    assert "10x fell" in gia_dist.verify(exact, mean, client=client).message
    assert "10x rose" in gia_dist.verify(mean, exact, client=client).message
    fair.loc[7, "win"] = 3
    assert "3x appeared" in gia_dist.verify(exact, fair, client=client).message


def test_a_summary_gives_the_plain_figures(baseline, client):
    result = gia_dist.summary(baseline, client=client)
    run = result.run
    assert result.verdict is None
    assert (run.rtp, run.hit_rate) == pytest.approx(
        (baseline.win.mean(), (baseline.win > 0).mean())
    )
    assert (run.largest_win, run.deviation) == pytest.approx(
        (baseline.win.max(), baseline.win.std(ddof=0))
    )
    assert run.volatility_index == pytest.approx(stats.norm.ppf(0.975) * run.deviation)
    assert np.diff(run.rtp_interval)[0] == pytest.approx(
        2 * 1.96 * stats.sem(baseline.win), rel=0.3
    )


@pytest.mark.parametrize(
    ("spins", "rtp", "verdict"),
    [(400_000, "96%", "unchanged"), (400_000, "94%", "changed"), (2000, "94%", "inconclusive")],
)
def test_a_summary_tests_a_declared_rtp(client, spins, rtp, verdict):
    run = pd.DataFrame({"stake": 1.0, "win": 2.0 * (np.random.default_rng(1).random(spins) < 0.48)})
    assert gia_dist.summary(run, rtp=rtp, client=client).verdict == verdict


def test_a_declared_jackpot_that_never_fell_does_not_contradict_the_rtp(client):
    run = pd.DataFrame(
        {"stake": 1.0, "win": 2.0 * (np.random.default_rng(1).random(400_000) < 0.47)}
    )
    result = gia_dist.summary(run, rtp="96%", max_win=100_000, client=client)
    assert result.verdict == "inconclusive"


def test_a_margin_in_points_needs_the_stake(client):
    run = pd.DataFrame({"Gip_id": [1, 1, 2], "Time": [1, 2, 1], "Win_ratio": [-10, 20, 0]})
    with pytest.raises(SettingError, match="--stake"):
        gia_dist.verify(run, run.copy(), margin="1%", client=client)
