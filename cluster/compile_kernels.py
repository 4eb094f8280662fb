"""Fill the kernel cache, by verifying small runs of each layout and format."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import gia_dist

SPINS = 200_000
# Two runs of one seed take the spin-by-spin path; two of different seeds take the others.
SEEDS = {"baseline": 1, "replay": 1, "candidate": 2}


def verify_pairs(folder: Path, layout: str, suffix: str) -> None:
    runs = {role: folder / f"{layout}-{role}.{suffix}" for role in SEEDS}
    for role, path in runs.items():
        fault = None if role == "baseline" else "thesis"
        gia_dist.simulate("slot", path, spins=SPINS, layout=layout, seed=SEEDS[role], fault=fault)
    gia_dist.verify(runs["baseline"], runs["replay"])
    gia_dist.verify(runs["baseline"], runs["candidate"])
    gia_dist.verify(runs["baseline"], runs["candidate"], series="joined")


def play_coin(seed: int, spins: int) -> pd.DataFrame:
    won = np.random.default_rng(seed).random(spins) < 0.48
    return pd.DataFrame({"session": np.arange(spins) // 100, "stake": 1, "win": 2 * won})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for layout in ("rounds", "thesis"):
            for suffix in ("parquet", "csv"):
                verify_pairs(Path(scratch), layout, suffix)
    gia_dist.verify(*[gia_dist.Simulator(play_coin)] * 2, min_spins=SPINS)
