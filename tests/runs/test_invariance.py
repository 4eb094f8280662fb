"""The units depend on the data alone: not on order, files, blocks, format, memory or workers."""

import numpy as np
import pyarrow as pa
import pytest

from gia_dist.arrays import offsets_of
from gia_dist.engine import InlineEngine, connect
from gia_dist.runs.partition import bundles, exchange, reducing, scan, stretches
from gia_dist.runs.schema.ids import find_spans
from gia_dist.runs.schema.ordering import OrderCounts
from gia_dist.settings import Settings
from tests.processes import Cluster, wait_until
from tests.runs.logs import (
    FORMATS,
    contents,
    expected_sessions,
    read,
    rounds_log,
    sessions_of,
    thesis_log,
    write,
)

LOGS = {
    "sessions": lambda seed: rounds_log(seed),
    "text ids": lambda seed: rounds_log(seed, text_ids=True),
    "free games": lambda seed: rounds_log(seed, free=0.4),
    "few long sessions": lambda seed: rounds_log(seed, 3, 400, free=0.1),
    "single spins": lambda seed: rounds_log(seed, 500, 1),
    "no sessions": lambda seed: rounds_log(seed, 1, 900).drop(columns="session"),
    "lost rounds": lambda seed: LOGS["no sessions"](seed).sample(frac=0.9, random_state=seed),
    "thesis": lambda seed: thesis_log(seed),
    "thesis with gaps": lambda seed: thesis_log(seed, 4, 300).sample(frac=0.9, random_state=seed),
}


class CountingEngine(InlineEngine):
    tasks = 0

    def submit(self, function, *args):
        self.tasks += 1
        return super().submit(function, *args)


def in_some_order(log, random):
    columns = [name for name in ("session", "Gip_id", "spin", "Time") if name in log]
    log = log.sort_values(columns)
    orders = [log, log[::-1], log.sort_values(columns[-1]), log.iloc[random.permutation(len(log))]]
    return orders[random.integers(len(orders))]


def in_some_files(log, folder, random):
    cuts = [0, *sorted(random.integers(1, len(log), random.integers(3))), len(log)]
    for number, rows in enumerate(map(slice, cuts, cuts[1:])):
        if len(log[rows]):
            write(log[rows], folder / f"part-{9 + number}.{random.choice(FORMATS)}")
    return folder


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", LOGS)
def test_any_order_split_format_and_block_size_gives_the_same_units(kind, seed, tmp_path):
    random = np.random.default_rng([seed, len(kind)])
    log = LOGS[kind](seed)
    by = "mode" if "mode" in log else None
    run, block = read(log, by=by)
    assert sessions_of(block) == expected_sessions(log)

    folder = in_some_files(in_some_order(log, random), tmp_path, random)
    engine = InlineEngine(memory=1) if seed % 2 else InlineEngine()
    other, units = read(folder, engine, by=by, block_spins=int(random.integers(40, 300)))
    assert contents(units) == contents(block)
    assert (other.sessions, other.reading.notes) == (run.sessions, run.reading.notes)


@pytest.mark.parametrize("columns", [["session", "stake", "win"], ["stake", "win"]])
@pytest.mark.parametrize("block_spins", [7, 100, 10_000])
def test_without_an_order_column_the_rows_order_is_the_data(columns, block_spins, tmp_path):
    log = rounds_log(1, 12, 20, free=0.2).sample(frac=1, random_state=0)[columns]
    _, block = read(write(log, tmp_path / "run.csv"), block_spins=block_spins)
    assert sessions_of(block) == expected_sessions(log)


@pytest.mark.parametrize("kind", ["free games", "thesis"])
def test_a_piece_may_be_one_row(kind, tmp_path):
    log = LOGS[kind](3).head(70)
    _, block = read(write(log, tmp_path / "run.csv"), block_spins=1)
    assert sessions_of(block) == expected_sessions(log)


def test_worker_processes_read_what_one_thread_does(tmp_path):
    log = rounds_log(5, free=0.1, text_ids=True)
    expected = contents(read(log, by="mode")[1])
    sources = [log, write(log, tmp_path / "a.csv.gz"), write(log[::-1], tmp_path / "b.jsonl")]
    sources.append(write(log.sample(frac=1, random_state=0), tmp_path / "c.parquet"))
    with (
        Cluster(tmp_path, workers=2) as cluster,
        connect(Settings(scheduler=cluster.address)) as engine,
    ):
        wait_until(lambda: len(engine.client.nthreads()) == 2)
        for source in sources:
            assert contents(read(source, engine, by="mode", block_spins=150)[1]) == expected


