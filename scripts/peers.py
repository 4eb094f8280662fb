"""The peers' side of benchmark.py, which runs this file in an environment of their own.

    python -m scripts.peers JOB FOLDER CORES

A job reads FOLDER/input.npz and writes FOLDER/output.npz. benchmark.py imports this file too,
so the peers are imported only inside their jobs.
"""

import sys
import warnings
from pathlib import Path

import numpy as np

from scripts.measuring import timed

SERIES_POINTS = 50
FOLDS = 10
TREES = 200


def make_frame(curves):
    import pandas as pd

    count, points = curves.shape
    ids, times = np.repeat(np.arange(count), points), np.tile(np.arange(points), count)
    return pd.DataFrame({"id": ids, "time": times, "balance": curves.ravel()})


def extract(frame, cores):
    import tsfresh_rs

    return tsfresh_rs.extract_features(frame, column_id="id", column_sort="time", n_jobs=cores)


def make_forest(cores):
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(TREES, n_jobs=cores, random_state=0)


def features(given, cores):
    frame = make_frame(given["curves"])
    return timed(lambda: extract(frame, cores).shape, repeats=2)


def impute(given, cores):
    from fancyimpute import SoftImpute

    return timed(lambda: SoftImpute(verbose=False).fit_transform(given["matrix"]))


def folds(given, cores):
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    model, split = make_forest(cores), PredefinedSplit(given["fold"])
    data = given["matrix"], given["labels"]
    return timed(lambda: cross_val_predict(model, *data, cv=split, method="predict_proba")[:, 1])


def fit(given, cores):
    model, train = make_forest(cores), given["fold"] > 0
    data = given["matrix"][train], given["labels"][train]
    seconds, _ = timed(lambda: model.fit(*data))
    return seconds, model.predict_proba(given["matrix"][~train])[:, 1]


def w1(given, cores):
    import ot

    return timed(lambda: ot.emd2_1d(given["a"], given["b"], metric="cityblock"), repeats=2)


def kde(given, cores):
    from KDEpy import FFTKDE

    estimator = FFTKDE(bw=float(given["bandwidth"]))
    return timed(lambda: estimator.fit(given["sample"]).evaluate(given["grid"]), repeats=7)


def process(given, cores):
    """The thesis's procedure on two files, as one would write it with the fastest packages."""
    import pandas as pd
    from fancyimpute import SoftImpute
    from scipy.stats import wasserstein_distance

    runs = [extract(join_sessions(path), cores) for path in given["paths"]]
    table = pd.concat(runs).replace([np.inf, -np.inf], np.nan)
    table = table.loc[:, (table.isna().mean() <= 0.5) & (table.std() > 1e-10 * table.mean().abs())]
    standardised = ((table - table.mean()) / table.std(ddof=0)).to_numpy()
    matrix = SoftImpute(verbose=False).fit_transform(standardised).astype(np.float32)

    size = len(runs[0])
    auc, ratios = compare(matrix, np.arange(len(matrix)) >= size, cores)
    _, control_ratios = compare(matrix[:size], np.arange(size) >= size // 2, cores)
    # benchmark.py times this job from outside, imports included.
    return np.nan, [auc, wasserstein_distance(ratios, control_ratios)]


def join_sessions(path):
    """Whole sessions, joined until they reach 500 spins, with the balance carried on."""
    import pandas as pd

    rows = pd.read_csv(path, engine="pyarrow").sort_values(["Gip_id", "Time"])
    sessions = rows.groupby("Gip_id")
    gains = sessions["Win_ratio"].diff().fillna(rows["Win_ratio"])
    sizes, series_of_session, series, points = sessions.size(), [], 0, 0
    for size in sizes:
        series_of_session.append(series)
        points += size
        if points >= SERIES_POINTS:
            series, points = series + 1, 0
    ids = np.repeat(series_of_session, sizes)
    balance = gains.groupby(ids).cumsum().to_numpy()
    return pd.DataFrame({"id": ids, "time": np.arange(len(ids)), "balance": balance})[ids < series]


def compare(matrix, labels, cores):
    """AUC and log ratios. A forest of eight folds is calibrated on a ninth and scores the last."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    fold, ratios = np.arange(len(labels)) % FOLDS, np.empty(len(labels))
    for number in range(FOLDS):
        test, calibration = fold == number, fold == (number + 1) % FOLDS
        train = ~test & ~calibration
        model = make_forest(cores).fit(matrix[train], labels[train])
        held_out, scores = (
            model.predict_proba(matrix[rows])[:, 1:] for rows in (calibration, test)
        )
        sigmoid = LogisticRegression(C=1e6).fit(held_out, labels[calibration])
        ratios[test] = -sigmoid.decision_function(scores)
    return roc_auc_score(labels, -ratios), ratios


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {job.__name__: job for job in (process, features, folds, fit, impute, w1, kde)}
    name, folder, cores = sys.argv[1:]
    seconds, result = jobs[name](dict(np.load(Path(folder, "input.npz"))), int(cores))
    np.savez(Path(folder, "output.npz"), seconds=seconds, result=result)
