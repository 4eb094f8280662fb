from pathlib import Path

import pytest

from gia_dist.engine import connect
from gia_dist.settings import Settings


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside files in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def client():
    with connect(Settings(workers=2)) as engine:
        yield engine.client


@pytest.fixture
def engine(client):
    with connect(Settings(), client) as engine:
        yield engine
