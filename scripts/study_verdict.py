"""How often the verdict is wrong, and how small a fault it finds. Prints Markdown tables.

python -m scripts.study_verdict [STUDY ...] [--scale 0.1] [--processes 2]
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from gia_dist.games import play
from gia_dist.games.names import FAULTS, GAMES, LAYOUTS
from gia_dist.runs.block import Block
from scripts.measuring import Mapper, print_table, run_studies
from tests.blocks import verify_blocks
from tests.studies import (
    FALSE_PASSES,
    SUMS,
    follows_advice,
    in_money,
    null_sums,
    reordered_pair,
    shared_table_pair,
    shifted_pair,
    unchanged_pair,
)


def false_alarms(scale: float, mapper: Mapper) -> None:
    rows = defaultdict(list)
    for difference, layout, spins, p_value in mapper(unchanged_pair, range(int(2000 * scale))):
        for label in ("all", f"set-up: {difference}", f"layout: {layout}", f"spins: {spins:7,}"):
            rows[label].append(p_value)
    print_table(
        ["pairs", "count", "changed at 0.01", "changed at 0.05"],
        (
            [label, len(found), *(f"{np.mean(np.array(found) < a):.2%}" for a in (0.01, 0.05))]
            for label, found in sorted(rows.items())
        ),
    )


def same_seed(scale: float, mapper: Mapper) -> None:
    found = np.array(list(mapper(reordered_pair, range(int(1000 * scale)))))
    shares = [f"{np.mean(found < alpha):.1%}" for alpha in (0.01, 0.05)]
    print_table(["pairs", "changed at 0.01", "changed at 0.05"], [[len(found), *shares]])


def shared_tables(scale: float, mapper: Mapper) -> None:
    rows = defaultdict(list)
    for seats, p_value in mapper(shared_table_pair, range(int(1000 * scale))):
        rows[seats].append(p_value)
    print_table(
        ["seats", "pairs", "changed at 0.01", "changed at 0.05"],
        (
            [seats, len(found), *(f"{np.mean(np.array(found) < a):.1%}" for a in (0.01, 0.05))]
            for seats, found in [
                *sorted(rows.items()),
                ("all", np.concatenate(list(rows.values()))),
            ]
        ),
    )


def false_passes(scale: float, mapper: Mapper) -> None:
    pairs, rows = max(int(300 * scale), 5), []
    for number, group in enumerate(FALSE_PASSES):
        seeds = range(10_000 * number, 10_000 * number + pairs)
        shares = [
            np.mean(
                [
                    v == "unchanged"
                    for v in mapper(shifted_pair, [group] * pairs, seeds, [cap] * pairs)
                ]
            )
            for cap in (False, True)
        ]
        rows.append([group, pairs, *(f"{share:.1%}" for share in shares)])
    print_table(["runs", "pairs", "unchanged", "unchanged, with `--max-win`"], rows)


def advice(scale: float, mapper: Mapper) -> None:
    pilots, rows = max(int(60 * scale), 5), []
    for game in (*GAMES, "volatile", "volatile, same seed"):
        found = [own for own in mapper(follows_advice, [game] * pilots, range(pilots)) if own]
        settled = np.mean([verdict == "unchanged" for verdict, _ in found])
        rows.append(
            [game, len(found), f"{np.median([n for _, n in found]):,.0f}", f"{settled:.0%}"]
        )
    print_table(
        ["game", "pilots that gave advice", "median spins asked for", "then unchanged"], rows
    )


def far_tail(scale: float, mapper: Mapper) -> None:
    chunks, draws = max(int(50 * scale), 1), 20_000
    levels = (1e-2, 1e-3, 1e-4, 1e-5)
    rows = []
    for case in SUMS:
        parts = mapper(null_sums, [case] * chunks, [draws] * chunks, range(chunks))
        p_values = np.concatenate(list(parts))
        rows.append([case, f"{len(p_values):,}", *(f"{np.mean(p_values < a):.1e}" for a in levels)])
    print_table(["sums", "draws", *(f"p < {level:g}" for level in levels)], rows)


def full_size_pair(game: str, layout: str, seed: int) -> str:
    runs = [play(game, 5_000_000, 10_000 + 2 * seed + side, layout=layout) for side in (0, 1)]
    return verify_blocks(*runs, layout, seed=seed).verdict


def full_size(scale: float, mapper: Mapper) -> None:
    pairs, verdicts = max(int(8 * scale), 1), ["unchanged", "inconclusive", "changed"]
    rows = []
    for game in GAMES:
        for layout in LAYOUTS:
            found = list(mapper(full_size_pair, [game] * pairs, [layout] * pairs, range(pairs)))
            rows.append([game, layout, *map(found.count, verdicts)])
    print_table(["game", "layout", *verdicts], rows)


def faulty_pair(game: str, fault: str, seed: int, learn: bool = True) -> dict[str, Any]:
    setup: dict[str, Any] = {}
    if fault == "lowest-stake":
        setup = in_money(game, {"stakes": (1, 2, 5, 10)}, 0)
    if fault == "turbo-mode":
        setup = {"modes": True}
    baseline = play(game, 1_000_000, 2 * seed, **setup)
    candidate = play(game, 1_000_000, 2 * seed + 1, fault, **setup)
    result = verify_blocks(
        baseline, candidate, learn=learn, by="mode" if "modes" in setup else None
    )
    # The same seed without the fault shows its effect on RTP with almost no noise.
    twin = play(game, 1_000_000, 2 * seed + 1, **setup)
    return {
        "shift": candidate.net.mean() - twin.net.mean(),
        "by": result.findings[0].check if result.findings else None,
        "verdict": result.verdict == "changed",
        "classifier": bool(result.classifier and result.classifier.p_value < 0.01),
        "Welch": stats.ttest_ind(baseline.net, candidate.net, equal_var=False).pvalue < 0.01,
        "KS": stats.ks_2samp(baseline.net, candidate.net, method="asymp").pvalue < 0.01,
    }


def faults(scale: float, mapper: Mapper) -> None:
    methods = ["verdict", "classifier", "Welch", "KS"]
    games = list(GAMES) * max(int(scale), 1)
    rows, counted = [], []
    general = [name for name, fault in FAULTS.items() if fault.game is None]
    # By default these two hit 2 sessions of the 2,000; the other faults of sessions hit 1%.
    for number, name in enumerate([*general, "stuck-reel=1%", "dry-session=1%"]):
        seeds = range(1000 * number, 1000 * number + len(games))
        found = list(mapper(faulty_pair, games, [name] * len(games), seeds))
        small = [pair for pair in found if abs(pair["shift"]) <= 0.02]
        counted += small
        largest = max((100 * pair["shift"] for pair in small), key=abs, default=np.nan)
        checks = ", ".join(sorted({pair["by"] for pair in small if pair["by"]}))
        hits = [sum(pair[method] for pair in small) for method in methods]
        rows.append([name, f"{largest:+.2f}", len(small), *hits, checks])
    shares = [f"{np.mean([pair[method] for pair in counted]):.0%}" for method in methods]
    rows.append(["all", "", len(counted), *shares, ""])
    print_table(["fault", "largest RTP shift, points", "pairs", *methods, "strongest check"], rows)


HIT_SHIFT = 0.03


def fewer_hits(block: Block, seed: int) -> Block:
    lost = np.random.default_rng(seed).random(len(block.net)) < HIT_SHIFT
    return replace(block, net=np.where(lost, -1.0, block.net))


def hit_shift_found(spins: int, seed: int) -> bool:
    baseline, candidate = (play("slot", spins, 50_000 + 2 * seed + side) for side in (0, 1))
    return verify_blocks(baseline, fewer_hits(candidate, seed)).verdict == "changed"


def efficiency(scale: float, mapper: Mapper) -> None:
    rate = np.mean(play("slot", 5_000_000).net > -1)
    z = stats.norm.ppf(0.995) + stats.norm.ppf(0.8)
    ideal = 2 * z**2 * (1 - rate) / (rate * HIT_SHIFT**2)
    pairs, rows = max(int(150 * scale), 5), []
    for times in (1.5, 2):
        spins = int(times * ideal)
        found = np.mean(list(mapper(hit_shift_found, [spins] * pairs, range(pairs))))
        rows.append([times, f"{spins:,}", pairs, f"{found:.0%}"])
    print_table(["times the ideal test's spins for 80%", "spins a side", "pairs", "changed"], rows)


def cost(scale: float, mapper: Mapper) -> None:
    rows = []
    for game in GAMES:
        runs = [play(game, 5_000_000, seed) for seed in (0, 1)]
        seconds = [verify_blocks(*runs, learn=False).timings["checks"] for _ in range(3)]
        rows.append([game, f"{np.median(seconds):.2f}"])
    print_table(
        ["game", "seconds on one core: all checks but the classifier, 10 million spins"], rows
    )


if __name__ == "__main__":
    run_studies(
        __doc__,
        *(false_alarms, same_seed, shared_tables, false_passes, advice),
        *(far_tail, full_size, faults, efficiency, cost),
    )
