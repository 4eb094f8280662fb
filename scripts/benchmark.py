"""gia-dist beside the fastest peers found, and beside itself, in one run and on equal cores.

    python -m scripts.benchmark [ROW ...] [--size 1] [--cores N] [--peers FOLDER] [--release FOLDER]

Against the peers: process, features, impute, trees, w1, kde. Against itself: spread (imputation on
one worker and on all), length (`length=0` and windows), and first (the very first run, against the
checkout of an earlier release in `--release`). By default all, which takes several minutes.
Times are by the clock, with kernels already compiled; the shorter ones are the best of a few.
`--size` scales the data: 1 is 2 x 5 million spins, and 10 million points for W1 and KDE.

The peers run in the virtual environment `--peers`, which is made if it is absent, because
fancyimpute needs an older scikit-learn. In the whole process they fit the thesis's ten forests a
case. `gia verify` shares forests between folds, and also runs its checks and writes its report.
"""

import argparse
import compileall
import json
import math
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from dask.system import CPU_COUNT
from sklearn.metrics import roc_auc_score
from threadpoolctl import OpenBLASController, threadpool_limits

import gia_dist
from gia_dist import density
from gia_dist.engine import connect
from gia_dist.features import SoftImpute, feature_matrix
from gia_dist.features.preprocessing import MAX_MISSING, ROUNDING, preprocess
from gia_dist.features.series import POINT_SPINS, make_series
from gia_dist.games import play
from gia_dist.jobs.featurize import BLOCK_SERIES
from gia_dist.ratio import FastExtraTreesClassifier
from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest
from gia_dist.settings import Settings
from scripts.crash_logs import saved
from scripts.measuring import print_table, timed
from scripts.peers import FOLDS, TREES, make_frame

HERE = Path(__file__).resolve().parent
RUNS = ((1, None), (2, "thesis"))  # Seed and fault.


