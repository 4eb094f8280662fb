"""How fast `simulate` writes each game, and how long its kernels take to compile.

    python -m scripts.bench_simulate [--spins 20000000]

A rate is spins over the processor time of the whole job (playing, encoding, writing and Dask), so
it is a rate for one core. The rates by the clock use all the cores.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from gia_dist import simulate
from gia_dist.games import play
from gia_dist.games.names import ALL_GAMES
from scripts.measuring import print_table

OUTPUTS = [(layout, suffix) for layout in ("rounds", "thesis") for suffix in ("parquet", "csv")]

FIRST_PLAY = """
import sys, time
from gia_dist.games import play
start = time.process_time()
play(sys.argv[1], 10)
print(time.process_time() - start)
"""


def compile_seconds(game):
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_PLAY, game]
        return float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))


def rates(job, *args, spins, **options):
    """Millions of spins a second, for one core and by the clock."""
    job(*args, spins=1000, **options)
    processor, clock = time.process_time(), time.perf_counter()
    job(*args, spins=spins, **options)
    millions = spins / 1e6
    return millions / (time.process_time() - processor), millions / (time.perf_counter() - clock)


def row(game, spins, folder):
    cells = [game, f"{rates(play, game, spins=spins)[0]:.1f}"]
    for layout, suffix in OUTPUTS:
        path = Path(folder, f"run.{suffix}")
        core, clock = rates(simulate, game, path, spins=spins, layout=layout)
        cells.append(f"{core:.1f} ({clock:.1f})")
    return [*cells, f"{compile_seconds(game):.1f} s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--spins", type=int, default=20_000_000)
    spins = parser.parse_args().spins

    print(f"Million spins a second a core (by the clock, on {os.cpu_count()} cores).\n")
    heads = ["game", "in memory", *map(", ".join, OUTPUTS), "compiling"]
    with TemporaryDirectory() as folder:
        print_table(heads, (row(game, spins, folder) for game in ALL_GAMES))


if __name__ == "__main__":
    main()
