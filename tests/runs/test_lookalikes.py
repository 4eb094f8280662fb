"""Rows that are not spins, and columns that are not what their place suggests."""

import numpy as np
import pandas as pd
import pytest

from gia_dist.errors import InputError
from tests.runs.logs import contents, read, rounds_log, saved, write

LOG = rounds_log(0, 60, 100).drop(columns="mode")


def totals(key, **names):
    sums = LOG.groupby("session").agg(
        stake=("stake", "sum"), win=("win", "sum"), spins=("win", "size")
    )
    days = pd.date_range("2026-01-01", periods=len(sums)).astype(str)
    return (
        sums.assign(**{key: days if key == "date" else sums.index})
        .reset_index(drop=True)
        .rename(columns=names)
    )


@pytest.mark.parametrize(
    "frame",
    [
        totals("player"),
        totals("player")[:4],
        totals("player")[:4].drop(columns="spins"),
        totals("player", stake="total_bet", win="total_win").drop(columns="spins"),
        totals("date", stake="wagered", win="won"),
        totals("date").drop(columns="spins"),
        totals("batch").drop(columns="spins"),
        totals("player").eval("net = win - stake")[["player", "net"]],
        pd.DataFrame({"spins": 1000, "total_bet": 1000, "total_win": [950, 970, 931, 1002]}),
    ],
)
def test_totals_are_refused(frame):
    with pytest.raises(InputError, match="totals"):
        read(frame)


def test_single_spins_at_any_stake_are_no_totals():
    random = np.random.default_rng(0)
    stake = random.uniform(1, 50, 300).round(2)
    win = (stake * random.choice([0.5, 1, 1.1, 3], 300, p=[0.4, 0.3, 0.25, 0.05])).round(4)
    assert read(pd.DataFrame({"player": range(300), "bet": stake, "win": win}))[0].spins == 300


def ledger(bet="BET", win="WIN", sign=1):
    rows = [
        LOG.assign(type=bet, amount=sign * LOG["stake"]),
        LOG[LOG["win"] > 0].assign(type=win, amount=LOG["win"]),
    ]
    return pd.concat(rows).sort_index(kind="stable").drop(columns=["stake", "win"])


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (ledger(), None),
        (ledger(), "win=amount"),
        (ledger(), ["stake=amount", "win=amount"]),
        (ledger("debit", "credit", -1), "net=amount"),
        (ledger().sort_values("type", kind="stable"), None),
        (ledger(sign=-1).drop(columns="type"), "net=amount"),
    ],
)
def test_a_ledger_is_refused_with_the_lines_that_reshape_it(rows, column, tmp_path):
    with pytest.raises(InputError, match="is a ledger") as raised:
        read(write(rows, tmp_path / "run.csv"), column=column)
    names = {"rows": rows}
    exec("\n".join(line.strip() for line in str(raised.value).splitlines()[1:]), names)
    assert contents(read(names["spins"])[1]) == contents(read(LOG)[1])


def test_bets_and_wins_in_their_own_rows_and_columns_are_spins():
    rows = ledger()
    is_bet = rows["type"] == "BET"
    rows = rows.assign(stake=rows["amount"] * is_bet, win=rows["amount"] * ~is_bet)
    assert contents(read(rows)[1]) == contents(read(LOG)[1])


def test_several_currencies(tmp_path):
    log = LOG.assign(currency="EUR")
    assert read(log)[0].spins == len(LOG)
    log.loc[len(log) - 1, "currency"] = "JPY"
    path = write(log, tmp_path / "run.csv")
    with pytest.raises(InputError, match="several currencies, such as 'EUR', 'JPY'"):
        read(path, block_spins=1000)
    assert read(path, column="currency=none")[0].spins == len(LOG)


NUMBERED = LOG.assign(spin=range(len(LOG))).drop(columns="session")


@pytest.mark.parametrize(
    "frame",
    [
        NUMBERED,
        (NUMBERED * [1, 200, 200]).astype(int),
        (NUMBERED.assign(stake=1, win=NUMBERED["win"] / NUMBERED["stake"]) * [1, 100, 100]).astype(
            int
        ),
        NUMBERED.assign(stake=1, win=NUMBERED["win"].round()).astype(int),
        LOG,
        LOG.assign(session="p" + LOG["session"].astype(str)),
        LOG[["stake", "win"]],
    ],
)
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_with_no_header_is_read_by_number(frame, style, tmp_path):
    path = saved(tmp_path, frame.to_csv(index=False, header=False, **style))
    with pytest.raises(InputError, match=r"has no header.*--column ROLE=NUMBER"):
        read(path)
    column = {name.replace("spin", "round"): number + 1 for number, name in enumerate(frame)}
    assert contents(read(path, column=column)[1]) == contents(read(frame)[1])


def test_a_header_is_not_a_row_where_columns_go_by_number(tmp_path):
    path = saved(tmp_path, "a,b\n1,0\n1,2\n")
    run, block = read(path, column=["stake=1", "win=2"])
    assert (block.net.tolist(), run.reading.notes) == ([-1, 1], [])
