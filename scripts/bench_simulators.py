"""How much of two cores' time goes to a simulator, and whether memory grows. Prints a table.

python -m scripts.bench_simulators [--spins 5e7]

Each row is a whole `gia` command. Run it on a quiet machine with two cores.
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts import paced_simulator
from scripts.measuring import print_table, run_gia

CORES, TARGET = 2, 0.8


def make_command(*stream: str) -> str:
    script = paced_simulator.__file__
    return shlex.join([sys.executable, "-I", "-S", script, "{seed}", "{spins}", *stream])


def list_jobs(stored: Path, spins: int) -> Iterator[tuple[str, int, list[Any]]]:
    """Each with its name, and the spins that it simulates in all."""
    for size in (spins // 2, spins):
        yield (
            "profile",
            size,
            ["profile", "--command", make_command(), "--spins", size, "-o", stored],
        )
    sizes = "--min-spins", spins, "--max-spins", spins
    replay = ["verify", stored, "--candidate-command", make_command(), *sizes]
    yield "verify, a replay of that profile", spins, replay
    both = "--baseline-command", make_command(), "--candidate-command", make_command("b")
    sizes = "--min-spins", spins // 2, "--max-spins", spins // 2
    yield "verify, two simulators with other streams", spins, ["verify", *both, *sizes]


def measure(name: str, spins: int, words: list[Any]) -> list[str]:
    usage, own = run_gia(*words, "--workers", CORES), spins / paced_simulator.SPINS_A_SECOND
    share = own / (CORES * usage.seconds)
    shares = f"{own / usage.cpu_seconds:.0%}", f"{share:.0%}", f"{share / TARGET:.2f}"
    return [name, f"{spins:,}", f"{usage.seconds:.1f}", *shares, f"{usage.peak_bytes / 1e6:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spins", type=float, default=5e7)
    spins = int(parser.parse_args().spins)
    heads = ["job", "spins", "seconds", "simulator's share of processor time", "of both cores"]
    with tempfile.TemporaryDirectory() as folder:
        stored = Path(folder, "released.gia")
        for _, _, words in list_jobs(stored, 500_000):
            run_gia(*words)  # It compiles any kernels that are missing.
        rows = (measure(*job) for job in list_jobs(stored, spins))
        print_table([*heads, "over the target of 80%", "peak MB"], rows)


if __name__ == "__main__":
    main()
