"""How often the classifier's p-value raises a false alarm. Prints Markdown tables.

The first table runs the whole classifier on pairs of small runs of an unchanged slot. The second
reaches further into the tail, by giving the test made-up scores.

    python scripts/study_classifier.py [--pairs N] [--draws N]
"""

import argparse
from dataclasses import replace

import numpy as np

from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.jobs.classify import classify
from gia_dist.ratio.significance import Link, p_value
from gia_dist.settings import Settings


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


def classified(baseline, candidate, pair):
    engine = InlineEngine()
    runs = engine.submit(baseline, 2 * pair), engine.submit(candidate, 2 * pair + 1)
    return classify(engine, *runs, None, 1, Settings(seed=pair, trees=50))


def made_up_link(rng, sizes, longest, trained):
    """Windows scored by the luck of their sessions, which last up to `longest` windows."""
    runs = []
    for size in sizes:
        ends = np.cumsum(rng.uniform(0, longest, 4 * size + 20))
        luck = rng.exponential(size=len(ends) + 1)
        first, last = np.searchsorted(ends, [np.arange(size), np.arange(size) + 0.999])
        runs.append((luck[first] + luck[last], first, last))
    scores, first, last = map(np.concatenate, zip(*runs, strict=True))
    return Link(scores, np.arange(len(scores)) >= sizes[0], first, last, trained)


def header(first, levels, *others):
    columns = [first, "tests", *(f"p < {level:g}" for level in levels), *others]
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(name, p_values, levels, *others):
    rates = [f"{np.mean(np.array(p_values) < level):.2g}" for level in levels]
    print(f"| {' | '.join([name, f'{len(p_values):,}', *rates, *others])} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=300, help="pairs of runs in each case")
    parser.add_argument("--draws", type=int, default=30_000, help="sets of made-up scores in each")
    options = parser.parse_args()

    levels = 0.1, 0.05, 0.01
    header("unchanged slot", levels, "mean AUC")
    for name, runs in CASES.items():
        found = [figures for pair in range(options.pairs) if (figures := classified(*runs, pair))]
        mean_auc = np.mean([figures.auc for figures in found])
        row(name, [figures.p_value for figures in found], levels, f"{mean_auc:.3f}")

    levels = 0.01, 0.001, 0.0001
    header("made-up scores", levels)
    rng = np.random.default_rng(0)
    for sizes, longest in (((200, 200), 2), ((15, 150), 8)):
        p_values = [
            p_value([made_up_link(rng, sizes, longest, trained) for trained in (1, 2, 3, 4)])
            for _ in range(options.draws)
        ]
        name = f"{4 * sizes[0]} against {4 * sizes[1]} windows, sessions of up to {longest}"
        row(name, p_values, levels)


if __name__ == "__main__":
    main()
