"""What the outcome columns find, and how often they raise a false alarm. Prints Markdown tables.

python -m scripts.study_outcomes [STUDY ...] [--scale 0.1] [--processes 2]

The classifier is left out, so the other checks share all of alpha.
"""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from gia_dist.games import play_rows
from gia_dist.games.config_faults import CONFIG_FAULTS
from scripts.measuring import Mapper, print_table, run_studies
from tests.logged_games import compare, unchanged_busy_pair

SPINS = 1_000_000
WINS_ALONE = ["session", "spin", "stake", "win"]


@lru_cache(maxsize=1)
def play_baseline(game: str) -> pd.DataFrame:
    return play_rows(game, SPINS, 1000, None, log_outcomes=True).to_pandas()


def try_fault(name: str) -> list:
    fault, seed = CONFIG_FAULTS[name], 1001 + list(CONFIG_FAULTS).index(name)
    candidate = play_rows(fault.game, SPINS, seed, name, log_outcomes=True).to_pandas()
    runs = play_baseline(fault.game), candidate
    # A lost double makes blackjack's win negative, so the reader would ask what the column is.
    result = compare(*runs, column="win=win")
    alone = compare(*(run[WINS_ALONE] for run in runs), column="win=win")
    is_found = result.verdict == "changed"
    is_right = is_found and result.findings[0].columns[0] in fault.columns
    words = result.findings[0].message if is_found else ""
    return [fault.game, name, alone.verdict == "changed", is_found, is_right, words]


def spell_share(flags: list[bool]) -> str:
    return f"{sum(flags)} ({np.mean(flags):.0%})"


def faults(scale: float, mapper: Mapper) -> None:
    rows = list(mapper(try_fault, list(CONFIG_FAULTS)[:: max(round(1 / scale), 1)]))
    heads = ["found by the wins alone", "found with the columns", "right column first"]
    print_table(
        ["game", "fault", *heads, "first finding"],
        ([*row[:2], *("yes" if own else "no" for own in row[2:5]), row[5]] for row in rows),
    )
    groups = {"volatile-slot": [row for row in rows if row[0] == "volatile-slot"], "all": rows}
    print_table(
        ["games", "faults", *heads],
        (
            [name, len(own), *(spell_share([row[at] for row in own]) for at in (2, 3, 4))]
            for name, own in groups.items()
        ),
    )
    print("The targets are 90% found, and 80% with the right column first.\n")


def try_unchanged(seed: int) -> tuple[str, float, bool, bool]:
    set_up, result = unchanged_busy_pair(seed)
    by_columns = any(own.check == "outcomes" for own in result.findings)
    return set_up, result.p_value, by_columns, result.reason == "unknown_column"


def false_alarms(scale: float, mapper: Mapper) -> None:
    rows = defaultdict(list)
    for set_up, p_value, *flags in mapper(try_unchanged, range(int(2000 * scale))):
        for label in ("all", set_up):
            rows[label].append([p_value < 0.01, p_value < 0.05, *flags])
    print_table(
        ["set-up", "pairs", "changed at 0.01", "at 0.05", "by a column at 0.01", "unknown_column"],
        ([label, len(own), *np.sum(own, axis=0)] for label, own in rows.items()),
    )


if __name__ == "__main__":
    run_studies(__doc__, faults, false_alarms)
