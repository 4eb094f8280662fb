"""Columns, units, and the questions that a reading raises."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.errors import InputError
from gia_dist.runs import open_runs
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
    assert "--layout rounds --column net=Win_ratio" in read(own)[0].reading.notes[0]
    assert "--column win=Win_ratio" in read(log.assign(Win_ratio=0.97))[0].reading.notes[0]
    run, block = read(own, layout="rounds", column="net=Win_ratio")
    assert (run.sessions, block.net.sum()) == (100, own["Win_ratio"].sum())


@pytest.mark.parametrize(
    ("columns", "note"),
    [
        ({"bet": [1, 1], "win": [-1, 2]}, "--column net=win"),
        ({"bet": [1, 1], "profit": [0, 2]}, "--column win=profit"),
        ({"payout": [0, 2], "Probability": [0.6, 0.4]}, "whatever its 'Probability'"),
        ({"id": [1, 2], "payoutMultiplier": [0, 0.2]}, "--stake 0.01"),
    ],
)
def test_amounts_that_do_not_fit_their_role_are_questioned(columns, note):
    assert note in read(pd.DataFrame(columns))[0].reading.notes[0]


def test_a_table_merges_equal_payouts_and_drops_those_of_no_weight(tmp_path):
    path = saved(tmp_path, f"3,{2**63},0\n1,{2**62},400\n2,{2**62},400\n4,0,900\n")
    [run] = open_runs(InlineEngine(), [path], Settings(stake=2))
    assert (run.table.net.tolist(), run.table.probability.tolist()) == ([-1, 1], [0.5, 0.5])
    assert run.blocks == []
