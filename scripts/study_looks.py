"""What looking more than once costs and saves. Prints Markdown tables.

python -m scripts.study_looks [STUDY ...] [--scale 0.1] [--processes 2]

Each pair is a whole job: the product's shards, profiles, checks and looks. Only the simulator is
called in this process, and not in one of its own.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import tee
from typing import Any

import numpy as np
import pandas as pd

from gia_dist.engine import InlineEngine
from gia_dist.games import layouts, play
from gia_dist.games.names import FAULTS, GAMES
from gia_dist.games.playing import play_batches
from gia_dist.games.recipe import Recipe
from gia_dist.jobs.verify import verify_on
from gia_dist.results.verdict import Verification
from gia_dist.settings import Settings
from gia_dist.simulators.simulator import Assignment, Output, Simulator
from scripts.measuring import print_table
from tests.blocks import verify_blocks
from tests.studies import in_money, volatile_table

Mapper = Callable[..., Iterable[Any]]

# Prizes and their chances, a margin that a few hundred thousand spins can meet, and the number of
# unchanged pairs. What the looks do depends on the margin in standard errors, not on the spins.
TABLES = {
    "even money": (np.array([2.0]), np.array([0.48]), 0.01, 1000),
    "volatile": (*volatile_table(), 0.2, 60),
}
VERDICTS = ["unchanged", "inconclusive", "changed"]
FIXED_SPINS = 5_000_000


class InlineSimulator(Simulator):
    def __init__(self, function: Callable[[int, int], pd.DataFrame]) -> None:
        super().__init__(function)
        self._function = function

    @contextmanager
    def play(self, assignment: Assignment) -> Iterator[Output]:
        yield Output(self._function(assignment.shard.seed, assignment.shard.asked))


def verify_simulators(baseline: Callable, candidate: Callable, **settings: Any) -> Verification:
    runs = InlineSimulator(baseline), InlineSimulator(candidate)
    return verify_on(InlineEngine(), *runs, Settings.parse(settings))


def play_table(table: str, stream: int, shift: float, seed: int, spins: int) -> pd.DataFrame:
    """Every prize's chance moves in proportion, so that RTP moves by `shift`."""
    prizes, chances, *_ = TABLES[table]
    edges = np.cumsum(chances * (1 + shift / (prizes @ chances)))
    drawn = np.searchsorted(edges, np.random.default_rng([stream, seed]).random(spins))
    wins = np.append(prizes, 0)[drawn]
    return pd.DataFrame({"session": np.arange(spins) // 500, "stake": 1.0, "win": wins})


def verify_table(table: str, shift: float, seed: int) -> tuple[str, int]:
    """The two simulators draw other numbers from one seed, so no spin has a partner."""
    runs = partial(play_table, table, 0, 0.0), partial(play_table, table, 1, shift)
    result = verify_simulators(*runs, seed=seed, margin=TABLES[table][2], min_spins=100_000)
    return result.verdict, result.looks[-1].spins


def find_best_fixed_size(table: str) -> int:
    """The fewest spins at which one 95% interval lies within the margin for 95% of pairs.

    As in the product, it is widened by three unseen wins. No false alarm is held against it.
    """
    prizes, chances, margin, _ = TABLES[table]
    random, spins = np.random.default_rng(0), 100_000
    while True:
        counts = random.multinomial(spins, [*chances, 0], (2, 20_000))[..., :-1]
        means = counts @ prizes / spins
        error = np.sqrt((counts @ prizes**2 / spins - means**2).sum(axis=0) / spins)
        unseen = 3 * (prizes * counts.any(axis=0)).max(axis=1) / spins
        if np.mean(abs(means[1] - means[0]) + 1.96 * error + unseen <= margin) >= 0.95:
            return spins
        spins = round(1.01 * spins)


def count_verdicts(found: list[tuple[str, int]]) -> list[str]:
    counts = Counter(verdict for verdict, _ in found)
    return [f"{counts[verdict]} ({counts[verdict] / len(found):.1%})" for verdict in VERDICTS]


def unchanged(scale: float, mapper: Mapper) -> None:
    def measure(table: str) -> list[Any]:
        pairs = max(int(TABLES[table][3] * scale), 5)
        found = list(mapper(partial(verify_table, table, 0.0), range(pairs)))
        mean, best = np.mean([spins for _, spins in found]), find_best_fixed_size(table)
        sizes = f"{mean:,.0f}", f"{best:,}", f"{mean / best:.2f}"
        return [table, pairs, *count_verdicts(found), *sizes]

    heads = ["game", "pairs", *VERDICTS, "mean spins", "best fixed size", "ratio (at most 1.25)"]
    print_table(heads, map(measure, TABLES))


def shifted(scale: float, mapper: Mapper) -> None:
    def measure(table: str) -> list[Any]:
        pairs, margin = max(int(100 * scale), 5), TABLES[table][2]
        shifts, seeds = np.resize([margin, -margin], pairs), range(10_000, 10_000 + pairs)
        found = list(mapper(partial(verify_table, table), shifts, seeds))
        return [table, pairs, *count_verdicts(found)]

    print_table(["RTP shifted by the margin", "pairs", *VERDICTS], map(measure, TABLES))


def play_game(
    game: str, fault: str | None, setup: dict, offset: int, seed: int, spins: int
) -> pd.DataFrame:
    recipe = Recipe.parse(game, seed + offset, "rounds", fault, setup)
    batches = play_batches(recipe, range(1, spins + 1), spins)
    return pd.concat([layouts.table(recipe, batch).to_pandas() for batch in batches])


def verify_fault(shares_stream: bool, fault: str, seed: int) -> tuple[str, str, int, str]:
    """The game, the looks' verdict and spins, and the verdict of a fixed run."""
    game, setup = FAULTS[fault].game or list(GAMES)[seed % len(GAMES)], {}
    if fault == "lowest-stake":
        setup = in_money(game, {"stakes": (1, 2, 5, 10)}, 0)
    if fault == "turbo-mode":
        setup = {"modes": True}
    sides = (None, 0), (fault, 0 if shares_stream else 2**31)
    by = "mode" if "modes" in setup else None
    runs = [partial(play_game, game, own, setup, offset) for own, offset in sides]
    # In blackjack, a lost double is a win below 0, so the column must be named.
    result = verify_simulators(*runs, seed=seed, by=by, column={"win": "win"})
    blocks = [play(game, FIXED_SPINS, seed + offset, own, **setup) for own, offset in sides]
    fixed = verify_blocks(*blocks, learn=False, by=by)
    if fixed.verdict != "changed":  # The classifier is slow, and can only add a finding.
        fixed = verify_blocks(*blocks, by=by)
    return game, result.verdict, result.looks[-1].spins, fixed.verdict


def faults(scale: float, mapper: Mapper) -> None:
    names, rows = list(FAULTS) * max(int(scale), 1), []
    for shares_stream in (True, False):
        streams = "shared" if shares_stream else "independent"
        shown, found = tee(mapper(partial(verify_fault, shares_stream), names, range(len(names))))
        heads = [f"fault, {streams} streams", "game", "looks", "spins", "fixed run"]
        print_table(heads, ([name, *own] for name, own in zip(names, shown, strict=True)))
        _, verdicts, spins, fixed = zip(*found, strict=True)
        counts = verdicts.count("changed"), fixed.count("changed")
        median = np.median(spins)
        rows.append([streams, len(names), *counts, f"{median:,.0f}", f"{FIXED_SPINS / median:.1f}"])
    heads = ["random streams", "faults", "found by looks", "found by 5 million", "median spins"]
    print_table([*heads, "times fewer (at least 8)"], rows)


STUDIES = {study.__name__: study for study in (unchanged, shifted, faults)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=STUDIES, help=", ".join(STUDIES))
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual number of pairs")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        for name in options.studies:
            STUDIES[name](options.scale, pool.map if options.processes > 1 else map)