@pytest.mark.parametrize("text_ids", [False, True])
def test_sessions_that_straddle_pieces_and_files_are_not_shuffled(text_ids, tmp_path, monkeypatch):
    monkeypatch.delattr(scan, "shuffle")
    log = rounds_log(2, 200, 10, text_ids=text_ids)
    write(log[:500], tmp_path / "a.csv")
    write(log[500:], tmp_path / "b.parquet")
    assert sessions_of(read(tmp_path, block_spins=100)[1]) == expected_sessions(log)


@pytest.mark.parametrize("head_rows", [150, 10**6])
@pytest.mark.parametrize("text_ids", [False, True])
def test_a_session_that_returns_in_a_later_piece_is_found(
    text_ids, head_rows, tmp_path, monkeypatch
):
    monkeypatch.setattr(scan, "HEAD_ROWS", head_rows)
    monkeypatch.setattr(reducing, "MOST_RISING", 20)
    log = rounds_log(2, 200, 10, text_ids=text_ids)
    log.loc[len(log) - 50, ["session", "spin"]] = "p9" if text_ids else 9, 99
    run, block = read(write(log, tmp_path / "run.csv"), block_spins=200)
    assert sessions_of(block) == expected_sessions(log)
    assert run.sessions == log["session"].nunique()


def test_a_shuffle_in_several_stages_gives_the_same_units(tmp_path, monkeypatch):
    monkeypatch.setattr(exchange, "WIDTH", 3)
    log = rounds_log(4, free=0.2)
    path = write(log.sample(frac=1, random_state=0), tmp_path / "run.csv")
    assert contents(read(path, block_spins=40)[1]) == contents(read(log)[1])


def test_only_the_very_long_of_many_sessions_are_cut(monkeypatch):
    monkeypatch.setattr(stretches, "LONGEST_SESSION", 60)
    log = rounds_log(0, 40, 100)
    _, block = read(log, block_spins=170)
    lengths = log.groupby("session").size()
    assert len(block) == len(lengths) + (lengths > 60).sum()
    assert sessions_of(block) == expected_sessions(log)


@pytest.mark.parametrize("memory", [1, 10**9])
@pytest.mark.parametrize("kind", ["text ids", "free games", "few long sessions", "thesis"])
def test_many_small_files_share_tasks_and_give_the_same_units(kind, memory, tmp_path):
    log = LOGS[kind](0)
    for number, rows in enumerate(np.array_split(np.arange(len(log)), 40)):
        write(log.iloc[rows], tmp_path / f"{number}.{FORMATS[number % len(FORMATS)]}")
    engine = CountingEngine(memory)
    assert contents(read(tmp_path, engine)[1]) == contents(read(log)[1])
    assert engine.tasks < 25


@pytest.mark.parametrize("seed", range(20))
def test_the_count_rank_an_order_is_counted_within_fragments(seed):
    random = np.random.default_rng(seed)
    offsets = offsets_of(random.integers(1, random.choice([2, 5, 60]), 600))
    order = random.integers(-1, 3, offsets[-1]).cumsum()
    steps = np.delete(np.diff(order), offsets[1:-1] - 1)
    course = OrderCounts.of(order, offsets)
    assert (course.falls, course.ties, course.leaps) == tuple(
        map(sum, (steps < 0, steps == 0, steps > 1))
    )

    ids = np.repeat(np.arange(600) % 7, np.diff(offsets))
    assert find_spans(pa.chunked_array([ids]), "id")[2].tolist() == offsets.tolist()


@pytest.mark.parametrize("kind", ["sessions", "free games", "few long sessions", "no sessions"])
@pytest.mark.parametrize("name", ["run.csv", "run.csv.gz", "run.parquet"])
def test_each_piece_of_a_run_in_order_is_read_once(kind, name, tmp_path, monkeypatch):
    loaded = []

    def load_rows(cells, *arguments):
        loaded.append(len(cells.table))
        return real(cells, *arguments)

    real, log = bundles.load_rows, LOGS[kind](1)
    expected = contents(read(log)[1])
    monkeypatch.setattr(bundles, "load_rows", load_rows)
    monkeypatch.setattr(reducing, "SMALLEST_BLOCK", 30)
    assert (
        contents(read(write(log, tmp_path / name), InlineEngine(1), block_spins=20)[1]) == expected
    )
    assert (sum(loaded), len(loaded) > 8) == (len(log), True)
