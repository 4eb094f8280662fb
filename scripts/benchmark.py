"""gia-dist beside the fastest peers found, in one run and on equal cores.

    python -m scripts.benchmark [ROW ...] [--size 1] [--cores N] [--peers FOLDER]

Rows: process, features, impute, trees, w1, kde; by default all, which takes several minutes.
Times are by the clock, with kernels already compiled; the shorter ones are the best of a few.
`--size` scales the data: 1 is 2 x 5 million spins, and 10 million points for W1 and KDE.

The peers run in the virtual environment `--peers`, which is made if it is absent, because
fancyimpute needs an older scikit-learn. In the whole process they fit the thesis's ten forests a
case. `gia verify` shares forests between folds, and also runs its checks and writes its report.
"""

import argparse
import json
import os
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
from threadpoolctl import threadpool_limits

import gia_dist
from gia_dist import density
from gia_dist.features import SoftImpute, feature_matrix
from gia_dist.features.preprocessing import MAX_MISSING, ROUNDING
from gia_dist.features.series import POINT_SPINS, make_series
from gia_dist.games import play
from gia_dist.ratio import FastExtraTreesClassifier
from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest
from scripts.measuring import print_table, timed
from scripts.peers import FOLDS, TREES, frame_of

HERE = Path(__file__).resolve().parent
RUNS = ((1, None), (2, "thesis"))  # Seed and fault.


class Bench:
    """Each row method yields (what, peer, its seconds, our seconds, how the results compare)."""

    def __init__(self, size, cores, python, folder):
        self.size, self.cores, self.python, self.folder = size, cores, python, folder
        self.spins, self.points = int(5e6 * size), int(1e7 * size)

    def peer(self, job, cores=None, **arrays):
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
        theirs, (_, (their_auc, _)) = timed(lambda: self.peer("process", paths=paths))
        for series in ("joined", "windows"):
            # The first of these also fills the cache of compiled kernels.
            ours, auc = timed(partial(self.verified, paths, series), repeats=3)
            what = f"whole process, 2 x {self.spins:,} spins, `--series {series}`"
            peers = "tsfresh-rs + fancyimpute + scikit-learn, joined"
            yield what, peers, theirs, ours, f"AUC {auc:.3f} against {their_auc:.3f}"

    def verified(self, paths, series):
        gia = Path(sys.executable).with_name("gia")
        options = ["--series", series, "--workers", str(self.cores), "--out", self.folder / "out"]
        done = subprocess.run([gia, "verify", *paths, *options, "--json"], capture_output=True)
        if done.returncode not in (0, 1, 3):
            sys.exit(done.stderr.decode())
        return json.loads(done.stdout)["classifier"]["auc"]

    def features(self):
        run = play("slot", self.spins, layout="thesis")
        for points in (82, 233):
            series = make_series([run], POINT_SPINS, "windows", points * POINT_SPINS, 1, seed=0)
            curves = series.values.reshape(-1, points)
            theirs, shape = self.peer("features", curves=curves)
            options = {"column_id": "id", "column_sort": "time", "n_jobs": self.cores}
            extract = partial(gia_dist.extract_features, frame_of(curves), **options)
            ours, table = timed(extract, repeats=4)
            what = f"features, {len(curves):,} series of {points} points"
            yield what, "tsfresh-rs", theirs, ours, f"{table.shape[1]} columns against {shape[1]}"

    def impute(self):
        matrix = self.slot[0]
        theirs, their_matrix = self.peer("impute", matrix=matrix)
        ours, filled = timed(lambda: SoftImpute().fit_transform(matrix), repeats=2)
        what = f"SoftImpute, {len(matrix):,} x {matrix.shape[1]}"
        yield what, "fancyimpute", theirs, ours, largest_difference(filled, their_matrix)

    def trees(self):
        gappy, labels, fold = self.slot
        matrix = SoftImpute().fit_transform(gappy).astype(np.float32)
        data = {"matrix": matrix, "labels": labels, "fold": fold}
        theirs, their_scores = self.peer("folds", **data)
        ours, scores = timed(lambda: self.cross_validated(matrix, labels, fold), repeats=2)
        what = f"ten folds of {TREES} Extra Trees"
        yield what, "scikit-learn", theirs, ours, aucs(labels, scores, their_scores)

        theirs, their_scores = self.peer("fit", cores=1, **data)
        model, train = FastExtraTreesClassifier(TREES, random_state=0), fold > 0
        ours, _ = timed(partial(model.fit, matrix[train], labels[train]), repeats=2)
        scores = model.predict_proba(matrix[~train])[:, 1]
        what = "one `fit` from floats, on one core"
        yield what, "scikit-learn", theirs, ours, aucs(labels[~train], scores, their_scores)

    def cross_validated(self, matrix, labels, fold):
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
        theirs, their_distance = self.peer("w1", a=a, b=b)
        ours, distance = timed(lambda: density.wasserstein(a, b), repeats=4)
        what = f"W1, {self.points:,} points a side"
        yield what, "POT", theirs, ours, largest_difference(distance, their_distance)

    def kde(self):
        sample, grid = np.random.default_rng(0).normal(size=self.points), np.linspace(-7, 7, 1024)
        bandwidth = self.points**-0.2
        theirs, their_curve = self.peer("kde", sample=sample, grid=grid, bandwidth=bandwidth)
        ours, curve = timed(lambda: density.kde(sample, grid, bandwidth), repeats=7)
        what = f"KDE, {self.points:,} points"
        yield what, "KDEpy", theirs, ours, largest_difference(curve, their_curve)


ROWS = ("process", "features", "impute", "trees", "w1", "kde")


def largest_difference(ours, theirs):
    return f"differ by at most {np.abs(ours - theirs).max():.0e}"


def aucs(labels, ours, theirs):
    return f"AUC {roc_auc_score(labels, ours):.3f} against {roc_auc_score(labels, theirs):.3f}"


def peers_python(environment):
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
    # Asked afresh each time, so that an interrupted installation is finished.
    if subprocess.run(
        [python, "-c", "import KDEpy, fancyimpute, ot, tsfresh_rs"], capture_output=True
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--size", type=float, default=1.0, help="share of the full size")
    parser.add_argument("--cores", type=int, default=CPU_COUNT)
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-peers")
    options = parser.parse_args()
    if not set(options.rows) <= set(ROWS):
        parser.error(f"the rows are {', '.join(ROWS)}")
    python = peers_python(options.peers.absolute())
    limit_cores(options.cores)

    print(f"Cores: {options.cores}.\n")
    with TemporaryDirectory() as folder:
        bench = Bench(options.size, options.cores, python, Path(folder))
        rows = (
            [what, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.1f}x", results]
            for row in options.rows or ROWS
            for what, peer, theirs, ours, results in getattr(bench, row)()
        )
        print_table(["", "peer", "its time", "ours", "faster by", "results"], rows)


if __name__ == "__main__":
    main()
