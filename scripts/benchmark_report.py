"""Time the command's help, and the drawing and writing of the demo's report.

Prints a Markdown table. Each figure is the median of fresh processes.
"""

import pickle
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from gia_dist.jobs.demo import demo

REPEATS = 7

WRITE_REPORT = """
import pickle, sys, time
result = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
from gia_dist import report
report.write(result, sys.argv[1])
print(time.perf_counter() - start)
"""


def help_seconds() -> float:
    start = time.perf_counter()
    subprocess.check_output([sys.executable, "-m", "gia_dist", "verify", "--help"])
    return time.perf_counter() - start


def report_seconds(result: bytes, folder: str) -> float:
    return float(
        subprocess.check_output([sys.executable, "-c", WRITE_REPORT, folder], input=result)
    )


def main() -> None:
    result = pickle.dumps(demo())
    helping = statistics.median(help_seconds() for _ in range(REPEATS))
    with TemporaryDirectory() as folder:
        writing = statistics.median(report_seconds(result, folder) for _ in range(REPEATS))
        size = Path(folder, "report.html").stat().st_size
    print("| step | measured | limit |\n|---|---|---|")
    print(f"| `gia verify --help`, whole process | {helping:.2f} s | 0.3 s |")
    print(f"| report and JSON, imports included | {writing:.2f} s | 1 s |")
    print(f"| size of the demo's report | {size / 1e6:.2f} MB | 2 MB |")


if __name__ == "__main__":
    main()
