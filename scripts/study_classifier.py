"""The classifier's false alarms, and its forest's AUC beside scikit-learn's, as Markdown tables.

`--pairs` runs the whole classifier on small runs of an unchanged slot. `--draws` reaches further
into the tail, by giving the test made-up scores. `--large` takes large runs and default settings.
`--forests` compares the forests on many faults. A count of 0 leaves its table out.

    python -m scripts.study_classifier [--pairs N] [--draws N] [--large N] [--forests N]
"""

import argparse
import time
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.jobs.classify import classify
from gia_dist.jobs.featurize import featurize
from gia_dist.ratio import FastExtraTreesClassifier
from gia_dist.ratio.cross_validation import ModelInputs, cross_validate
from gia_dist.ratio.significance import ScoredBlock, compute_p_value
from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.settings import Settings
from scripts.measuring import print_table, timed


def slot(spins=20_000, **setup):
    return lambda seed: play("slot", spins, seed, **setup)


def hot(seed):
    """Sessions of several windows, each with a size of result all its own."""
    block = play("slot", 30_000, seed, session_spins="1-2000")
    scale = np.random.default_rng(seed).lognormal(size=len(block)).round(1)
    return replace(block, net=block.net * np.repeat(scale, block.lengths))


CASES = {
    "10,000 spins a run": (slot(10_000), slot(10_000)),
    "10,000 against 50,000 spins": (slot(10_000), slot(50_000)),
    "sessions of 1-1,000 against 1-40 spins": (slot(), slot(session_spins="1-40")),
    "a loss limit and mixed stakes in one run": (
        slot(),
        slot(loss_limit=30, stakes=(0.3, 1, 5), staking="chase"),
    ),
    "hot sessions of up to four windows": (hot, hot),
}


def classify_pair(baseline, candidate, pair):
    engine = InlineEngine()
    runs = engine.submit(baseline, 2 * pair), engine.submit(candidate, 2 * pair + 1)
    return classify(engine, *runs, None, 1, Settings(seed=pair, trees=50))


def make_up_block(rng, sizes, longest, trained):
    """Windows scored by the luck of their sessions, which last up to `longest` windows."""
    runs = []
    for size in sizes:
        ends = np.cumsum(rng.uniform(0, longest, 4 * size + 20))
        luck = rng.exponential(size=len(ends) + 1)
        first, last = np.searchsorted(ends, [np.arange(size), np.arange(size) + 0.999])
        runs.append((luck[first] + luck[last], first, last))
    scores, first, last = map(np.concatenate, zip(*runs, strict=True))
    return ScoredBlock(scores, np.arange(len(scores)) >= sizes[0], first, last, trained)


LEVELS = (0.1, 0.05, 0.01)
FAR_LEVELS = (0.01, 0.001, 0.0001)


def heads(first, levels):
    return [first, "tests", *(f"p < {level:g}" for level in levels)]


def rates(name, p_values, levels):
    shares = [f"{np.mean(np.array(p_values) < level):.2g}" for level in levels]
    return [name, f"{len(p_values):,}", *shares]


def small_runs(pairs):
    for name, runs in CASES.items():
        found = [figures for pair in range(pairs) if (figures := classify_pair(*runs, pair))]
        mean_auc = np.mean([figures.auc for figures in found])
        yield [*rates(name, [figures.p_value for figures in found], LEVELS), f"{mean_auc:.3f}"]


def made_up_scores(draws):
    rng = np.random.default_rng(0)
    for sizes, longest in (((200, 200), 2), ((15, 150), 8)):
        p_values = [
            compute_p_value(
                [make_up_block(rng, sizes, longest, trained) for trained in (1, 2, 3, 4)]
            )
            for _ in range(draws)
        ]
        name = f"{4 * sizes[0]} against {4 * sizes[1]} windows, sessions of up to {longest}"
        yield rates(name, p_values, FAR_LEVELS)


def chain_p_value(baseline, candidate, seed):
    """The classifier's p-value alone, without the folds that give its other figures."""
    engine, settings = InlineEngine(), Settings(seed=seed)
    runs = [engine.submit(lambda run=run: run) for run in (baseline, candidate)]
    found = featurize(engine, runs, 1, settings)
    codes = engine.submit(apply_bins, found.matrix, engine.submit(fit_bin_edges, found.matrix))
    return cross_validate(
        engine, ModelInputs(found.assignment, found.remote_assignment, codes, []), [], settings
    ).p_value


