"""Chapter 4 of Merchie's thesis, on our four games. Prints Markdown tables.

Each study sweeps one setting from the thesis's defaults: its file layout, joined series of 500
spins, 200 trees and no calibration. The negative case is a second run of the unchanged game.

    python -m scripts.study_thesis [STUDY ...] [--spins N] [--out DIR]
"""

import argparse
import tempfile
from pathlib import Path

import gia_dist
from gia_dist import report
from gia_dist.engine import connect
from gia_dist.games.names import GAMES
from gia_dist.settings import Settings
from scripts.measuring import print_table

THESIS = {"series": "joined", "calibration": "none"}
CALIBRATORS = ["histogram", "kde", "isotonic", "interpolated", "sigmoid"]
SVM = {"estimator": "svm"}

# Each cell gives two figures: the positive case and the negative, or two distances between them.
FIGURES = {
    "AUC, bug / no bug": lambda c: f"{c.auc:.3f} / {c.control.auc:.3f}",
    "Variance of the log ratio, bug / no bug": lambda c: (
        f"{c.log_ratio_variance:.3f} / {c.control.log_ratio_variance:.4f}"
    ),
    "JSD / W1 between the cases' log ratios": lambda c: f"{c.ratio_jsd:.3f} / {c.ratio_w1:.3f}",
    "p-value": lambda c: f"{c.p_value:.0e}",
}


def list_studies(spins):
    """By name: the setting that varies, its values, and the other settings."""
    return {
        "length": ("length", [0, 500, 1000, 2000], {}),
        "trees": ("trees", [10, 20, 50, 100, 200, 500], {}),
        "features": ("max_features", [0.05, 0.1, 0.3, 0.75, 1], {}),
        "depth": ("max_depth", [10, 20, 40, "none"], {}),
        "bootstrap": ("bootstrap", [False, True], {}),
        "sigmoid": ("calibration_folds", [1, 5], {"calibration": "sigmoid"}),
        "calibration": ("calibration", CALIBRATORS, {"calibration_folds": 5}),
        "size": ("sample_spins", [spins // part for part in (20, 10, 5, 2)], {}),
        "svm-c": ("svm_c", [0.001, 0.1, 1], SVM),
        "svm-loss": ("svm_loss", ["epsilon"], SVM),
        "svm-calibration": ("calibration", CALIBRATORS, {**SVM, "calibration_folds": 5}),
        "svm-size": ("sample_spins", [spins // part for part in (10, 5, 2)], SVM),
        "lstm": ("estimator", ["extra-trees", "lstm"], {}),
    }


def simulate_runs(game, spins, folder, client):
    """The baseline, the bugged candidate and the control, from independent seeds."""
    paths = [Path(folder, f"{game}-{run}.parquet") for run in ("baseline", "bug", "control")]
    for seed, (path, fault) in enumerate(zip(paths, (None, "thesis", None), strict=True)):
        options = {"spins": spins, "fault": fault, "layout": "thesis", "seed": seed}
        gia_dist.simulate(game, path, client=client, **options)
    return paths


def print_tables(name, spins, sweeps):
    setting = next(iter(sweeps.values())).setting
    print(f"## {name} ({spins:,} spins a run)\n")
    for title, cell in FIGURES.items():
        print(f"{title}:\n")
        rows = []
        for points in zip(*(sweep.points for sweep in sweeps.values()), strict=True):
            found = [point.classifier for point in points]
            rows.append([points[0].value, *(cell(c) if c and c.control else "" for c in found)])
        print_table([setting, *sweeps], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", help=f"default: all of {', '.join(list_studies(0))}")
    parser.add_argument("--spins", type=float, default=1e6, help="a run; the thesis has 5e6")
    parser.add_argument("--games", nargs="+", choices=list(GAMES), default=list(GAMES))
    parser.add_argument("--scheduler", help="an existing Dask cluster that shares TMPDIR")
    parser.add_argument("--out", type=Path, help="also write each sweep's report and plots here")
    options = parser.parse_args()
    spins = int(options.spins)
    known = list_studies(spins)
    if unknown := set(options.studies) - set(known):
        parser.error(f"no such study: {', '.join(unknown)}")

    with (
        tempfile.TemporaryDirectory() as folder,
        connect(Settings(scheduler=options.scheduler)) as engine,
    ):
        runs = {game: simulate_runs(game, spins, folder, engine.client) for game in options.games}
        for name in options.studies or known:
            setting, values, others = known[name]
            sweeps = {}
            for game, (baseline, candidate, control) in runs.items():
                chosen = {**THESIS, **others, "control": control, "client": engine.client}
                sweeps[game] = gia_dist.sweep(baseline, candidate, {setting: values}, **chosen)
                if options.out:
                    report.write(sweeps[game], options.out / name / game)
            print_tables(name, spins, sweeps)


if __name__ == "__main__":
    main()
