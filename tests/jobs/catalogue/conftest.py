import shutil

import pytest

import gia_dist

SPINS = 20_000


@pytest.fixture(scope="session")
def simulated(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("runs")
    runs = {"baseline": (1, None), "same": (2, None), "bugged": (3, "thesis=0.5")}
    for name, (seed, fault) in runs.items():
        path = folder / f"{name}.parquet"
        gia_dist.simulate("dice", path, spins=SPINS, seed=seed, fault=fault, client=client)
    return folder


@pytest.fixture
def manifest(simulated, tmp_path):
    """Writes a manifest of games, given as NAME=CANDIDATE, beside fresh copies of the runs."""
    shutil.copytree(simulated, tmp_path / "runs")

    def write(**candidates):
        tables = [
            f'[games."{name}"]\nbaseline = "runs/baseline.parquet"\n'
            f'candidate = "runs/{candidate}.parquet"\n'
            for name, candidate in candidates.items()
        ]
        # Few series and a wide margin keep the games quick, and their verdicts clear.
        defaults = '[defaults]\nmargin = "20%"\nsample_spins = 1000\n'
        (tmp_path / "catalogue.toml").write_text("".join([defaults, *tables]), encoding="utf-8")
        return tmp_path / "catalogue.toml"

    return write
