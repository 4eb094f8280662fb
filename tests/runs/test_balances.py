"""A running balance in place of the wins."""

import numpy as np
import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.errors import InputError
from tests.runs.logs import contents, read, rounds_log, write

LOG = rounds_log(0, 25, 60).drop(columns="mode")
LOG[["stake", "win"]] = (LOG[["stake", "win"]] / 5).round(3)


def with_balance(log, opening=1000):
    balance = opening + (log["win"] - log["stake"]).groupby(log["session"]).cumsum()
    return log.assign(balance=balance).drop(columns="win")


@pytest.mark.parametrize("opening", [0, 1000])
@pytest.mark.parametrize(("block_spins", "shuffle"), [(10**6, False), (70, False), (200, True)])
def test_all_but_each_first_spin_are_the_same_bits(opening, block_spins, shuffle, tmp_path):
    log = with_balance(LOG, opening)
    path = write(log.sample(frac=1, random_state=0) if shuffle else log, tmp_path / "run.csv")
    run, block = read(path, InlineEngine(memory=block_spins), block_spins=block_spins)
    assert contents(block) == contents(read(LOG[LOG["spin"] > 1])[1])
    assert run.reading.notes[0].startswith("Left out 25 spins with no balance before")


def test_an_opening_balance_gives_the_first_spin():
    openings = pd.DataFrame(
        {"session": LOG["session"].unique(), "spin": 0, "stake": 0, "balance": 1000}
    )
    run, block = read(pd.concat([openings, with_balance(LOG)]))
    assert (contents(block), run.reading.notes) == (contents(read(LOG)[1]), [])


def test_the_balances_before_and_after_each_spin():
    log = with_balance(LOG).rename(columns={"balance": "balance_after"})
    log["balance_before"] = (log["balance_after"] - LOG["win"] + LOG["stake"]).round(3)
    assert read(log)[1].net == pytest.approx(read(LOG)[1].net, abs=1e-14)


def test_a_given_stake():
    log = pd.DataFrame({"balance": [100, 98, 104, 102]})
    with pytest.raises(InputError, match="running balance but no stakes"):
        read(log)
    assert read(log, stake=2)[1].net.tolist() == [-1, 3, -1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"bet": 1, "balance": [50, 49, 9]}, "from 49 to 9, on a stake of 1. That is more"),
        ({"bet": [1, 0, 1], "balance": [50, 150, 149]}, "free game or a transfer"),
        ({"bet": 1, "balance": [1, 0, 99]}, "more than the balance before them"),
        ({"bet": 1, "balance": [50, 149], "deposit": [0, 100]}, "'deposit' speaks of money"),
        ({"bet": 1, "balance": [50, 149], "event": ["spin", "top-up"]}, "'event' speaks of money"),
    ],
)
def test_money_paid_in_or_out_is_never_a_result(columns, message):
    with pytest.raises(InputError, match=message):
        read(pd.DataFrame(columns))


@pytest.mark.parametrize("floor", [1, 50])
def test_top_ups_that_come_before_the_balance_runs_out(floor):
    nets = np.random.default_rng(0).choice([-1, 1, 49], 20_000, p=[0.695, 0.3, 0.005])
    assert read(pd.DataFrame({"bet": 1, "balance": 10**4 + nets.cumsum()}))[0].spins == 19_999
    balances = [100]
    for net in nets:
        balances.append(balances[-1] + net + 120 * (balances[-1] + net < floor))
    with pytest.raises(InputError, match="rises most where it is lowest"):
        read(pd.DataFrame({"bet": 1, "balance": balances}))
