"""Every command and public function, on a small input and a large one.

    python -m scripts.bench_width FOLDER [WORD ...]

The runs are written into FOLDER once, and take about 2 GB. Words choose the rows that contain one.
A command is a whole process, report included. A function is a later call, with its imports done.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

import gia_dist
from gia_dist import density, extremes, ratio, report
from gia_dist.features import SoftImpute
from gia_dist.settings import list_fields
from scripts.crash_logs import saved
from scripts.measuring import print_table, timed

SMALL, LARGE = 10_000, 3_000_000
# For the options that hand their work to a slower library.
MEDIUM = 300_000

Work = Callable[[], object]
Case = tuple[str, int, Callable[[int], Work]]  # The name, the large size, and the work at a size.

FILES = (
    *("rounds.parquet", "rounds.csv", "rounds.tsv", "rounds.commas.csv", "rounds.jsonl"),
    *("rounds.csv.gz", "rounds.csv.zst", "rounds", "thesis.csv", "thesis.parquet"),
    *("stake-sample.csv", "stake-table.csv", "books.jsonl.zst", "live-log.csv"),
    *("free-games.parquet", "no-sessions.parquet", "one-spin-sessions.parquet", "shuffled.parquet"),
)
CALIBRATORS = next(s for s in list_fields() if s.name == "calibration").metadata["choices"]
OPTIONS: list[tuple[dict[str, Any], int]] = [
    *(({"calibration": name}, LARGE) for name in CALIBRATORS),
    ({"calibration_folds": 5}, LARGE),
    ({"series": "joined"}, LARGE),
    ({"length": 0}, LARGE),
    ({"length": 2000}, LARGE),
    ({"train_series": 2000}, LARGE),
    ({"tune": True}, LARGE),
    ({"estimator": "svm"}, LARGE),
    ({"estimator": "sklearn-extra-trees"}, MEDIUM),
    ({"estimator": "lstm"}, MEDIUM),
    ({"features": "tsfresh"}, MEDIUM // 10),
]


class Jobs:
    def __init__(self, folder: Path, out: Path) -> None:
        self.folder, self.out = folder, out

    def cases(self) -> Iterator[Case]:
        yield "`gia --help`", 0, lambda _: self.command("--help")
        yield "`gia demo`", 0, lambda _: self.command("demo", "--out", self.out)
        for job in ("verify", "summary", "outliers", "sweep", "catalogue", "simulate"):
            yield f"`gia {job}`", LARGE, partial(self.as_command, job)
            yield f"`{job}()`", LARGE, partial(self.as_function, job)
        for name in FILES:
            label = name if "." in name else f"{name}, 100 files"
            yield f"`verify()`: {label}", LARGE, partial(self.verify, name)
        yield (
            "`verify()`: live-log.csv, `by`",
            LARGE,
            partial(self.verify, "live-log.csv", by="mode"),
        )
        yield "`verify()`: a run against a table", LARGE, self.against_table
        yield "`verify()`: same seed", LARGE, partial(self.frames, pd.read_parquet, seeds=(1, 1))
        yield "`verify()`: pandas frames", LARGE, partial(self.frames, pd.read_parquet)
        yield "`verify()`: Dask frames", LARGE, partial(self.frames, dd.read_parquet)
        for options, spins in OPTIONS:
            [(name, value)] = options.items()
            yield f"`verify({name}={value!r})`", spins, partial(self.verify, FILES[0], **options)
        yield (
            "`report.write()`",
            LARGE,
            lambda n: partial(report.write, self.verify(FILES[0], n)(), self.out),
        )

    def pair(self, spins: int, name: str = FILES[0], seeds: tuple[int, int] = (1, 2)) -> list[Path]:
        return [saved(self.folder, name, spins, seed) for seed in seeds]

    def verify(self, name: str, spins: int, **options: Any) -> Work:
        return partial(gia_dist.verify, *self.pair(spins, name), **options)

    def against_table(self, spins: int) -> Work:
        table, run = self.pair(spins, "stake-table.csv")[0], self.pair(spins)[1]
        return partial(gia_dist.verify, table, run)

    def frames(self, read: Callable[[Path], Any], spins: int, seeds: tuple = (1, 2)) -> Work:
        return partial(gia_dist.verify, *map(read, self.pair(spins, seeds=seeds)))

    def arguments(self, job: str, spins: int) -> list[Any]:
        if job == "simulate":
            return ["roulette"]
        if job != "catalogue":
            return self.pair(spins)[: 1 if job == "summary" else 2]
        baseline, candidate = self.pair(spins)
        runs = f"baseline = '{baseline.resolve()}'\ncandidate = '{candidate.resolve()}'\n"
        (self.out / "games.toml").write_text(f"[games.a]\n{runs}[games.b]\n{runs}")
        return [self.out / "games.toml"]

    def as_function(self, job: str, spins: int) -> Work:
        further: dict[str, dict[str, Any]] = {
            "sweep": {"vary": {"trees": [20, 200]}},
            "simulate": {"output": self.out / "run.parquet", "spins": spins},
        }
        return partial(getattr(gia_dist, job), *self.arguments(job, spins), **further.get(job, {}))

    def as_command(self, job: str, spins: int) -> Work:
        words = [job, *self.arguments(job, spins)]
        if job == "simulate":
            return self.command(*words, "-o", self.out / "run.parquet", "--spins", spins)
        words += ["--vary", "trees=20,200"] if job == "sweep" else []

        def run() -> None:
            # A new folder, or a catalogue would find its results there.
            with TemporaryDirectory() as out:
                self.command(*words, "--out", out)()

        return run

    def command(self, *words: object) -> Work:
        def run() -> None:
            line = [sys.executable, "-m", "gia_dist", *map(str, words)]
            done = subprocess.run(line, capture_output=True, text=True)
            if done.returncode == 2:
                sys.exit(done.stderr)

        return run


def matrix(values: int, columns: int) -> np.ndarray:
    """Heavy-tailed columns that move together."""
    random, rows = np.random.default_rng(0), values // columns
    return random.standard_t(4, (rows, 3)) @ random.normal(size=(3, columns)) + random.normal(
        size=(rows, columns)
    )


def features(spins: int, lazily: bool = False) -> Work:
    walks = np.random.default_rng(0).standard_t(3, (spins // 150, 150)).cumsum(axis=1)
    series, time = np.divmod(np.arange(walks.size), 150)
    frame = pd.DataFrame({"id": series, "time": time, "balance": walks.ravel()})
    extract = partial(gia_dist.extract_features, column_id="id", column_sort="time")
    if lazily:
        parts = dd.from_pandas(frame, npartitions=4)
        return lambda: extract(parts).compute()
    return partial(extract, frame)


def impute(values: int) -> Work:
    gappy = matrix(values, 100)
    gappy[np.random.default_rng(1).random(gappy.shape) < 0.05] = np.nan
    return partial(SoftImpute().fit_transform, gappy)


def classifier(kind: type, values: int) -> Work:
    rows = matrix(values, 100)
    labels = rows[:, 0] + np.random.default_rng(1).normal(size=len(rows)) > 0
    return lambda: kind().fit(rows, labels).predict_proba(rows)


def detector(kind: type, values: int, columns: int = 10) -> Work:
    rows = matrix(values, columns)
    return lambda: kind().fit(rows).score_samples(rows)


def mass_volume(values: int) -> Work:
    rows = matrix(values, 10)
    return partial(extremes.mass_volume_curve, extremes.Damex().fit(rows).score_samples, rows)


def parts() -> Iterator[Case]:
    """Here a size counts the values in the input."""
    yield "`extract_features()`", LARGE, features
    yield "`extract_features()`: Dask frame", LARGE, partial(features, lazily=True)
    yield "`SoftImpute`", LARGE, impute
    grid = np.linspace(-20, 20, 512)
    yield "`kde()`", LARGE, lambda n: partial(density.kde, matrix(n, 1), grid)
    for distance in (density.wasserstein, density.jensen_shannon):
        yield (
            f"`{distance.__name__}()`",
            LARGE,
            lambda n, f=distance: partial(f, *matrix(2 * n, 2).T),
        )
    for kind in (ratio.FastExtraTreesClassifier, ratio.DensityRatioClassifier):
        yield f"`{kind.__name__}`", LARGE, partial(classifier, kind)
    for kind in (extremes.AngularMVSet, extremes.Damex, extremes.ExtremeDetector):
        yield f"`{kind.__name__}`", LARGE, partial(detector, kind)
    yield "`MinimumVolumeSet`", LARGE, partial(detector, extremes.MinimumVolumeSet, columns=3)
    standardise = extremes.RankStandardiser().fit_transform
    yield "`RankStandardiser`", LARGE, lambda n: partial(standardise, matrix(n, 10))
    yield "`mass_volume_curve()`", LARGE, mass_volume


def row(name: str, large: int, work_at: Callable[[int], Work]) -> list[str]:
    # The first of the small calls pays for imports and for loading kernels.
    small = f"{timed(work_at(SMALL), repeats=3)[0]:.3f}"
    return (
        [name, small, f"{large:,}", f"{timed(work_at(large))[0]:.2f}"]
        if large
        else [name, small, "", ""]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", default=[""])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as out:
        cases = [*Jobs(options.folder, Path(out)).cases(), *parts()]
        chosen = [case for case in cases if any(word in case[0] for word in options.words)]
        heads = ["", f"seconds at {SMALL:,}", "large size", "seconds"]
        print_table(heads, (row(*case) for case in chosen))


if __name__ == "__main__":
    main()
