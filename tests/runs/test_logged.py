"""Logged columns come out the same from every format, split and order."""

import json

import pandas as pd
import pytest

from tests.logged_games import compare, slot
from tests.runs.logs import logged_values, read, rounds_log, write


def logged_log():
    log = rounds_log(sessions=12).drop(columns="mode")
    rows = log.index.to_numpy()
    return log.assign(
        stop=rows * 7 % 31,
        symbol=[["king", "Wild Bill", "ace"][row % 3] for row in rows],
        triggered=rows % 5 == 0,
        crash=1 + rows % 9 / 4,
    )


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "shuffled.parquet"])
def test_values_are_the_same_in_every_format_and_order(kind, tmp_path):
    log = logged_log()
    rows = log.sample(frac=1, random_state=0) if "shuffled" in kind else log
    _, block = read(write(rows, tmp_path / f"run.{kind.split('.')[-1]}"), block_spins=50)
    names = ["stop", "symbol", "triggered", "crash"]
    assert logged_values(block) == {(name, 0): log[name].tolist() for name in names}


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("3,17,4", [3, 17, 4]),
        ("[3, 17]", [3, 17]),
        ("3|17", [3, 17]),
        ("3-17-4", [3, 17, 4]),
        ("Ah Kd", ["Ah", "Kd"]),
        ("[['W', 'A'], ['K']]", ["W", "A", "K"]),
        ("-3", [-3]),
        ("00", ["00"]),
        ("1,234.5", [1234.5]),
        ("full house", ["full house"]),
        ([[1, 2], [3]], [1, 2, 3]),
    ],
)
def test_a_list_in_a_cell_is_a_column_for_each_place(cell, items):
    _, block = read(pd.DataFrame({"stake": 1, "win": [0, 2, 0], "stops": [cell] * 3}))
    assert logged_values(block) == {("stops", at): [own] * 3 for at, own in enumerate(items)}


def test_a_list_of_many_values_is_not_taken_for_an_id():
    run = slot(3000, 1)
    lists = run.filter(like="stop").astype(str).agg("-".join, axis=1)
    _, block = read(run[["bet", "win"]].assign(walzen=lists))
    assert logged_values(block)["walzen", 4] == run.stop5.tolist()


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_nested_fields_and_one_that_is_mostly_absent(tmp_path):
    def records(run):
        for row in run.itertuples():
            result = {"reelStops": [row.stop1, row.stop2], "lineWin": 100 * row.base_win}
            free = {"winMultiplier": row.multiplier, "featureWin": 100 * row.free_win}
            spin = {"playerId": row.session, "betAmount": 100, "totalWin": 100 * row.win}
            yield spin | {"result": result} | ({"freeGames": free} if row.triggered else {})

    runs = {"a.jsonl": slot(20_000, 1), "b.jsonl": slot(20_000, 2, "lean")}
    result = compare(*(write_records(tmp_path / name, records(own)) for name, own in runs.items()))
    assert result.findings[0].columns[0] == "freeGames.winMultiplier"
    parts = {own.name: own.rtp for own in result.baseline.parts}
    assert parts["freeGames.featureWin"] == pytest.approx(runs["a.jsonl"].free_win.mean())


def test_books_have_the_parts_of_their_wins(tmp_path):
    def books(run):
        for row in run.itertuples():
            book = {"id": row.Index, "payoutMultiplier": int(100 * row.win), "events": [{"a": 1}]}
            yield book | {"baseGameWins": row.base_win, "freeGameWins": row.free_win}

    run = slot(3000, 1)
    paths = [write_records(tmp_path / name, books(run)) for name in ("a.jsonl", "b.jsonl")]
    parts = {own.name: own.rtp for own in compare(*paths).baseline.parts}
    assert parts == pytest.approx(
        {"baseGameWins": run.base_win.mean(), "freeGameWins": run.free_win.mean()}
    )


def test_hits_beside_the_balls_do_not_make_a_prize_table():
    run = slot(3000, 1)
    found, _ = read(run[["bet", "win"]].assign(ball=run.stop1, hits=run.scatters))
    assert (found.spins, found.tables) == (3000, {})


def test_the_reading_says_that_rows_at_no_stake_lose_their_columns():
    found, _ = read(rounds_log(free=0.1))
    assert "Of those rows, only the wins are compared." in found.reading.notes
