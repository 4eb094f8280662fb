"""Made-up logs, an obvious reader of them, and the same view of an opened run."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa

from gia_dist.engine import InlineEngine
from gia_dist.jobs.profiling import open_profiles
from gia_dist.runs.block import Block
from gia_dist.runs.formats.pipes import as_pipe
from gia_dist.runs.logged import BLANK, FIRST_TEXT, ROUND
from gia_dist.runs.opening import list_sides, plan_run, read_run
from gia_dist.runs.partition.scan import Pace
from gia_dist.runs.plans import list_sources
from gia_dist.runs.run import Run
from gia_dist.settings import Settings

FORMATS = ("csv", "tsv", "jsonl", "parquet", "csv.gz", "csv.zst", "jsonl.gz")


def rounds_log(seed=0, sessions=30, longest=40, free=0.0, text_ids=False):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, longest + 1, sessions)
    session = np.repeat(np.arange(1, sessions + 1), lengths)
    stake = random.choice([0.5, 1.0, 2.0], len(session))
    return pd.DataFrame(
        {
            "session": [f"p{number:x}" for number in session] if text_ids else session,
            "spin": np.concatenate([np.arange(1, length + 1) for length in lengths]),
            "stake": np.where(random.random(len(session)) < free, 0.0, stake),
            "win": stake * random.choice([0, 0, 0, 0, 0.5, 1, 2, 4.25], len(session)),
            "mode": random.choice(["base", "bonus"], len(session)),
        }
    )


def thesis_log(seed=0, sessions=30, longest=40):
    log = rounds_log(seed, sessions, longest)
    steps = 10 * np.random.default_rng(seed).choice([-1, -1, -1, 0, 1, 2], len(log))
    balance = pd.Series(steps).groupby(log["session"]).cumsum()
    return pd.DataFrame({"Gip_id": log["session"], "Time": log["spin"], "Win_ratio": balance})


def write(log, path, row_group=37):
    kind, _, packing = path.name.partition(".")[2].partition(".")
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "parquet":
        log.to_parquet(path, index=False, row_group_size=row_group)
        return path
    if kind == "jsonl":
        text = "".join(json.dumps(row) + "\n" for row in log.to_dict("records"))
    else:
        text = log.to_csv(index=False, sep="\t" if kind == "tsv" else ",")
    pack = {"": bytes, "gz": gzip.compress, "zst": lambda data: pa.compress(data, "zstd", True)}
    path.write_bytes(pack[packing](text.encode()))
    return path


def expected_sessions(log):
    """Each session's net results, in plain Python."""
    sessions = {}
    if "Win_ratio" in log:
        last = {}
        for row in log.sort_values("Time").itertuples():
            time, balance = last.get(row.Gip_id, (0, 0))
            if row.Time == time + 1:
                sessions.setdefault(str(row.Gip_id), []).append(row.Win_ratio - balance)
            last[row.Gip_id] = (row.Time, row.Win_ratio)
        return sessions
    for row in (log.sort_values("spin", kind="stable") if "spin" in log else log).itertuples():
        name = str(row.session) if "session" in log else None
        if row.stake:
            sessions.setdefault(name, []).append([row.stake, row.win])
        elif name in sessions:
            sessions[name][-1][1] += row.win
    return {name: [win / stake - 1 for stake, win in spins] for name, spins in sessions.items()}


class AllUnits:
    """A reduction that keeps everything."""

    def expecting(self, steps, longest):
        return self

    def chunk(self, block):
        assert len(block)
        assert block.lengths.min() > 0
        return block

    def combine(self, blocks):
        return Block.concat(blocks)


def read(source, engine=None, **settings):
    """The run, and all its units in one block, by session and position."""
    engine, parsed = engine or InlineEngine(), Settings.parse(settings)
    source = as_pipe(source) or source
    [side], [listing] = list_sides(1, parsed), list_sources([source])
    plan = plan_run(engine, source, listing, parsed.for_side(side), parsed.block_spins)
    if isinstance(plan, Run):
        return plan, None
    pace = Pace(parsed.block_spins, 3, engine.memory // 5)
    run, future = read_run(engine, source, plan, AllUnits(), pace, side)
    block = engine.gather([future])[0].result
    assert (len(set(block.keys)), len(block), len(block.net)) == (run.units, run.units, run.steps)
    return run, block.take(np.lexsort((block.starts, block.codes)))


def open_run(source, **settings):
    return read(source, **settings)[0]


def open_runs(*sources, **settings):
    return [own.run for own in open_profiles(InlineEngine(), sources, Settings.parse(settings))]


def sessions_of(block):
    sessions = {}
    for unit in np.argsort(block.starts, kind="stable"):
        steps = sessions.setdefault(block.sessions[unit].as_py(), [])
        assert len(steps) == block.starts[unit]
        steps += block.net[block.offsets[unit] : block.offsets[unit + 1]].tolist()
    return sessions


def contents(block):
    return {
        name: part.to_pylist() if isinstance(part, pa.Array) else np.asarray(part).tolist()
        for name, part in (vars(block) | {"ids": block.sessions}).items()
        if name != "logged"
    }


def logged_values(block):
    """Each logged column's values, with None for a blank."""

    def spell(column, key):
        return None if key == BLANK else column.labels[key] if key >= FIRST_TEXT else key

    return {
        slot: [spell(column, key) for key in column.keys[column.codes].tolist()]
        for slot, column in block.logged.columns.items()
        if slot != ROUND
    }


def rtp(block):
    return 1 + np.average(block.net, weights=block.stake)


def saved(folder, text, name="run.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path
