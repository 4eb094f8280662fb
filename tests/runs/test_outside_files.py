"""Files that others wrote, against their known answers."""

import numpy as np
import pytest

from gia_dist.errors import InputError
from tests.runs.logs import contents, read, rtp, sessions_of


def differences(*paths):
    a, b = (read(path)[1] for path in paths)
    return a, b, b.net - a.net


def test_a_change_in_wild_multipliers(shared_data):
    a, b, change = differences(*(shared_data / f"stake/ways_{v}.csv" for v in ("before", "after")))
    assert (len(change), (change < 0).sum(), (change > 0).sum()) == (5000, 350, 0)
    first = np.flatnonzero(change)[0]
    assert (a.rounds[first], a.net[first] + 1, b.net[first] + 1) == (22, 18, 14)


def test_a_refactoring(shared_data):
    *_, change = differences(
        *(shared_data / f"stake/ways_{v}.csv" for v in ("after", "refactored"))
    )
    assert len(change) == 5000
    assert not change.any()


@pytest.mark.parametrize("block_spins", [700, 10_000])
def test_books_and_their_table_are_the_same_rounds(shared_data, block_spins):
    _, books = read(shared_data / "stake/books_base.jsonl.zst", block_spins=block_spins)
    _, table = read(shared_data / "stake/lookUpTable_base_0.csv")
    assert contents(books) == contents(table)
    assert rtp(books) == pytest.approx(15.01966)


def test_a_bonus_buy_costs_more_than_one_stake(shared_data):
    _, block = read(shared_data / "stake/lookUpTable_base_0.csv", stake=100)
    assert rtp(block) == pytest.approx(0.1501966)


def test_gymnasium_rewards_are_net_results_at_stake_one(shared_data):
    paths = [shared_data / f"gymnasium/blackjack_pays_{v}.csv" for v in ("even", "3_to_2")]
    a, b, change = differences(*paths)
    assert ((change > 0).sum(), (change < 0).sum()) == (448, 0)
    assert (rtp(a), rtp(b)) == pytest.approx((0.9204, 0.9428))


def test_a_bet_log_where_na_is_a_loss(shared_data):
    path = shared_data / "shapes/bets_na_is_loss.csv"
    with pytest.raises(InputError, match=r"line 2: .*'NA'.*--na-is-loss"):
        read(path)
    run, block = read(path, na_is_loss=True)
    assert (run.spins, run.sessions) == (600, 44)
    assert rtp(block) == pytest.approx(1.043351, abs=1e-6)
    assert {"007", "7", "NA"} <= sessions_of(block).keys()
    assert "session 'Player', order 'When'" in run.reading.description


def test_wins_at_no_stake(shared_data):
    run, block = read(shared_data / "shapes/zero_wager_rows.csv")
    assert run.spins == 494
    assert rtp(block) == pytest.approx(0.896154, abs=1e-6)
    assert run.reading.notes == [
        "Added 5 rows at no stake to the spin before.",
        "Left out 1 row at no stake with no spin before.",
    ]


def test_weighted_tables_are_exact(shared_data):
    paths = [shared_data / f"shapes/weighted_{name}.csv" for name in "ab"]
    tables = [read(path, block_spins=2)[0].tables[""] for path in paths]
    assert [1 + table.net @ table.probability for table in tables] == pytest.approx(
        [0.7911, 0.7413]
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stake_is_a_word.csv", "'Bet' has 'Red'"),
        ("lfs_pointer.csv", "first line is 'version https://git-lfs.*Expected columns such as"),
    ],
)
def test_files_that_are_not_runs(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        read(shared_data / "shapes" / name)
