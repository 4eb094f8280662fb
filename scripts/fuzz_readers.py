"""Read damaged files. Each must give a run or a GiaError, and nothing else, within a time limit.

    python -m scripts.fuzz_readers --files 100000

File N depends only on N, so `--first N --files 1 --keep FOLDER` gives a failure back.
"""

import argparse
import faulthandler
import gzip
import io
import json
import random
import re
import shutil
import sys
import tempfile
import traceback
import uuid
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from gia_dist.engine import InlineEngine
from gia_dist.errors import GiaError
from gia_dist.jobs.profiling import open_profiles
from gia_dist.settings import Settings

SECONDS_A_FILE = 120  # The first files wait for numba.
TOKENS = [
    *(bytes([byte]) for byte in b'\0\n\r\t ",;|.-+%:/[]{}\\\xff\xa0e09'),
    *b"NaN inf null true 1e999 1e-320 -0 0.0 99999999999999999999 1,234 {} [] \\ud800".split(),
    *b"win stake count probability balance currency mode id BET 31/02/2026 0001-01-01".split(),
    *(b"1 in 0", b"1/0", b"", b"\r\n", b"\n\n", b'""', b"\xef\xbb\xbf", b"\xc2\xa0", b"9" * 400),
]


@dataclass(frozen=True)
class Sample:
    name: str
    data: bytes
    settings: dict[str, Any] = field(default_factory=dict)


def make_samples() -> list[Sample]:
    rng = np.random.default_rng(0)
    session, spin = np.divmod(np.arange(36), 9)
    stake = rng.choice([0.5, 1, 2], 36)
    win = stake * rng.choice([0, 0, 1, 2.5], 36)
    log = pd.DataFrame({"session": session, "spin": spin + 1, "stake": stake, "win": win})
    bets = log.drop(columns="win")
    balance = (win - stake).cumsum()
    times = pd.date_range("2026-03-12", periods=36, freq="197min")
    prizes = pd.DataFrame({"payout": [0, 1, 5, 50]})
    frames = {
        "rounds": log,
        "labels": log.assign(session="p" + log["session"].astype(str), mode="a", currency="EUR"),
        "outcomes": log.assign(
            stops=[[number % 7, number % 5, 3] for number in range(36)],
            symbol=["king", "00", None] * 12,
            triggered=win > stake,
            base_win=win / 2,
            feature_win=win / 2,
        ),
        "net": pd.DataFrame({"reward": win / stake - 1}),
        "thesis": pd.DataFrame({"Gip_id": session, "Time": spin + 1, "Win_ratio": balance}),
        "balance": bets.assign(balance=100 + balance),
        "multiplier": bets.assign(multiplier=win / stake),
        "iso": log.drop(columns="spin").assign(time=times.astype(str)),
        "dates": log.drop(columns="spin").assign(time=times.strftime("%d/%m/%Y %I:%M %p")),
        "months": log.drop(columns="spin").assign(time=times.strftime("%a, %d %b %Y %H:%M GMT")),
        "ledger": bets.assign(type=["BET", "WIN"] * 18).rename(columns={"stake": "amount"}),
        "odds": prizes.assign(probability=[0.646, 0.25, 0.1, 0.005]),
        "chances": prizes.assign(chance=["64.5%", "1 in 4", "1/10", "0.005"], mode="base"),
        "weights": prizes.assign(weight=[12.9, 5, 2, 0.1], bet=1),
        "counts": prizes.assign(count=[645, 250, 100, 5]),
        "books": pd.DataFrame({"id": range(36), "payoutMultiplier": (100 * win).astype(int)}),
    }
    samples = []
    for name, frame in frames.items():
        samples += [
            Sample(f"{name}.csv", frame.to_csv(index=False).encode()),
            Sample(f"{name}.txt", frame.to_csv(index=False, sep=";", decimal=",").encode()),
            Sample(f"{name}.jsonl", frame.to_json(orient="records", lines=True).encode()),
            Sample(f"{name}.parquet", write_parquet(pa.Table.from_pandas(frame))),
        ]
    nested = [{"user": {"id": r.session}, "result": r._asdict()} for r in log.itertuples()]
    ids = pa.array([uuid.UUID(int=int(number)).bytes for number in session], pa.uuid())
    typed = pa.table(
        {"session": ids, "time": times, "net": pa.array(win - 1).cast(pa.decimal64(9, 2))}
    )
    lookup = "".join(f"{row},{1 + row % 3},{int(100 * w)}\n" for row, w in enumerate(win))
    index = {"modes": [{"name": "base", "cost": 1.0, "weights": "lookUpTable_base_0.csv"}]}
    log.to_excel(workbook := io.BytesIO(), index=False)
    return [
        *samples,
        Sample("array.json", json.dumps(nested, indent=1).encode()),
        Sample("nested.jsonl", "\n".join(map(json.dumps, nested)).encode()),
        Sample("nested.parquet", write_parquet(pa.Table.from_pylist(nested))),
        Sample("typed.parquet", write_parquet(typed), {"by": "session"}),
        Sample("lookUpTable_base_0.csv", lookup.encode()),
        Sample("weighted.csv", lookup.encode()),
        Sample("index.json", json.dumps(index).encode()),
        Sample("run.xlsx", workbook.getvalue()),
        Sample("sums.csv", log.to_csv().encode(), {"column": "win=win+stake", "na_is_loss": True}),
        Sample("numbers.csv", log.to_csv(header=False).encode(), {"column": ["stake=4", "win=5"]}),
    ]


