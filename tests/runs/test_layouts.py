"""Columns and units, and the doubts about them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.errors import InputError, SettingError
from gia_dist.games import play_rows
from gia_dist.jobs.profiling import open_profiles
from gia_dist.settings import Settings
from tests.runs.logs import (
    contents,
    read,
    rounds_log,
    saved,
    sessions_of,
    thesis_log,
    write,
)

LOG = rounds_log().drop(columns="mode")


@pytest.mark.parametrize(
    ("names", "column"),
    [
        (["GIP ID", "Round", "Wager", "PAYOUT"], None),
        (["sessionId", "spin_number", "Bet Amount", "total-win"], None),
        (["a", "b", "c", "d"], {"session": "a", "round": "B", "stake": "c", "win": "d"}),
        (["player", "spin", "win", "bet"], {"stake": "win", "win": "bet"}),
    ],
)
def test_columns_by_their_usual_or_given_names(names, column, tmp_path):
    path = write(LOG.set_axis(names, axis=1), tmp_path / "run.csv")
    assert contents(read(path, column=column)[1]) == contents(read(LOG)[1])


def test_gross_and_net_amounts_are_the_same_spins():
    both = LOG.assign(profit=LOG["win"] - LOG["stake"])
    assert contents(read(both.drop(columns="win"))[1]) == contents(read(LOG)[1])
    assert contents(read(both)[1]) == contents(read(LOG)[1])


def test_a_column_can_be_left_unused_or_be_missing():
    assert read(LOG, column={"session": "none", "round": "none"})[0].sessions is None
    with pytest.raises(InputError, match=r"no column named 'mode' for --by. Its columns are 'sess"):
        read(LOG, by="mode")
    with pytest.raises(InputError, match="thesis layout, which has no use for --column stake"):
        read(thesis_log().assign(bet=1), column="stake=bet")


@pytest.mark.parametrize("kind", [np.float32, Decimal, str])
def test_amounts_keep_their_digits_in_any_type(kind, tmp_path):
    log = pd.DataFrame({"stake": [kind("0.1"), kind("0.3")], "win": [kind("0.7"), kind("0.0")]})
    expected = read(pd.DataFrame({"stake": [0.1, 0.3], "win": [0.7, 0.0]}))[1]
    assert contents(read(write(log, tmp_path / "run.parquet"))[1]) == contents(expected)


@pytest.mark.parametrize(
    "times",
    [
        ["2026-03-01 09:00:02", "2026-03-01 09:00:01.5", "2026-03-01 09:00:02"],
        ["2026-03-01T09:00:00Z", "2026-03-01T10:30:00+02:00", "2026-03-01T09:00:00Z"],
        ["2026/03/02 09:00:00 UTC", "2026/03/01 09:00:00 UTC", "2026/03/02 09:00:00 UTC"],
        [1772355602, 1772355601, 1772355602],
        [0.5, -0.25, 0.5],
        pd.to_datetime(["2026-03-02", "2026-03-01", "2026-03-02"]),
    ],
)
@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_equal_times_keep_the_rows_order(times, name, tmp_path):
    path = write(pd.DataFrame({"timestamp": times, "net": [3, -1, 2]}), tmp_path / name)
    _, block = read(path)
    assert (block.net.tolist(), block.rounds) == ([-1, 3, 2], None)


@pytest.mark.parametrize("block_spins", [1, 9])
def test_free_games_may_carry_their_spins_number(block_spins, tmp_path):
    path = saved(tmp_path, "spin,stake,win\n2,0,5\n1,1,0\n2,2,1\n2,0,4\n3,1,0\n")
    assert read(path, block_spins=block_spins)[1].net.tolist() == [-1, 4, -1]


@pytest.mark.parametrize(
    ("columns", "stake", "net", "in_stakes"),
    [
        ({"net": [-1, 1.5, -2, -1]}, None, [-1, 1.5, -2, -1], True),
        ({"net": [-50, 75, -50]}, None, [-50, 75, -50], False),
        ({"net": [-0.2, 0.4]}, None, [-0.2, 0.4], False),
        ({"net": [-50, 75]}, 50, [-1, 1.5], True),
        ({"win": [0, 2]}, None, [-1, 1], True),
        ({"win": [0, 200]}, None, [0, 200], False),
        ({"win": [0, 200]}, 100, [-1, 1], True),
    ],
)
def test_a_run_with_no_stakes(columns, stake, net, in_stakes):
    run, block = read(pd.DataFrame(columns), stake=stake)
    assert (block.net.tolist(), run.in_stakes, block.stake) == (net, in_stakes, None)
    assert ("stake is unknown" in run.reading.description) == (not in_stakes)


@pytest.mark.parametrize("amount", ["win", "net"])
def test_a_missing_amount_as_a_lost_bet(amount):
    run, block = read(pd.DataFrame({"stake": [5, 2], amount: [None, -0.0]}), na_is_loss=True)
    assert block.net[0] == -1
    assert f"Read 1 missing amount in '{amount}' as lost bets." in run.reading.notes


def test_a_gap_in_time_gives_no_false_step():
    log = pd.DataFrame({"Gip_id": 1, "Time": [1, 2, 5, 6], "Win_ratio": [-10, 10, -50, -40]})
    run, block = read(log, stake=2)
    assert (sessions_of(block), run.spins, run.in_stakes) == ({"1": [-5, 10, 5]}, 30, True)
    assert "has 1 gap" in run.reading.notes[0]
    assert not read(log)[0].in_stakes


def test_a_win_ratio_that_is_no_running_balance_is_offered_the_other_reading():
    log = thesis_log(sessions=100)
    assert read(log)[0].reading.notes == []
    own = log.assign(Win_ratio=log.groupby("Gip_id")["Win_ratio"].diff().fillna(-10))
    with pytest.raises(InputError, match="--layout rounds --column net=Win_ratio"):
        read(own)
    with pytest.raises(InputError, match="--column win=Win_ratio"):
        read(log.assign(Win_ratio=0.97))
    assert read(own, layout="thesis")[0].reading.notes == []
    run, block = read(own, layout="rounds", column="net=Win_ratio")
    assert (run.sessions, block.net.sum()) == (100, own["Win_ratio"].sum())


@pytest.mark.parametrize(
    ("columns", "mend", "net"),
    [
        ({"bet": [1, 1], "win": [-1, 2]}, "net=win", [-1, 2]),
        ({"bet": [1, 1], "profit": [0, 2]}, "win=profit", [-1, 1]),
        ({"id": [1, 2], "payoutMultiplier": [0, 1.5]}, "multiplier=payoutMultiplier", [-1, 0.5]),
        ({"id": [1, 2], "payoutMultiplier": [0, 2]}, "multiplier=payoutMultiplier", [-1, 1]),
        ({"amount": [0.01, 0.01], "win_amount": [0, 0.02]}, "stake=amount", [-1, 1]),
        ({"coins_bet": [2, 2], "payout": [0, 2]}, "stake=coins_bet", [-1, 0]),
    ],
)
def test_a_doubt_is_an_error_whose_mend_works(columns, mend, net):
    with pytest.raises(InputError, match=f"--column {mend}"):
        read(pd.DataFrame(columns))
    run, block = read(pd.DataFrame(columns), column=mend)
    assert (block.net.tolist(), run.reading.notes) == (net, [])


def test_a_few_negative_wins_are_not_taken_for_net_results():
    log = LOG.assign(win=LOG["win"].mask(LOG.index == 7, -1))
    with pytest.raises(InputError, match=r"negative in 1 row. Remove any refunds"):
        read(log)
    assert read(log, column="win=win")[0].spins == len(log)


def test_lost_doubles_need_no_option_but_refunds_and_net_results_do():
    hands = play_rows("blackjack", 5000, 1).to_pandas()
    assert (hands.win < 0).any()
    assert read(hands)[1].net.sum() == pytest.approx((hands.win / hands.stake - 1).sum())
    refunded = hands.assign(win=hands.win.mask(hands.index == 7, -0.3 * hands.stake))
    rolls = pd.DataFrame({"stake": 1, "win": np.tile([0, 0, 0, 0, 1, -1], 500)})
    for log in (refunded, rolls):
        with pytest.raises(InputError, match="is read as the gross win, yet is negative"):
            read(log)


@pytest.mark.parametrize("stake", [0.01, 0.2, 2, 3])
def test_a_guessed_stake_that_gives_an_absurd_rtp_is_no_stake(stake):
    run, _ = read(pd.DataFrame({"win": np.tile([0, 1.92 * stake], 2000)}))
    assert not run.in_stakes


def test_the_whole_run_must_confirm_a_guessed_stake():
    log = pd.DataFrame({"win": np.r_[np.tile([0, 2], 1000), np.tile([0, 20], 4000)]})
    with pytest.raises(InputError, match=r"first rows .* fit a stake of 1, but the whole run"):
        read(log)


def test_wins_at_no_stake_in_sessions_of_their_own():
    free = LOG.assign(session=LOG["session"] + 100, stake=0)[:50]
    with pytest.raises(InputError, match="50 rows have no stake and no spin before them"):
        read(pd.concat([LOG, free]))


TENTHS = LOG.assign(stake=(LOG["stake"] / 5).round(2), win=(LOG["win"] / 5).round(2))


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_a_multiplier_gives_the_same_bits_as_the_win(name, tmp_path):
    log = TENTHS.assign(multiplier=(TENTHS["win"] / TENTHS["stake"]).round(4)).drop(columns="win")
    assert contents(read(write(log, tmp_path / name))[1]) == contents(read(TENTHS)[1])
    run, block = read(log.drop(columns="stake"))
    assert (run.in_stakes, sorted(block.net + 1)) == (True, sorted(log["multiplier"]))


@pytest.mark.parametrize(
    ("multipliers", "message"), [([2, 1.5], "no spin loses"), ([0, 190], "far from 100%")]
)
def test_a_multiplier_that_is_no_result(multipliers, message):
    with pytest.raises(InputError, match=message):
        read(pd.DataFrame({"bet": 1, "multiplier": multipliers * 20}))


def test_an_amount_summed_from_columns(tmp_path):
    cash = (TENTHS["win"] * 0.3).round(3)
    log = TENTHS.assign(cash=cash, **{"bonus-win": (TENTHS["win"] - cash).round(3)})
    path = write(log.drop(columns="win"), tmp_path / "run.csv")
    assert contents(read(path, column="win=cash + bonus-win")[1]) == contents(read(TENTHS)[1])
    gaps = pd.DataFrame({"bet": 1, "a": [None, 2], "b": [3, None]})
    with pytest.raises(InputError, match="a part with no value"):
        read(gaps, column="win=a+b")
    assert read(gaps, column="win=a+b", na_is_loss=True)[1].net.tolist() == [2, 1]


def blocks_of(*sources, **settings):
    engine = InlineEngine()
    profiles = engine.gather(
        [own.future for own in open_profiles(engine, sources, Settings.parse(settings))]
    )
    return [contents(profile.spins.sample.block) for profile in profiles]


def test_each_run_may_have_its_own_columns_and_units():
    cents = (TENTHS[["stake", "win"]] * 100).round().astype(int)
    other = TENTHS[["session", "spin"]].assign(risked=cents["stake"], back=cents["win"])
    own = {"candidate_column": ["stake=risked", "win=back"], "candidate_unit": 0.01}
    a, b, control = blocks_of(TENTHS, other, TENTHS.copy(), column="win=win", **own)
    assert a == b == control
    a, b = blocks_of(
        pd.DataFrame({"win": [0, 4]}), pd.DataFrame({"net": [-50, 50]}), stake=2, candidate_stake=50
    )
    assert a == b


def test_advice_on_one_of_two_runs_names_its_own_option():
    with pytest.raises(InputError, match="For this run alone, write --candidate-column"):
        blocks_of(LOG, LOG.rename(columns={"win": "back"}))
    with pytest.raises(InputError, match=r"is unknown.*--baseline-stake X"):
        blocks_of(pd.DataFrame({"win": [0, 200]}), LOG)
    with pytest.raises(SettingError, match="--baseline-stake is for one of two runs"):
        blocks_of(LOG, baseline_stake=1)