class Bench:
    """Each row method yields (what, peer, its seconds, our seconds, how the results compare)."""

    def __init__(self, options, folder):
        size, self.cores, self.options, self.folder = options.size, options.cores, options, folder
        self.spins, self.points = int(5e6 * size), int(1e7 * size)

    @cached_property
    def python(self):
        return install_peers(self.options.peers.absolute())

    def run_peer(self, job, cores=None, **arrays):
        np.savez(self.folder / "input.npz", **arrays)
        command = [self.python, "-m", "scripts.peers", job, self.folder, str(cores or self.cores)]
        subprocess.run(command, check=True, stdout=sys.stderr, cwd=HERE.parent)
        with np.load(self.folder / "output.npz") as output:
            return float(output["seconds"]), output["result"]

    @cached_property
    def slot(self):
        """Standardised features of a slot's joined series, with their gaps; labels; folds."""
        runs = [play("slot", self.spins, seed, fault, layout="thesis") for seed, fault in RUNS]
        series = make_series(runs, POINT_SPINS, "joined", 500, FOLDS, seed=0)
        raw = feature_matrix(series.values, series.offsets)
        raw[np.isinf(raw)] = np.nan
        raw = raw[:, np.isnan(raw).mean(axis=0) <= MAX_MISSING]
        means, deviations = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0)
        varies = deviations > ROUNDING * np.abs(means)
        return (raw - means)[:, varies] / deviations[varies], series.run == 1, series.fold

    def process(self):
        paths = [str(self.folder / name) for name in ("baseline.csv", "candidate.csv")]
        for path, (seed, fault) in zip(paths, RUNS, strict=True):
            gia_dist.simulate(
                "slot", path, spins=self.spins, layout="thesis", seed=seed, fault=fault
            )
        install_peers(self.options.peers.absolute())  # Installing them is no part of their time.
        theirs, (_, (their_auc, _)) = timed(lambda: self.run_peer("process", paths=paths))
        for series in ("joined", "windows"):
            # The first of these also fills the cache of compiled kernels.
            ours, auc = timed(partial(self.verify, paths, series), repeats=3)
            what = f"whole process, 2 x {self.spins:,} spins, `--series {series}`"
            peers = "tsfresh-rs + fancyimpute + scikit-learn, joined"
            yield what, peers, theirs, ours, f"AUC {auc:.3f} against {their_auc:.3f}"

    def verify(self, paths, series):
        options = ["--series", series, "--workers", str(self.cores), "--out", self.folder / "out"]
        words = [sys.executable, "-m", "gia_dist", "verify", *paths, *options, "--json"]
        done = subprocess.run(words, capture_output=True, cwd=HERE.parent)
        if done.returncode not in (0, 1, 3):
            sys.exit(done.stderr.decode())
        return json.loads(done.stdout)["classifier"]["auc"]

    def features(self):
        run = play("slot", self.spins, layout="thesis")
        for points in (82, 233):
            series = make_series([run], POINT_SPINS, "windows", points * POINT_SPINS, 1, seed=0)
            curves = series.values.reshape(-1, points)
            theirs, shape = self.run_peer("features", curves=curves)
            options = {"column_id": "id", "column_sort": "time", "n_jobs": self.cores}
            extract = partial(gia_dist.extract_features, make_frame(curves), **options)
            ours, table = timed(extract, repeats=4)
            what = f"features, {len(curves):,} series of {points} points"
            yield what, "tsfresh-rs", theirs, ours, f"{table.shape[1]} columns against {shape[1]}"

    def impute(self):
        matrix = self.slot[0]
        theirs, their_matrix = self.run_peer("impute", matrix=matrix)
        ours, filled = timed(lambda: SoftImpute().fit_transform(matrix), repeats=2)
        what = f"SoftImpute, {len(matrix):,} x {matrix.shape[1]}"
        yield what, "fancyimpute", theirs, ours, describe_difference(filled, their_matrix)

    def trees(self):
        gappy, labels, fold = self.slot
        matrix = SoftImpute().fit_transform(gappy).astype(np.float32)
        data = {"matrix": matrix, "labels": labels, "fold": fold}
        theirs, their_scores = self.run_peer("folds", **data)
        ours, scores = timed(lambda: self.cross_validate(matrix, labels, fold), repeats=2)
        what = f"ten folds of {TREES} Extra Trees"
        yield what, "scikit-learn", theirs, ours, describe_aucs(labels, scores, their_scores)

        theirs, their_scores = self.run_peer("fit", cores=1, **data)
        model, train = FastExtraTreesClassifier(TREES, random_state=0), fold > 0
        ours, _ = timed(partial(model.fit, matrix[train], labels[train]), repeats=2)
        scores = model.predict_proba(matrix[~train])[:, 1]
        what = "one `fit` from floats, on one core"
        yield (
            what,
            "scikit-learn",
            theirs,
            ours,
            describe_aucs(labels[~train], scores, their_scores),
        )

    def cross_validate(self, matrix, labels, fold):
        codes, scores = apply_bins(matrix, fit_bin_edges(matrix)), np.empty(len(labels))

        def score(number):
            train = np.flatnonzero(fold != number)
            forest = grow_forest(codes, train, labels[train], ForestParameters(TREES), seed=number)
            scores[fold == number] = forest.predict(codes[fold == number])

        with ThreadPoolExecutor(self.cores) as pool:
            list(pool.map(score, range(FOLDS)))
        return scores

    def w1(self):
        random = np.random.default_rng(0)
        a, b = random.normal(size=self.points), random.normal(0.1, 1.2, self.points)
        theirs, their_distance = self.run_peer("w1", a=a, b=b)
        ours, distance = timed(lambda: density.wasserstein(a, b), repeats=4)
        what = f"W1, {self.points:,} points a side"
        yield what, "POT", theirs, ours, describe_difference(distance, their_distance)

    def kde(self):
        sample, grid = np.random.default_rng(0).normal(size=self.points), np.linspace(-7, 7, 1024)
        bandwidth = self.points**-0.2
        theirs, their_curve = self.run_peer("kde", sample=sample, grid=grid, bandwidth=bandwidth)
        ours, curve = timed(lambda: density.kde(sample, grid, bandwidth), repeats=7)
        what = f"KDE, {self.points:,} points"
        yield what, "KDEpy", theirs, ours, describe_difference(curve, their_curve)

    def spread(self):
        runs = [play("slot", self.spins, seed, fault, layout="thesis") for seed, fault in RUNS]
        for length in (500, 0):
            series = make_series(runs, POINT_SPINS, "joined", length, FOLDS, seed=0)
            order = np.argsort(-np.diff(series.offsets), kind="stable")
            raw = feature_matrix(*series.take_curves(order))
            one, all_ = (time_imputation(raw, workers) for workers in (1, self.cores))
            what = f"scaling and imputing {len(raw):,} series of `--length {length}`"
            yield what, "one worker", one, all_, f"on {self.cores} workers"

    def length(self):
        spins = int(0.6 * self.spins)
        games = {"crash game": [saved(self.folder, "rounds.parquet", spins, s) for s in (1, 2)]}
        games["slot"] = [self.simulate_slot(spins, seed) for seed in (1, 2)]
        for game, paths in games.items():
            verify = partial(gia_dist.verify, *paths, workers=self.cores)
            windows, zero = (timed(partial(verify, length=n), repeats=3)[0] for n in (500, 0))
            what = f"`verify(length=0)`, {game}, 2 x {spins:,} spins"
            yield what, "windows", windows, zero, f"takes {zero / windows:.1f}x the time"

    def first(self):
        if self.options.release is None:
            return
        paths = [self.simulate_slot(10_000, seed) for seed in (1, 2)]
        theirs, ours = (time_first_run(tree, paths) for tree in (self.options.release, HERE.parent))
        what = "the very first run, compiling"
        yield what, "the earlier release", theirs, ours, f"takes {ours / theirs:.2f} of the time"

    def simulate_slot(self, spins, seed):
        path = self.folder / f"slot-{spins}-{seed}.parquet"
        gia_dist.simulate("slot", path, spins=spins, seed=seed)
        return path


