"""Prize tables, Stake's lookup tables and its publish folders."""

import json

import numpy as np
import pandas as pd
import pytest

from gia_dist.errors import InputError
from gia_dist.runs.sources import fingerprint
from tests.runs.logs import open_run, read, rounds_log, saved, write

NET, CHANCE = [-1, 0, 4, 49], [0.645, 0.25, 0.1, 0.005]


def table_text(name, figures, wins=(0, 1, 5, 50)):
    return f"payout,{name}\n" + "".join(f"{w},{f}\n" for w, f in zip(wins, figures, strict=True))


def table_of(folder, text, **settings):
    run = open_run(saved(folder, text), **settings)
    table = run.tables[""]
    assert (run.steps, run.in_stakes, list(run.tables)) == (0, True, [""])
    assert table.probability.sum() == pytest.approx(1, abs=1e-14)
    assert ((table.low <= table.probability) & (table.probability <= table.high)).all()
    return table


@pytest.mark.parametrize("block_spins", [1, 100])
@pytest.mark.parametrize(
    "text",
    [
        table_text("probability", CHANCE),
        table_text("Chance", ["64.5%", "25%", "10 %", "0.5%"]),
        table_text("Probability (%)", [64.5, 25, 10, 0.5]),
        table_text("frequency", CHANCE),
        table_text("weight", [129, 50, 20, 1]),
        table_text("prob", ["129/200", "1/4", "1/10", "1/200"]),
        table_text("chance", [0.645, "1 in 4", "1 in 10", "1 in 200"]),
        table_text("probability", CHANCE).replace(",", ";").replace(".", ","),
        table_text("weight", [100, 29, 50, 20, 1, 0], [0, 0, 1, 5, 50, 70]),
        "bet,win,probability\n2,100,0.005\n2,10,0.1\n2,2,0.25\n2,0,0.645\n",
        "hand,pays,combinations\nnothing,0,129\npair,1,50\nflush,5,20\nroyal,50,1\n",
        "net,probability\n-1,0.645\n0,0.25\n4,0.1\n49,0.005\n",
    ],
)
def test_figures_that_add_up_are_exact(text, block_spins, tmp_path):
    table = table_of(tmp_path, text, block_spins=block_spins)
    assert (table.net.tolist(), table.spins) == (NET, None)
    assert table.probability == pytest.approx(CHANCE, rel=1e-14)
    assert table.low.tolist() == table.probability.tolist() == table.high.tolist()


@pytest.mark.parametrize("name", ["table.parquet", "table.jsonl", None])
def test_a_table_in_any_format(name, tmp_path, engine):
    frame = pd.DataFrame({"multiplier": [0, 1, 5], "probability": [0.533, 0.333, 0.133]})

    run, _ = read(write(frame, tmp_path / name) if name else frame, engine)
    assert run.tables[""].high - run.tables[""].low == pytest.approx([0.001] * 3)


@pytest.mark.parametrize(
    ("figures", "low", "high"),
    [
        (
            [0.646, 0.25, 0.1, 0.005],
            [0.6455, 0.2495, 0.0995, 0.0045],
            [0.6465, 0.2505, 0.1005, 0.0055],
        ),
        (
            [0.645, 0.25, 0.1, "4.87e-03"],
            [0.6445, 0.2495, 0.0995, 0.004865],
            [0.6455, 0.2505, 0.1005, 0.004875],
        ),
        (["65%", "25%", "11%", "0%"], [0.645, 0.245, 0.105, 0], [0.655, 0.255, 0.115, 0.005]),
    ],
)
def test_rounded_figures_stand_for_what_rounds_to_them(figures, low, high, tmp_path):
    table = table_of(tmp_path, table_text("probability", figures))
    assert (table.low, table.high) == (pytest.approx(low), pytest.approx(high))


@pytest.mark.parametrize(
    "spelling", ["{:.4f}", "{:.6f}", "{:.3g}", "{:.2e}", "{:.3%}", "1 in {:.2f}"]
)
def test_the_true_probabilities_lie_within_the_bounds(spelling, tmp_path):
    random = np.random.default_rng(len(spelling))
    for _ in range(5):
        truth = random.dirichlet([60, 20, 8, 3, 1, 0.5])
        figures = [spelling.format(1 / p if "in" in spelling else p) for p in truth]
        table = table_of(tmp_path, table_text("chance", figures, range(6)), stake=1)
        if (table.low < table.high).any():  # Rounding errors may cancel.
            assert ((table.low <= truth) & (truth <= table.high)).all()


@pytest.mark.parametrize(
    ("name", "figures"),
    [("probability", CHANCE[1:]), ("1 in", [4, 10, 200]), ("hit rate", ["25%", "10%", "0.5%"])],
)
def test_the_losing_row_is_completed(name, figures, tmp_path):
    table = table_of(tmp_path, table_text(name, figures, [1, 5, 50]))
    assert (table.net.tolist(), table.probability) == (NET, pytest.approx(CHANCE))
    assert table.low[0] == pytest.approx(1 - table.high[1:].sum())