def large_runs(pairs):
    for spins, share, first in ((1_000_000, 1, 100_000), (5_000_000, 0.2, 0)):
        p_values = []
        for pair in range(first, first + int(share * pairs)):
            seed = 1_000_000 + 16 * (pair // 4) + 2 * (pair % 4)
            runs = (play("blackjack", spins, seed + side) for side in (0, 1))
            p_values.append(chain_p_value(*runs, pair))
        yield [*rates(f"{spins:,} spins a run", p_values, FAR_LEVELS), f"{min(p_values):.0e}"]


FOREST_SPINS = 2_000_000
# A number multiplies the game's largest prize, and changes nothing else.
FAULTS = [
    *(("dice", 2.0), ("dice", 1.2), ("dice", 0.8), ("roulette", 1.5), ("blackjack", 2.0)),
    *(("dice", "missing-prize"), ("dice", "capped-wins"), ("slot", "capped-wins")),
    *(("slot", "new-prize"), ("dice", "volatility=30%"), ("slot", "hit-rate=-10%")),
    *((game, "thesis") for game in ("slot", "dice", "blackjack", "roulette")),
]


def play_faulty(game, seed, fault):
    if not isinstance(fault, float):
        return play(game, FOREST_SPINS, seed, fault)
    block = play(game, FOREST_SPINS, seed)
    top = block.net.max()
    return replace(block, net=np.where(block.net == top, (top + 1) * fault - 1, block.net))


def measure_forests(game, fault, pair):
    """For each forest, its AUC and its seconds, each half of the folds training for the other."""
    engine = InlineEngine()
    runs = [engine.submit(play_faulty, game, 2 * pair + i, f) for i, f in enumerate([None, fault])]
    found = featurize(engine, runs, 1, Settings())
    [matrix], labels = engine.gather([found.matrix]), found.assignment.run
    half = found.assignment.fold % 2 == 0

    def score(kind):
        aucs = []
        for train in (half, ~half):
            forest = kind(200, random_state=pair).fit(matrix[train], labels[train])
            aucs.append(roc_auc_score(labels[~train], forest.predict_proba(matrix[~train])[:, 1]))
        return np.mean(aucs)

    kinds = FastExtraTreesClassifier, ExtraTreesClassifier
    return [timed(partial(score, kind), clock=time.process_time)[::-1] for kind in kinds]


def compare_forests(pairs):
    FastExtraTreesClassifier(1).fit([[0], [1]], [0, 1]).predict([[0]])  # Compiles the kernels.
    for game, fault in FAULTS:
        found = np.array([measure_forests(game, fault, pair) for pair in range(pairs)])
        (ours, our_time), (theirs, their_time) = found.mean(axis=0)
        name = f"largest prize x {fault:g}" if isinstance(fault, float) else f"`{fault}`"
        aucs = f"{ours:.3f}", f"{theirs:.3f}", f"{ours - theirs:+.3f}"
        yield [f"{game}, {name}", *aucs, f"{their_time / our_time:.0f}x"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=300, help="pairs of runs in each case")
    parser.add_argument("--draws", type=int, default=30_000, help="sets of made-up scores in each")
    parser.add_argument(
        "--large", type=int, default=0, help="pairs of large runs, at about a second each"
    )
    parser.add_argument("--forests", type=int, default=0, help="pairs of runs for each fault")
    options = parser.parse_args()
    if options.forests:
        titles = ["fault", "our AUC", "scikit-learn's", "difference", "faster by (CPU time)"]
        print_table(titles, compare_forests(options.forests))
    if options.pairs:
        print_table([*heads("unchanged slot", LEVELS), "mean AUC"], small_runs(options.pairs))
    if options.draws:
        print_table(heads("made-up scores", FAR_LEVELS), made_up_scores(options.draws))
    if options.large:
        print_table(
            [*heads("unchanged blackjack", FAR_LEVELS), "smallest p"], large_runs(options.large)
        )


if __name__ == "__main__":
    main()
