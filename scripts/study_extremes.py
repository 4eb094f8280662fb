"""The figures of docs/outliers.md: detection on public data, and on simulated games.

python scripts/study_extremes.py public --data FOLDER    the slides' five data sets
python scripts/study_extremes.py unseen                  data that did not guide the design
python scripts/study_extremes.py games                   bugged sessions found
python scripts/study_extremes.py alarms                  false alarms under harmless differences
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
from gia_dist.extremes.sessions.conclusion import conclude, learn
from gia_dist.extremes.sessions.tally import Tally
from gia_dist.extremes.sessions.wording import Terms
from gia_dist.games import bugged_sessions, play
from gia_dist.results.outliers import Extremes
from gia_dist.runs.block import Block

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

GAMES = ("slot", "dice", "blackjack", "roulette")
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


def print_table(corner: str, rows: dict[str, dict[str, Any]]) -> None:
    columns = list(next(iter(rows.values())))
    print(f"| {corner} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(str(row[column]) for column in columns)} |")
    print(flush=True)


def print_aucs(title: str, aucs: Aucs) -> None:
    means = pd.DataFrame(aucs).map(np.mean).T
    means["mean"] = means.mean(axis=1)
    print_table(title, means.map("{:.3f}".format).to_dict("index"))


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


def scores(train: np.ndarray, seed: int, angular: AngularMVSet | None = None) -> dict[str, Any]:
    """With `angular`, the peers learn from the training extremes, as in the slides."""
    angular, seen = (
        (AngularMVSet().fit(train), train)
        if angular is None
        else (angular, train[angular.radius(train) >= angular.threshold_])
    )
    svm = make_pipeline(StandardScaler(), OneClassSVM()).fit(seen[:MOST_SVM_ROWS])
    return {
        "one-class SVM": svm.score_samples,
        "Isolation Forest": IsolationForest(random_state=seed).fit(seen).score_samples,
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
            extreme = angular.radius(rows) > angular.threshold_
            for name, score in scores(train, seed, angular).items():
                aucs[name][title].append(auc(score, (rows[extreme], labels[extreme])))
    print_aucs("extreme test rows", aucs)
    study_whole(sets.items(), max(repeats // 4, 1))


def study_whole(sets: Iterable[tuple[str, Labelled]], repeats: int) -> None:
    tables: dict[bool, Aucs] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for title, data in sets:
        for clean in (True, False):
            for seed in range(repeats):
                train, test = halves(data, seed, clean)
                for name, score in scores(train, seed).items():
                    tables[clean][name][title].append(auc(score, test))
    print_aucs("all test rows, clean training", tables[True])
    print_aucs("all test rows, contaminated training", tables[False])


def unseen_sets() -> Iterator[tuple[str, Labelled]]:
    random = np.random.default_rng(0)

    def mixed(normal: np.ndarray, abnormal: np.ndarray, share: float) -> Labelled:
        abnormal = random.permutation(abnormal)[: int(share * len(normal))]
        return np.vstack([normal, abnormal]), np.repeat([0, 1], [len(normal), len(abnormal)])

    for title, load, abnormal, share in (
        ("cancer", datasets.load_breast_cancer, [0], 0.1),
        ("wine", datasets.load_wine, [0], 0.15),
        ("digits", datasets.load_digits, [8, 9], 0.05),
    ):
        rows, classes = load(return_X_y=True)
        odd = np.isin(classes, abnormal)
        yield title, mixed(rows[~odd], rows[odd], share)

    blobs, _ = datasets.make_blobs(
        6000, 6, centers=5, cluster_std=[0.3, 0.5, 1, 1, 2], random_state=0
    )
    yield "clusters", mixed(blobs, random.uniform(blobs.min(0), blobs.max(0), blobs.shape), 0.03)
    linked = random.standard_t(3, (6000, 2)) @ random.normal(size=(2, 8))
    linked += random.normal(0, 0.3, linked.shape)
    yield "unlinked", mixed(linked, random.permuted(linked, axis=0), 0.03)
    noise = random.normal(size=(2, 6000, 30))
    noise[1, :, :3] += 3
    yield "3 of 30", mixed(noise[0], noise[1], 0.03)
    rings, inner = datasets.make_circles((6000, 600), noise=0.08, factor=0.3, random_state=0)
    yield "ring", mixed(rings[inner == 0], rings[inner == 1], 0.03)


def compare(baseline: Block, candidate: Block, layout: str = "rounds") -> Extremes:
    """What `find_extremes` does, on one block a run."""
    terms = Terms(10, False, False) if layout == "thesis" else Terms(1, True, False)
    learnt = learn(baseline.take(np.argsort(baseline.hashes(0))), len(baseline), terms, 0)
    tallies = Tally.of(baseline, learnt[0], 0, 0), Tally.of(candidate, learnt[0], 20, 0)
    return conclude(learnt, *tallies, terms, alpha=0.01)


def study_games(repeats: int) -> None:
    rows = {}
    for layout in ("rounds", "thesis"):
        found, p_values = defaultdict(list), defaultdict(list)
        for trial in range(repeats):
            game, seed = GAMES[trial % len(GAMES)], 2 * trial + 1
            # Sessions of 1 to 1,000 spins: 10,000 of them, once the surplus is cut.
            setup = {"game": game, "spins": 5_200_000, "layout": layout}
            baseline = play(seed=seed - 1, **setup).take(np.arange(10_000))
            for fault in ("stuck-reel", "dry-session"):
                few, many = (
                    compare(
                        baseline,
                        play(seed=seed, fault=f"{fault}={share}", **setup).take(np.arange(10_000)),
                        layout,
                    )
                    for share in (0.001, 0.003)
                )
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
    print_table("fault and layout", rows)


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
            p_values.append(compare(*runs, setup.get("layout", "rounds")).p_value)
        rows[difference] = {"trials": len(p_values)} | {
            f"p <= {level}": f"{np.mean(np.array(p_values) <= level):.1%}" for level in (0.1, 0.01)
        }
        rows[difference]["smallest p"] = f"{min(p_values):.1g}"
    print_table("difference between the runs", rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    repeats = {"public": 20, "unseen": 5, "games": 12, "alarms": 300}
    parser.add_argument("study", choices=repeats)
    parser.add_argument("--data", type=Path, help="the folder of shuttle.parquet and the others")
    parser.add_argument("--repeats", type=int, help=f"default: {repeats}")
    options = parser.parse_args()
    if options.study == "public" and options.data is None:
        parser.error("the public study needs --data")
    studies: dict[str, Callable[[int], None]] = {
        "public": lambda repeats: study_public(options.data, repeats),
        "unseen": lambda repeats: study_whole(unseen_sets(), repeats),
        "games": study_games,
        "alarms": study_alarms,
    }
    studies[options.study](options.repeats or repeats[options.study])


if __name__ == "__main__":
    main()
