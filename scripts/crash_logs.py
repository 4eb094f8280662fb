"""Runs of a crash game, in every layout and format that can be read.

The game is unlike the simulators': thousands of distinct prizes, a tail with no mean to speak of,
stakes to the cent, and sessions of very uneven length.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

RTP = 0.97


def rounds(spins: int, seed: int) -> pa.Table:
    random = np.random.default_rng(seed)
    lengths = np.ceil(random.lognormal(4, 1.3, spins // 50 + 100)).astype(int)
    session = np.repeat(np.arange(len(lengths)), lengths)[:spins]
    spin = np.arange(spins) - (np.cumsum(lengths) - lengths)[session] + 1
    stake = (0.1 + random.lognormal(size=len(lengths))).round(2)[session]
    target = np.minimum(1.01 + random.pareto(1.1, spins), 1000).round(2)
    win = (stake * target * (random.random(spins) < RTP / target)).round(4)
    return pa.table({"session": session, "spin": spin, "stake": stake, "win": win})


def thesis(log: pa.Table) -> pa.Table:
    frame = log.to_pandas()
    balance = (frame["win"] / frame["stake"] - 1).groupby(frame["session"]).cumsum()
    points = frame.assign(balance=balance.round(-1).astype(int))[frame["spin"] % 10 == 0]
    columns = points["session"], points["spin"] // 10, points["balance"]
    return pa.table(list(map(np.array, columns)), ["Gip_id", "Time", "Win_ratio"])


def stake_sample(log: pa.Table) -> pa.Table:
    payout = np.rint(100 * log["win"].to_numpy() / log["stake"].to_numpy()).astype(int)
    return pa.table({"id": np.arange(len(log)), "weight": np.ones(len(log), int), "payout": payout})


def stake_table(log: pa.Table) -> pa.Table:
    return stake_sample(log).set_column(1, "weight", pa.array(1 + np.arange(len(log)) % 7))


def books(log: pa.Table) -> pa.Table:
    return stake_sample(log).select([0, 2]).rename_columns(["id", "payoutMultiplier"])


def live_log(log: pa.Table) -> pa.Table:
    """Named players who play at the same time, in the order of the clock."""
    session, spin = log["session"].to_numpy(), log["spin"].to_numpy()
    moment = (1_800_000_000 + 7 * session + 5 * spin).astype("datetime64[s]")
    name = pc.binary_join_element_wise("player", log["session"].cast(pa.string()), "-")
    mode = pa.array(["manual", "auto", "turbo"]).take(session % 3)
    table = pa.table({"user": name, "time": moment, "mode": mode, "bet": log[2], "win": log[3]})
    return table.take(np.argsort(moment, kind="stable"))


def free_games(log: pa.Table) -> pa.Table:
    is_free = log["spin"].to_numpy() % 20 == 0
    return log.set_column(2, "stake", pa.array(np.where(is_free, 0, log["stake"].to_numpy())))


SHAPES: dict[str, Callable[[pa.Table], pa.Table]] = {
    "rounds": lambda log: log,
    "thesis": thesis,
    "stake-sample": stake_sample,
    "stake-table": stake_table,
    "books": books,
    "live-log": live_log,
    "free-games": free_games,
    "no-sessions": lambda log: log.select(["stake", "win"]),
    "one-spin-sessions": lambda log: log.set_column(0, "session", pa.array(np.arange(len(log)))),
    "shuffled": lambda log: log.take(np.random.default_rng(0).permutation(len(log))),
}


def write(table: pa.Table, path: Path) -> None:
    """In the format that the name says. With no suffix, as a folder of 100 files."""
    if not path.suffix:
        path.mkdir()
        size = -(-len(table) // 100)
        for start in range(0, len(table), size):
            write(table[start : start + size], path / f"{start}.parquet")
    elif path.suffix == ".parquet":
        parquet.write_table(table, path)
    else:
        with pa.output_stream(path) as stream:
            if ".jsonl" in path.suffixes:
                stream.write(table.to_pandas().to_json(orient="records", lines=True).encode())
            elif ".commas" in path.suffixes:
                stream.write(table.to_pandas().to_csv(sep=";", decimal=",", index=False).encode())
            else:
                delimiter = "\t" if ".tsv" in path.suffixes else ","
                csv.write_csv(
                    table, stream, csv.WriteOptions(delimiter=delimiter, quoting_style="none")
                )


def saved(folder: Path, name: str, spins: int, seed: int) -> Path:
    """The run of this name, a shape and a suffix such as `thesis.csv`, written once."""
    path = folder / f"{spins}-{seed}-{name}"
    if not path.exists():
        write(SHAPES[name.partition(".")[0]](rounds(spins, seed)), path)
    return path
