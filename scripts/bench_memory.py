"""Peak memory of awkward runs, with `--memory 2GB` and otherwise the default settings.

python -m scripts.bench_memory FOLDER [CASE ...]

The runs are written into FOLDER once, and need about 1 GB there.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from scripts.measuring import print_table, run_gia

MEMORY = 2e9
Words = list[Any]


def make_spins(seed: int, rows: int) -> pa.Table:
    random = np.random.default_rng(seed)
    wins = random.geometric(0.05, rows) / 5 * (random.random(rows) < 0.24)
    session, spin = np.divmod(np.arange(rows), 500)
    return pa.table({"session": session, "spin": spin, "stake": np.ones(rows), "win": wins})


def write_pair(path: Path, make: Callable[[int], pa.Table], **options: Any) -> Words:
    paths = [path / side / "game.parquet" for side in ("baseline", "candidate")]
    for seed, own in enumerate(paths):
        if not own.exists():
            own.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(make(seed), own, **options)
    return paths


def one_row_group(folder: Path) -> Words:
    rows = 60_000_000
    paths = write_pair(folder / "group", lambda seed: make_spins(seed, rows), row_group_size=rows)
    return ["verify", *paths]


def many_by_values(folder: Path, rows: int = 10_000_000) -> Words:
    def make(seed: int) -> pa.Table:
        return make_spins(seed, rows).append_column("code", pa.arange(0, rows).cast(pa.string()))

    return ["verify", *write_pair(folder / f"by-{rows}", make), "--by", "code"]


def fewer_by_values(folder: Path) -> Words:
    return many_by_values(folder, 1_000_000)


def uuid_sessions(folder: Path) -> Words:
    def make(seed: int, rows: int = 10_000_000) -> pa.Table:
        digits = np.frombuffer(np.random.default_rng(seed).bytes(18 * rows).hex().encode(), "S1")
        digits = digits.reshape(rows, 36).copy()
        digits[:, [8, 13, 18, 23]] = b"-"
        ids = pa.array(digits.view("S36").ravel()).cast(pa.string())
        return make_spins(seed, rows).drop_columns("spin").set_column(0, "session", ids)

    return ["verify", *write_pair(folder / "uuid", make)]


def _ordinary_pair(folder: Path) -> Words:
    return write_pair(folder / "ordinary", lambda seed: make_spins(seed, 30_000_000))


def sixteen_threads(folder: Path) -> Words:
    return ["verify", *_ordinary_pair(folder), "--workers", 16]


def catalogue(folder: Path) -> Words:
    return ["catalogue", *(path.parent for path in _ordinary_pair(folder))]


CASES = {
    "row-group": ("one Parquet row group of 60 million rows a run", one_row_group),
    "by": ("`--by` with 10 million values", many_by_values),
    "by-fewer": ("`--by` with 1 million values", fewer_by_values),
    "uuid": ("10 million sessions a run, with UUIDs as text", uuid_sessions),
    "threads": ("16 threads, on 2 x 30 million spins", sixteen_threads),
    "catalogue": ("a catalogue with a game of 2 x 30 million spins", catalogue),
}


def measure(folder: Path, case: str) -> list[str]:
    title, prepare = CASES[case]
    with tempfile.TemporaryDirectory() as out:
        usage = run_gia(*prepare(folder), "--out", out, "--memory", f"{MEMORY / 1e9:g}GB")
    peak = usage.peak_bytes
    return [title, f"{usage.seconds:.1f}", f"{peak / 1e9:.2f} GB", f"{peak / MEMORY:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    options = parser.parse_args()
    rows = (measure(options.folder, case) for case in options.cases or CASES)
    print_table(["case", "seconds", "peak memory", "of the limit"], rows)


if __name__ == "__main__":
    main()