def test_counts_are_a_sample(tmp_path):
    table = table_of(tmp_path, table_text("count", [6450, 2500, 1000, 50]))
    assert (table.spins, table.probability.tolist()) == (10_000, CHANCE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table_text("probability", [0.6, 0.25, 0.1, 0.005]), "adds up to 0.955"),
        (table_text("probability", [25, 10, 0.5], [1, 5, 50]), "adds up to 35.5"),
        (table_text("probability", [0.25, 0.1, 0.005], [0.1, 0.5, 5]), "RTP would be 10.0%"),
        (table_text("count", [2500, 1000, 50], [1, 5, 50]), "no row for a lost bet"),
        (table_text("weight", [50, 20, 1], [1, 5, 50]), "no row for a lost bet"),
        (table_text("probability", CHANCE, [0, 20, 100, 1000]), "RTP of 2000.0%.*--stake"),
        (table_text("probability", [0.9, -0.25, 0.3, 0.05]), "line 3: .*cannot be negative"),
        (table_text("probability", [0.645, "", 0.1, 0.005]), "line 3: .*is blank"),
        (table_text("weight", [0, 0, 0, 0]), "0 in every row"),
        (table_text("how often", CHANCE), "seems to be a prize table.*'how often'"),
        ("win,anzahl\n0,520\n2,480\n", "seems to be a prize table"),
        ("id,weight,payout\n1,5000,0\n2,4000,1\n3,5,100\n", "too small for that"),
        ("1,100,0\n2,100,200\n3,50,0\n4,100,200\n", "has no header"),
        ("bet,win,weight\n1,0,5\n2,4,4\n", "must have one stake"),
        ("mode,win,weight\na,0,5\na,2,5\nb,0,2\nb,3,1\n", "--column mode=mode.*mode=none"),
    ],
)
def test_a_table_that_is_in_doubt(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        open_run(saved(tmp_path, text))


def test_a_table_for_each_mode(tmp_path):
    text = "mode,bet,win,probability\nbase,1,0,0.5\nbase,1,2,0.5\nbuy,50,25,0.75\nbuy,50,100,0.25\n"
    run = open_run(saved(tmp_path, text))
    nets = {mode: table.net.tolist() for mode, table in run.tables.items()}
    assert nets == {"base": [-1, 1], "buy": [-0.5, 1]}


def test_a_count_beside_a_symbol_is_no_weight():
    log = rounds_log().assign(symbol="king", count=lambda log: 2 + log.index % 5)
    assert read(log)[0].spins == len(log)


@pytest.mark.parametrize("columns", [["session", "spin", "stake", "win"], ["stake", "win"]])
def test_a_log_of_spins_with_a_count_is_a_doubt(columns):
    log = rounds_log()[columns].assign(count=lambda log: 2 + log.index % 5)
    with pytest.raises(InputError, match=r"looks like a log of spins.*--layout rounds"):
        read(log)
    assert (
        read(log, layout="rounds")[0].spins == read(log, column="count=none")[0].spins == len(log)
    )


def test_columns_that_cannot_be_weights_are_no_doubt():
    log = rounds_log()
    assert read(log.assign(chance=0.495, hits=log.index % 3))[0].spins == len(log)
    assert read(log[["stake", "win"]].assign(n=log.index + 1))[0].spins == len(log)


def test_a_lookup_table_merges_equal_payouts_and_drops_those_of_no_weight(tmp_path):
    table = table_of(tmp_path, f"3,{2**63},0\n1,{2**62},400\n2,{2**62},400\n4,0,900\n", stake=2)
    assert (table.net.tolist(), table.probability.tolist()) == ([-1, 1], [0.5, 0.5])


def test_only_a_lookup_table_is_the_whole_game_and_books_have_no_odds(tmp_path):
    books = pd.DataFrame({"id": [1, 2], "payoutMultiplier": [0, 190]})
    sources = [
        saved(tmp_path, "1,1,0\n2,1,190\n"),
        write(books, tmp_path / "b.jsonl"),
        rounds_log(),
    ]
    facts = [(run.is_whole_game, run.has_odds, run.tables) for run in map(open_run, sources)]
    assert facts == [(True, True, {}), (False, False, {}), (False, True, {})]


@pytest.fixture
def published(tmp_path):
    tables = {"base": (1.0, "1,1,0\n2,1,190\n"), "bonus": (100.0, "1,3,5000\n2,1,23000\n")}
    modes = []
    for name, (cost, rows) in tables.items():
        files = {"events": f"books_{name}.jsonl.zst", "weights": f"lookUpTable_{name}_0.csv"}
        modes.append({"name": name, "cost": cost, **files})
        saved(tmp_path, rows, files["weights"])
        write(pd.DataFrame({"id": [1], "payoutMultiplier": [0]}), tmp_path / files["events"])
    saved(tmp_path, json.dumps({"modes": modes}, indent=4), "index.json")
    return tmp_path


@pytest.mark.parametrize("source", ["", "index.json"])
def test_a_publish_folder_is_read_through_its_index(published, source):
    run = open_run(published / source)
    rtps = {mode: 1 + table.net @ table.probability for mode, table in run.tables.items()}
    assert (rtps, run.is_whole_game) == (pytest.approx({"base": 0.95, "bonus": 0.95}), True)
    index = published / "index.json"
    index.write_text(index.read_text().replace("100.0", "90"))
    assert fingerprint(published / source) != run.reading.fingerprint


def test_a_publish_folder_that_is_not_whole(published):
    for pattern in ("books_*", "look*"):
        with pytest.raises(InputError, match="several of a Stake game's modes"):
            open_run(published / pattern)
    (published / "lookUpTable_bonus_0.csv").unlink()
    with pytest.raises(InputError, match="for the mode 'bonus', but its folder has no such file"):
        open_run(published)
    saved(published, '{"modes": [{"name": "base"', "index.json")
    with pytest.raises(InputError, match="not a whole index"):
        open_run(published)