def write_parquet(table: pa.Table) -> bytes:
    parquet.write_table(table, data := io.BytesIO(), row_group_size=25, compression="none")
    return data.getvalue()


def damage(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(data) + 1)
        stop = min(len(data), start + rng.choice([1, 1, 4, 30, 300]))
        match rng.randrange(8):
            case 0:
                data = data[:start]
            case 1:
                data = data[:start] + data[stop:]
            case 2:
                data = data[:stop] + data[start:]
            case 3:
                data = data[:start] + rng.randbytes(stop - start) + data[stop:]
            case 4:
                data = data[:start] + rng.choice(TOKENS) + data[start:]
            case 5:
                lines = data.splitlines(keepends=True) or [b""]
                lines.insert(rng.randrange(len(lines)), rng.choice(lines))
                data = b"".join(lines)
            case _:
                cells = [match.span() for match in re.finditer(rb"[\w.-]+", data)]
                start, stop = rng.choice(cells or [(0, 0)])
                data = data[:start] + rng.choice(TOKENS) + data[stop:]
    return data


def make_file(sample: Sample, rng: random.Random) -> bytes:
    """Damage that moves bytes breaks a binary file at once, so most of that is done in place."""
    if sample.name.endswith(".parquet") and rng.random() < 0.9:
        data = bytearray(sample.data)
        for _ in range(rng.choice([1, 1, 2, 5])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        return bytes(data)
    if sample.name.endswith(".xlsx") and rng.random() < 0.9:
        source, packed = zipfile.ZipFile(io.BytesIO(sample.data)), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as target:
            for name in source.namelist():
                data = source.read(name)
                target.writestr(name, damage(data, rng) if "sheet1" in name else data)
        return packed.getvalue()
    if rng.random() < 0.9:
        return damage(sample.data, rng)
    pack = rng.choice(
        [lambda data: gzip.compress(data, mtime=0), lambda data: pa.compress(data, "zstd", True)]
    )
    return pack(damage(sample.data, rng)) if rng.random() < 0.5 else damage(pack(sample.data), rng)


def read(path: Path, settings: dict[str, Any], rng: random.Random) -> None:
    engine = InlineEngine(memory=rng.choice([1, 10**9]))
    blocks = {"block_spins": rng.choice([10, 10**6, 10**6])}
    [opened] = open_profiles(engine, [path], Settings.parse(settings | blocks))
    run, found = opened.run, engine.gather([opened.future])[0].statistics
    if found:
        assert found.steps == found.sums.steps == run.steps
        assert np.isfinite(found.sample.block.net).all()
    for table in run.tables.values():
        assert np.isfinite(table.net).all() and abs(table.probability.sum() - 1) < 1e-9
        assert ((table.low <= table.probability) & (table.probability <= table.high)).all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the files that fail")
    options = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    faulthandler.enable()
    samples, outcomes = make_samples(), Counter()
    lookup = next(sample for sample in samples if sample.name.startswith("lookUpTable"))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(options.first, options.first + options.files):
            rng = random.Random(number)
            sample = rng.choice(samples)
            (Path(folder) / lookup.name).write_bytes(lookup.data)
            (path := Path(folder) / sample.name).write_bytes(make_file(sample, rng))
            print(f"\r{number}", end=" ", file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(SECONDS_A_FILE, exit=True)
            try:
                read(path, sample.settings, rng)
                outcomes["read"] += 1
            except GiaError:
                outcomes["refused"] += 1
            except Exception:
                outcomes["failed"] += 1
                print(f"File {number}, from {sample.name}:\n{traceback.format_exc(-3)}", flush=True)
                if options.keep:
                    shutil.copy(path, options.keep / f"{number}-{sample.name}")
    faulthandler.cancel_dump_traceback_later()
    print(", ".join(f"{outcomes[name]:,} {name}" for name in ("read", "refused", "failed")))
    sys.exit(bool(outcomes["failed"]))


if __name__ == "__main__":
    main()