ROWS = ("process", "features", "impute", "trees", "w1", "kde", "spread", "length", "first")


def time_imputation(raw, workers):
    with connect(Settings(workers=workers)) as engine:
        parts = np.array_split(raw, math.ceil(len(raw) / BLOCK_SERIES["kernels"]))
        blocks = [engine.submit(np.copy, part) for part in parts]
        engine.wait(blocks)
        return timed(lambda: engine.wait(preprocess(engine, blocks)[0]), repeats=5)[0]


def time_first_run(tree, paths):
    """`gia verify` from a copy of this checkout, with no kernel compiled. The best of two."""
    times = []
    for _ in range(2):
        with TemporaryDirectory() as home:
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(tree / "gia_dist", Path(home, "gia_dist"), ignore=unwanted)
            compileall.compile_dir(home, quiet=1)  # As pip does.
            folders = dict.fromkeys(["PYTHONPATH", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], home)
            run = partial(subprocess.run, capture_output=True, cwd=home, env=os.environ | folders)
            words = [sys.executable, "-m", "gia_dist", "verify", *paths, "--out", "out"]
            seconds, done = timed(partial(run, words))
        if done.returncode not in (0, 1, 3):
            sys.exit(done.stderr.decode())
        times.append(seconds)
    return min(times)


def describe_difference(ours, theirs):
    return f"differ by at most {np.abs(ours - theirs).max():.0e}"


def describe_aucs(labels, ours, theirs):
    return f"AUC {roc_auc_score(labels, ours):.3f} against {roc_auc_score(labels, theirs):.3f}"


def install_peers(environment):
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    # Asked afresh each time, so that an interrupted installation is finished.
    if subprocess.run(
        [python, "-c", "import KDEpy, fancyimpute, ot, psutil, tsfresh_rs"], capture_output=True
    ).returncode:
        requirements = HERE / "peers-requirements.txt"
        subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True)
    return python


def limit_cores(cores):
    """For this process and for those it starts."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ.update(OMP_NUM_THREADS=str(cores), OPENBLAS_NUM_THREADS=str(cores))
    threadpool_limits(cores)
    # Or threadpoolctl would ignore the limit that a job then sets for its workers.
    OpenBLASController.clear_controlling_thread()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--size", type=float, default=1.0, help="share of the full size")
    parser.add_argument("--cores", type=int, default=CPU_COUNT)
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-peers")
    parser.add_argument("--release", type=Path, help="a checkout to compare the first run with")
    options = parser.parse_args()
    if not set(options.rows) <= set(ROWS):
        parser.error(f"the rows are {', '.join(ROWS)}")
    limit_cores(options.cores)

    print(f"Cores: {options.cores}.\n")
    with TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        rows = (
            [what, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.1f}x", results]
            for row in options.rows or ROWS
            for what, peer, theirs, ours, results in getattr(bench, row)()
        )
        print_table(["", "against", "its time", "ours", "faster by", "results"], rows)


if __name__ == "__main__":
    main()
