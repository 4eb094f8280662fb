"""The learning step against scikit-learn's, on one core each. Prints a Markdown table.

The data are the features of two slot runs, one with the thesis's bug, as joined series.

    python -m scripts.bench_learning [--spins N] [--calibrated-folds N]
"""

import argparse
import time
from functools import partial

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.jobs.featurize import featurize
from gia_dist.ratio import FastExtraTreesClassifier
from gia_dist.ratio.cross_validation import ModelInputs, cross_validate
from gia_dist.ratio.folds import POSITIVE
from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.settings import Settings
from scripts.measuring import print_table

FOLDS = 10


def time_folds(estimator, matrix, assignment, folds):
    """The seconds of each fit, those of fitting and scoring in all, and the pooled AUC."""
    scores, fits, start = np.zeros(len(matrix)), [], time.perf_counter()
    for fold in range(folds):
        held, before = assignment.fold == fold, time.perf_counter()
        estimator.fit(matrix[~held], assignment.run[~held])
        fits.append(time.perf_counter() - before)
        scores[held] = estimator.predict_proba(matrix[held])[:, 1]
    seconds, scored = time.perf_counter() - start, assignment.fold < folds
    return fits, seconds, roc_auc_score(assignment.run[scored], scores[scored])


def time_learning(engine, featurized, settings, folds=FOLDS):
    """The seconds that `verify` spends on one case and its p-value, and the first folds' AUC."""
    start = time.perf_counter()
    codes = engine.submit(
        apply_bins, featurized.matrix, engine.submit(fit_bin_edges, featurized.matrix)
    )
    data = ModelInputs(featurized.assignment, featurized.remote_assignment, codes, [])
    probability, labels = cross_validate(engine, data, [POSITIVE], settings).cases[POSITIVE]
    seconds, scored = time.perf_counter() - start, featurized.assignment.fold < folds
    return seconds, roc_auc_score(labels[scored], probability[scored])


def format_row(name, ours, theirs, aucs=()):
    cells = [f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}x"]
    return [name, *cells, " / ".join(f"{auc:.3f}" for auc in aucs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--spins", type=float, default=5e6, help="a run")
    parser.add_argument(
        "--calibrated-folds",
        type=int,
        choices=range(1, FOLDS + 1),
        default=2,
        help="folds on which CalibratedClassifierCV is run; its time is scaled to all ten",
    )
    options = parser.parse_args()

    engine, settings = InlineEngine(), Settings(series="joined", folds=FOLDS, train_series=2**62)
    slot = partial(play, "slot", int(options.spins), layout="thesis")
    runs = [engine.submit(slot, 0), engine.submit(slot, 1, "thesis")]
    featurized = featurize(engine, runs, 10, settings)
    matrix, assignment = engine.gather([featurized.matrix])[0], featurized.assignment

    start = time.perf_counter()
    FastExtraTreesClassifier(1).fit(matrix[::100], assignment.run[::100]).predict(matrix[:1])
    print(f"{len(matrix):,} series of {matrix.shape[1]} features; 200 trees; one core.")
    print(f"Compiling or loading the kernels took {time.perf_counter() - start:.1f} s.\n")
    heads = ["", "ours", "scikit-learn", "speed-up", "AUC, ours / scikit-learn"]
    print_table(heads, measure_rows(engine, featurized, settings, options.calibrated_folds))


def measure_rows(engine, featurized, settings, folds):
    matrix, assignment = engine.gather([featurized.matrix])[0], featurized.assignment
    forest = ExtraTreesClassifier(200, random_state=0)
    ours = time_folds(FastExtraTreesClassifier(200, 0), matrix, assignment, FOLDS)
    theirs = time_folds(forest, matrix, assignment, FOLDS)
    yield format_row("one `fit` from floats", np.median(ours[0]), np.median(theirs[0]))
    yield format_row("ten folds, a `fit` each", ours[1], theirs[1], (ours[2], theirs[2]))
    seconds, auc = time_learning(engine, featurized, settings)
    yield format_row(
        "ten folds as `verify` runs them, with its p-value", seconds, theirs[1], (auc, theirs[2])
    )

    averaged = settings.override({"calibration_folds": 5})
    seconds, auc = time_learning(engine, featurized, averaged, folds)
    _, peer, peer_auc = time_folds(CalibratedClassifierCV(forest, cv=5), matrix, assignment, folds)
    name = f"the same, calibrated over five folds (peer's time and both AUCs from {folds} folds)"
    yield format_row(name, seconds, peer * FOLDS / folds, (auc, peer_auc))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
