"""What is declared is held, and a difference in set-up excuses only what it can account for."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gia_dist
from gia_dist.errors import InputError
from tests.studies import FALSE_PASSES, shifted_pair, table_log, verify_frames


def drawn(seed, prizes, chances, spins=100_000, stake=1.0):
    wins = np.random.default_rng(seed).choice(prizes, spins, p=chances)
    return pd.DataFrame({"round": np.arange(spins) + 1, "bet": stake, "win": wins * 1.0})


def verify(baseline, candidate, **settings):
    return verify_frames(baseline, candidate, length=10**7, **settings)


def table(**columns):
    return pd.DataFrame(columns)


def test_a_win_above_the_declared_maximum_is_a_change_with_its_round(client):
    runs = [drawn(seed, [0, 2, 50], [0.569, 0.43, 0.001]) for seed in (1, 2)]
    assert verify(*runs, max_win=50).verdict != "changed"
    runs[1].loc[77_776, "win"] = 50.5
    for result in (
        verify(*runs, max_win=50, sample_spins=1000),
        gia_dist.summary(runs[1], max_win=50, client=client),
        gia_dist.summary(runs[1], max_win=50, rtp="91%", client=client),
    ):
        assert (result.verdict, result.p_value) == ("changed", 0)
        assert result.message.startswith("round 77777 of the")
    exact = table(win=[0, 2, 60], probability=[0.55, 0.449, 0.001])
    assert "a prize of 60x" in gia_dist.summary(exact, max_win=50, client=client).message


@pytest.mark.parametrize(
    ("declared", "verdict"),
    [
        ("95%", "unchanged"),
        (0.95, "unchanged"),
        ("95.02%", "unchanged"),
        ("95.00%", "changed"),
        ("96%", "changed"),
    ],
)
def test_an_exact_table_equals_its_declared_rtp_to_the_digits_given(declared, verdict, client):
    exact = table(win=[0, 2], weight=[5249, 4751])
    assert gia_dist.summary(exact, rtp=declared, client=client).verdict == verdict
    assert verify(table(win=[0, 2], weight=[52, 48]), exact, expect_rtp=declared).verdict == verdict


def test_a_declared_rtp_explains_nothing(client):
    before = drawn(1, [0, 2, 10], [0.6, 0.38, 0.02], 400_000)
    after = drawn(2, [0, 2, 9], [0.6, 0.38, 0.02], 400_000)
    result = verify(before, after, expect_rtp="94%")
    assert result.verdict == "unchanged"
    assert result.message.startswith("RTP is on target")
    assert "unchecked" in result.message
    assert all(finding.unchecked for finding in result.information)
    assert "the 10x prize now pays 9x" in result.information[0].message
    (check,) = gia_dist.summary(after, rtp="94%", client=client).checks
    assert check.message == "nothing found in RTP"


def bought(seed, price, spins=100_000):
    """Wins in money that do not depend on the price."""
    wins = np.random.default_rng(seed).lognormal(3.6, 0.8, spins).round(1)
    return pd.DataFrame({"mode": "buy", "bet": price, "win": wins})


def test_rounding_does_not_excuse_a_dearer_bonus():
    result = verify(bought(1, 52.5), bought(2, 57.0))
    assert result.verdict == "changed"
    assert "more than rounding" in result.message


def test_rounding_does_not_excuse_a_prize_that_moved():
    def run(seed, stake, top):
        own = drawn(seed, [0, 0.25, 2.35, top], [0.6, 0.1, 0.2995, 0.0005], 400_000, stake)
        return own.assign(win=(own.win * stake).round(2))

    assert verify(run(1, 1.0, 40), run(2, 0.1, 40)).reason == "confounded"
    assert verify(run(1, 1.0, 40), run(2, 0.1, 30)).verdict == "changed"


def mixed(seed, price):
    base = drawn(seed, [0, 2], [0.52, 0.48], 300_000).drop(columns="round").assign(mode="base")
    return pd.concat([base, bought(seed, price, 9000)]).sample(frac=1, random_state=seed)


def test_a_stake_that_only_one_run_has_stays_in_the_difference():
    runs = mixed(1, 52.5), mixed(2, 57.0)
    result = verify(*runs, by="mode", margin="9%")
    assert (result.verdict, result.findings[0].columns) == ("changed", ["mode"])
    assert result.message.startswith("where mode is 'buy'")
    assert result.sensitivity.difference == pytest.approx(
        result.candidate.rtp - result.baseline.rtp
    )
    buys = runs[1][runs[1]["mode"] == "buy"]
    assert result.candidate.levels[1].rtp == pytest.approx(buys.win.sum() / buys.bet.sum())
    blind = verify(*runs, margin="9%")
    assert blind.verdict != "unchanged"
    assert blind.sensitivity.difference == pytest.approx(result.sensitivity.difference, abs=1e-3)


def test_a_difference_with_common_weights_says_so():
    def run(seed, share):
        random = np.random.default_rng(seed)
        stake = np.where(random.random(400_000) < share, 5.0, 1.0)
        return pd.DataFrame(
            {"bet": stake, "win": 2 * stake * (random.random(400_000) < 0.4 + stake / 50)}
        )

    result = verify(run(1, 0.1), run(2, 0.6))
    assert result.verdict == "unchanged"
    assert (
        result.candidate.rtp - result.baseline.rtp > 0.05 > 10 * abs(result.sensitivity.difference)
    )
    assert "each stake the same weight" in result.sensitivity.basis


def test_seats_at_one_table_raise_no_false_alarm_and_hide_no_change():
    p_values = [
        verify(table_log(n, 7, 1500), table_log(n + 50, 7, 1500)).p_value for n in range(12)
    ]
    assert sum(p < 0.05 for p in p_values) <= stats.binom.ppf(0.95, 12, 0.05)
    assert verify(table_log(1, 7, 6000), table_log(2, 7, 6000, chance=0.43)).verdict == "changed"


def test_other_players_at_a_shared_draw_are_no_change():
    def crash(seed):
        random = np.random.default_rng(seed)
        targets = random.choice([1.2, 2, 5, 20], 30, p=[0.3, 0.3, 0.3, 0.1])
        wins = targets * (0.97 / random.random((20_000, 1)) >= targets)
        rounds, players = np.indices(wins.shape).reshape(2, -1)
        return pd.DataFrame(
            {"player": players + 100 * seed, "round": rounds, "bet": 1, "win": wins.ravel()}
        )

    assert verify(crash(1), crash(2)).verdict != "changed"


def test_sessions_that_all_replay_one_stream_are_no_table():
    def run(wins):
        rounds, players = np.indices(wins.shape).reshape(2, -1)
        return pd.DataFrame({"session": players, "spin": rounds, "bet": 1, "win": wins.ravel()})

    wins = 2 * (np.random.default_rng(0).random((2000, 31)) < 0.48)
    result = verify(run(wins[:, 1:]), run(np.repeat(wins[:, :1], 30, axis=1)))
    assert (result.verdict, result.p_value) == ("changed", 0)
    assert "sessions '0', '1'" in result.message


def test_a_moved_prize_is_one_finding_with_its_net_cost():
    runs = [
        drawn(seed, [0, 2, top], [0.558, 0.44, 0.002], 300_000) for seed, top in ((1, 40), (2, 39))
    ]
    result = verify(*runs)
    assert [finding.message for finding in result.findings] == [result.message]
    assert result.message == "the 40x prize now pays 39x, costing 0.2 points of RTP"


def test_a_prize_that_moves_in_its_fourth_digit_is_found():
    runs = [drawn(seed, [0, top], [0.5, 0.5], 20_000) for seed, top in ((1, 1.952), (2, 1.957))]
    assert verify(*runs).message.startswith("the 1.952x prize now pays 1.957x")


def test_intervals_stay_within_what_is_possible(client):
    run = gia_dist.summary(
        table(bet=[1] * 34, win=[0, 2, 0, 5, 0] * 5 + [2] * 9), client=client
    ).run
    assert 0 <= run.hit_rate_interval[0] < run.hit_rate < run.hit_rate_interval[1] <= 1
    assert run.rtp_interval[0] >= 0


def test_tables_of_odds_and_of_counts():
    odds = [table(win=[0, 1, 5], probability=own) for own in ([0.65, 0.2, 0.15], [0.7, 0.2, 0.1])]
    result = verify(*odds)
    assert (result.verdict, result.exact, result.message) == (
        "changed",
        True,
        "RTP fell from 95.0% to 70.0%, by 25 points",
    )
    counts = [table(win=[0, 2], count=[520_000 + more, 480_000 - more]) for more in (0, 700, 5000)]
    assert [verify(counts[0], own).verdict for own in counts[1:]] == ["unchanged", "changed"]


def test_rounded_odds_prove_only_what_their_digits_do():
    rounded = table(win=[0, 1, 500], probability=[0.55, 0.448, 0.001])
    assert verify(rounded, rounded.copy()).reason == "rounded_table"


def publish(folder, **modes):
    folder.mkdir()
    index = []
    for name, (cost, payout) in modes.items():
        (folder / f"lookUpTable_{name}_0.csv").write_text(f"1,520,0\n2,480,{payout}\n")
        index.append({"name": name, "cost": cost, "weights": f"lookUpTable_{name}_0.csv"})
    (folder / "index.json").write_text(json.dumps({"modes": index}))
    return folder


def test_each_mode_of_a_publish_folder_gates(tmp_path):
    base = (1, 200)
    before = publish(tmp_path / "a", base=base, buy=(100, 20_000))
    assert (
        verify(before, publish(tmp_path / "b", base=base, buy=(100, 20_000))).verdict == "unchanged"
    )
    dearer = verify(before, publish(tmp_path / "c", base=base, buy=(101, 20_000)))
    assert (dearer.verdict, "in the mode 'buy'" in dearer.message) == ("changed", True)
    assert (
        "only the baseline has the mode 'buy'"
        in verify(before, publish(tmp_path / "d", base=base)).message
    )
    with pytest.raises(InputError, match="names none of them"):
        verify(before, drawn(1, [0, 2], [0.5, 0.5], 100))


def test_books_can_show_a_change_but_never_its_absence():
    def books(seed, payout):
        return pd.DataFrame(
            {
                "id": range(60_000),
                "payoutMultiplier": drawn(seed, [0, payout], [0.52, 0.48], 60_000).win,
            }
        )

    assert verify(books(1, 200), books(2, 200)).reason == "no_odds"
    assert verify(books(1, 200), books(1, 200), expect_identical=True).reason == "no_odds"
    assert verify(books(1, 200), books(2, 190)).verdict == "changed"


@pytest.mark.parametrize("group", FALSE_PASSES)
def test_a_shift_of_the_margin_seldom_passes(group):
    verdicts = [shifted_pair(group, seed, declares_max_win=True) for seed in range(6)]
    assert verdicts.count("unchanged") <= 1
