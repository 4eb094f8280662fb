"""The figures of docs/outliers.md: detection on public data, and on simulated games.

python -m scripts.study_extremes public --data FOLDER    the slides' five data sets
python -m scripts.study_extremes design                  other data that guided the design
python -m scripts.study_extremes unseen                  data that did not
python -m scripts.study_extremes games                   bugged sessions found
python -m scripts.study_extremes alarms                  false alarms under harmless differences
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from gia_dist.extremes import AngularMVSet, Damex, ExtremeDetector
from gia_dist.games import bugged_sessions, names, play
from gia_dist.jobs.search import find_extremes
from gia_dist.runs.block import Block
from gia_dist.settings import Settings
from scripts.measuring import print_table
from tests.blocks import profile_of

Labelled = tuple[np.ndarray, np.ndarray]
Aucs = dict[str, dict[str, list[float]]]

PUBLIC = {
    "shuttle": "shuttle",
    "SF": "sf10",
    "http": "http",
    "ann": "ann",
    "forestcover": "forestcover54",
}
SLIDES_ANGULAR = (0.987, 0.660, 0.964, 0.518, 0.646)
# Caps on the cost. A random subset of each class leaves the AUC unbiased.
MOST_TEST_ROWS = 5_000
MOST_SVM_ROWS = 2_000

GAMES = tuple(names.GAMES)
# The baseline's and the candidate's arguments of `play`, for one unchanged game.
HARMLESS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "none": ({}, {}),
    "thesis layout": ({"layout": "thesis"}, {"layout": "thesis"}),
    "sessions of 1-100 and of 1-400 spins": ({}, {"session_spins": (1, 400)}),
    "sessions of 20-100 and of 96-200 spins": (
        {"session_spins": (20, 100)},
        {"session_spins": (96, 200)},
    ),
    "sessions of 96 and of 103 spins": ({"session_spins": 96}, {"session_spins": 103}),
    "candidate 4 times smaller": ({}, {"spins": 25_000}),
    "candidate 4 times larger": ({"spins": 25_000}, {}),
    "other stakes, in a game that pays less at the lowest": (
        {"stakes": (1, 1, 1, 5), "fault": "lowest-stake=-0.3"},
        {"stakes": (1, 5, 5, 5), "fault": "lowest-stake=-0.3"},
    ),
    "flat stakes, and stakes that chase losses": ({}, {"staking": "chase"}),
    "a jackpot that falls about once a run": ({"jackpot": 1e4, "jackpot_odds": 1e5},) * 2,
    "the same loss limit": ({"loss_limit": 20},) * 2,
    "the same seed, candidate 4 times larger": ({"spins": 25_000, "twin": True}, {}),
    "the same seed, streams parting at spin 20": ({"twin": True}, {"reorder_from": 20}),
}


def print_named(corner: str, rows: dict[str, dict[str, Any]]) -> None:
    columns = list(next(iter(rows.values())))
    print_table([corner, *columns], ([name, *map(row.get, columns)] for name, row in rows.items()))


def print_aucs(title: str, aucs: Aucs) -> None:
    means = pd.DataFrame(aucs).map(np.mean).T
    means["mean"] = means.mean(axis=1)
    print_named(title, means.map("{:.3f}".format).to_dict("index"))


def read_public(folder: Path, name: str) -> Labelled:
    frame = pd.read_parquet(folder / f"{name}.parquet")
    labels = frame.pop("label").to_numpy()
    if name == "sf10":
        numbers = np.log(frame[["duration", "src_bytes", "dst_bytes"]] + 0.1)
        frame = numbers.join(pd.get_dummies(frame["service"]))
    elif name == "http":
        frame = np.log(frame + 0.1)
    return frame.to_numpy(float), labels


def halves(data: Labelled, seed: int, clean: bool) -> tuple[np.ndarray, Labelled]:
    rows, labels = data
    train, test = np.array_split(np.random.default_rng(seed).permutation(len(rows)), 2)
    return rows[train[labels[train] == 0] if clean else train], (rows[test], labels[test])


def auc(score: Callable[[np.ndarray], np.ndarray], test: Labelled) -> float:
    rows, labels = test
    kept = np.concatenate([np.flatnonzero(labels == label)[:MOST_TEST_ROWS] for label in (0, 1)])
    return roc_auc_score(labels[kept], -score(rows[kept]))


def peers(train: np.ndarray, seed: int, suffix: str = "") -> dict[str, Any]:
    svm = make_pipeline(StandardScaler(), OneClassSVM()).fit(train[:MOST_SVM_ROWS])
    return {
        f"one-class SVM{suffix}": svm.score_samples,
        f"Isolation Forest{suffix}": IsolationForest(random_state=seed).fit(train).score_samples,
    }


def ours(train: np.ndarray, seed: int) -> dict[str, Any]:
    angular = AngularMVSet().fit(train)
    return {
        "radius alone": lambda rows: -angular.radius(rows),
        "`AngularMVSet`": angular.score_samples,
        "`Damex`": Damex().fit(train).score_samples,
        "`ExtremeDetector`": ExtremeDetector(random_state=seed).fit(train).score_samples,
    }


def study_public(folder: Path, repeats: int) -> None:
    sets = {title: read_public(folder, name) for title, name in PUBLIC.items()}
    aucs: Aucs = defaultdict(lambda: defaultdict(list))
    for (title, data), published in zip(sets.items(), SLIDES_ANGULAR, strict=True):
        aucs["angular score, as published"][title].append(published)
        for seed in range(repeats):
            train, (rows, labels) = halves(data, seed, clean=True)
            angular = AngularMVSet().fit(train)
            known, extreme = (angular.radius(part) > angular.threshold_ for part in (train, rows))
            scores = peers(train, seed) | peers(train[known], seed, ", fitted to the extremes")
            for name, score in (scores | ours(train, seed)).items():
                aucs[name][title].append(auc(score, (rows[extreme], labels[extreme])))
    print_aucs("extreme test rows", aucs)
    study_whole(sets.items(), max(repeats // 4, 1))


def study_whole(sets: Iterable[tuple[str, Labelled]], repeats: int) -> None:
    tables: dict[bool, Aucs] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for title, data in sets:
        for clean in (True, False):
            for seed in range(repeats):
                train, test = halves(data, seed, clean)
                for name, score in (peers(train, seed) | ours(train, seed)).items():
                    tables[clean][name][title].append(auc(score, test))
    print_aucs("all test rows, clean training", tables[True])
    print_aucs("all test rows, contaminated training", tables[False])


def mixed(normal: np.ndarray, abnormal: np.ndarray, share: float) -> Labelled:
    abnormal = np.random.default_rng(0).permutation(abnormal)[: int(share * len(normal))]
    return np.vstack([normal, abnormal]), np.repeat([0, 1], [len(normal), len(abnormal)])


def by_class(data: Labelled, abnormal: list[int], share: float) -> Labelled:
    rows, classes = data
    odd = np.isin(classes, abnormal)
    return mixed(rows[~odd], rows[odd], share)


def design_sets() -> Iterator[tuple[str, Labelled]]:
    """With the five public sets, these guided the design of `ExtremeDetector`."""
    random = np.random.default_rng(0)
    yield "cancer", by_class(datasets.load_breast_cancer(return_X_y=True), [0], 0.1)
    yield "wine", by_class(datasets.load_wine(return_X_y=True), [0], 0.15)
    yield "digits 8, 9", by_class(datasets.load_digits(return_X_y=True), [8, 9], 0.05)
    widths = [0.3, 0.5, 1, 1, 2]
    blobs, _ = datasets.make_blobs(6000, 6, centers=5, cluster_std=widths, random_state=0)
    yield "clusters", mixed(blobs, random.uniform(blobs.min(0), blobs.max(0), blobs.shape), 0.03)
    linked = random.standard_t(3, (6000, 2)) @ random.normal(size=(2, 8))
    linked += random.normal(0, 0.3, linked.shape)
    yield "unlinked", mixed(linked, random.permuted(linked, axis=0), 0.03)
    noise = random.normal(size=(2, 6000, 30))
    noise[1, :, :3] += 3
    yield "3 of 30", mixed(noise[0], noise[1], 0.03)
    rings = datasets.make_circles((6000, 600), noise=0.08, factor=0.3, random_state=0)
    yield "ring", by_class(rings, [1], 0.03)


def unseen_sets() -> Iterator[tuple[str, Labelled]]:
    """These were first tried once the design was fixed."""
    random = np.random.default_rng(1)
    yield "iris", by_class(datasets.load_iris(return_X_y=True), [2], 0.15)
    patients, progress = datasets.load_diabetes(return_X_y=True)
    yield "diabetes", mixed(patients[progress < 150], patients[progress > 250], 0.1)
    moons, _ = datasets.make_moons(6000, noise=0.07, random_state=1)
    yield "moons", mixed(moons, random.uniform(moons.min(0), moons.max(0), moons.shape), 0.03)
    amounts = random.lognormal(size=(2, 6000, 1)) * random.lognormal(0, 0.5, (2, 6000, 6))
    amounts[1, :, 0] /= 20
    yield "one too low", mixed(amounts[0], amounts[1], 0.03)
    rates = random.gamma(1, 1, 12)
    counts = [random.poisson(r, (6000, 12)) for r in (rates, random.permutation(rates))]
    yield "counts", mixed(counts[0], counts[1], 0.03)
    walks = random.normal(size=(2, 6000, 20)).cumsum(axis=2)
    walks[1, np.arange(6000), random.integers(20, size=6000)] += 8
    yield "spiked walks", mixed(walks[0], walks[1], 0.03)
    classes = datasets.make_classification(
        6000, 15, n_informative=8, n_clusters_per_class=3, flip_y=0, random_state=1
    )
    yield "classes", by_class(classes, [1], 0.05)


def comparison(baseline: Block, candidate: Block, layout: str = "rounds") -> Callable[[], Any]:
    """`find_extremes`, ready to be called."""
    return partial(
        find_extremes, profile_of(baseline, layout), profile_of(candidate, layout), Settings()
    )


def study_games(repeats: int) -> None:
    rows, first = {}, np.arange(10_000)
    for layout in ("rounds", "thesis"):
        found, p_values = defaultdict(list), defaultdict(list)
        for trial in range(repeats):
            game, seed = GAMES[trial % len(GAMES)], 2 * trial + 1
            # Sessions of 1 to 1,000 spins: 10,000 of them, once the surplus is cut.
            setup = {"game": game, "spins": 5_200_000, "layout": layout}
            baseline = play(seed=seed - 1, **setup).take(first)
            for fault in ("stuck-reel", "dry-session"):
                runs = (play(seed=seed, fault=f"{fault}={size}", **setup) for size in (1e-3, 3e-3))
                few, many = (comparison(baseline, run.take(first), layout)() for run in runs)
                bugged = {str(session) for session in bugged_sessions(10_000, seed, 0.001)}
                found[fault].append(sum(listed.session in bugged for listed in few.sessions))
                p_values[fault].append(many.p_value)
        for fault in found:
            rows[f"`{fault}`, {layout}"] = {
                "10 bugged: mean in the top 20": f"{np.mean(found[fault]):.1f}",
                "fewest": min(found[fault]),
                "30 bugged: median p": f"{np.median(p_values[fault]):.0e}",
                "largest p": f"{max(p_values[fault]):.0e}",
            }
    print_named("fault and layout", rows)


def study_alarms(repeats: int) -> None:
    rows = {}
    for row, (difference, (first, second)) in enumerate(HARMLESS.items()):
        p_values = []
        for trial in range(repeats):
            game, seed = GAMES[trial % len(GAMES)], 2 * (row * repeats + trial)
            usual = {"game": game, "spins": 100_000, "session_spins": (1, 100), "seed": seed}
            setup = usual | first
            other_seed = {} if setup.pop("twin", False) else {"seed": seed + 1}
            runs = play(**setup), play(**usual | second | other_seed)
            p_values.append(comparison(*runs, setup.get("layout", "rounds"))().p_value)
        rows[difference] = {"trials": len(p_values)} | {
            f"p <= {level}": f"{np.mean(np.array(p_values) <= level):.1%}" for level in (0.1, 0.01)
        }
        rows[difference]["smallest p"] = f"{min(p_values):.1g}"
    print_named("difference between the runs", rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    repeats = {"public": 20, "design": 5, "unseen": 5, "games": 12, "alarms": 300}
    parser.add_argument("study", choices=repeats)
    parser.add_argument("--data", type=Path, help="the folder of shuttle.parquet and the others")
    parser.add_argument("--repeats", type=int, help=f"default: {repeats}")
    options = parser.parse_args()
    if options.study == "public" and options.data is None:
        parser.error("the public study needs --data")
    studies: dict[str, Callable[[int], None]] = {
        "public": lambda repeats: study_public(options.data, repeats),
        "design": lambda repeats: study_whole(design_sets(), repeats),
        "unseen": lambda repeats: study_whole(unseen_sets(), repeats),
        "games": study_games,
        "alarms": study_alarms,
    }
    studies[options.study](options.repeats or repeats[options.study])


if __name__ == "__main__":
    main()
