import numpy as np
import pytest

from gia_dist.engine import InlineEngine, connect
from gia_dist.errors import GiaError
from gia_dist.features import FEATURE_NAMES, feature_matrix
from gia_dist.features.preprocessing import preprocess
from gia_dist.settings import Settings
from tests.features.naive import balance_curves, low_rank, soft_impute
from tests.processes import Cluster


def prepared(engine, raw, cuts=()):
    blocks = [engine.submit(np.copy, block) for block in np.split(raw, cuts)]
    blocks, names, transform = preprocess(engine, blocks)
    transform, *blocks = engine.gather([transform, *blocks])
    return np.concatenate(blocks), names, transform


def raw_features(rows):
    """Sixty columns on unlike scales, with gaps; the rest are empty."""
    raw = np.full((rows, len(FEATURE_NAMES)), np.nan)
    raw[:, :60] = (low_rank(rows, 60)[1] + 1000) * np.logspace(-8, 8, 60)
    return raw


def expected(raw):
    """Where plain SoftImpute ends, given all the rounds that it wants."""
    standardised = (raw - np.nanmean(raw, axis=0)) / np.nanstd(raw, axis=0)
    return soft_impute(standardised, tolerance=1e-9, max_rounds=5000)


@pytest.fixture
def to_the_limit(monkeypatch):
    monkeypatch.setattr("gia_dist.features.preprocessing.TOLERANCE", 1e-8)
    monkeypatch.setattr("gia_dist.features.preprocessing.MAX_ROUNDS", 300)


@pytest.mark.parametrize("rows", [30, 300])
def test_the_rounds_approach_the_limit_of_plain_soft_impute(rows, request):
    raw = raw_features(rows)
    limit, gaps = expected(raw[:, :60]), np.isnan(raw[:, :60])
    matrix = prepared(InlineEngine(), raw, [12])[0]
    assert np.std((matrix - limit)[gaps]) < 0.02 * np.std(limit[gaps])
    request.getfixturevalue("to_the_limit")
    np.testing.assert_allclose(prepared(InlineEngine(), raw, [12])[0], limit, atol=1e-6)


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("cuts", [[], [1, 1, 12], range(0, 30, 3)])
def test_any_blocking_gives_the_pooled_result(engine, rows, cuts):
    raw = raw_features(rows)
    matrix, names, _ = prepared(engine, raw, list(cuts))
    assert matrix.dtype == np.float32 and names == list(FEATURE_NAMES[:60])
    np.testing.assert_allclose(matrix, prepared(InlineEngine(), raw)[0], atol=1e-6)


def test_sharing_a_block_among_tasks_changes_nothing(engine, monkeypatch):
    raw = raw_features(100)
    whole = prepared(engine, raw)[0]
    monkeypatch.setattr("gia_dist.features.preprocessing.TASK_OPERATIONS", 1e5)
    np.testing.assert_allclose(prepared(engine, raw)[0], whole, atol=1e-6)


def test_sparse_and_constant_columns_go_and_infinities_are_gaps(engine, to_the_limit):
    raw = raw_features(100)
    raw[:51, 0] = np.nan
    raw[:, 1] = 0.1
    raw[:, 2] = 1 + 1e-16 * np.arange(100)
    raw[:, 3] = 1e300 * np.arange(100)
    kept = expected(raw[:, 4:60])
    raw[:, 4:9][np.isnan(raw[:, 4:9])] = -np.inf
    matrix, names, _ = prepared(engine, raw, [40])
    assert names == list(FEATURE_NAMES[4:60])
    np.testing.assert_allclose(matrix, kept, atol=1e-6)


def test_identical_series_leave_no_column(engine):
    raw = feature_matrix(np.zeros(500), np.arange(0, 501, 50))
    matrix, names, transform = prepared(engine, raw, [4])
    assert matrix.shape == transform(raw).shape == (10, 0) and names == []


def test_the_transform_treats_new_rows_like_the_fitted_ones(engine):
    raw = raw_features(300)
    given = raw.copy()
    matrix, _, transform = prepared(engine, raw, [100])
    again = transform(raw)
    np.testing.assert_array_equal(raw, given)
    np.testing.assert_allclose(again, matrix, atol=1e-6)


def test_worker_processes_give_the_same_matrix(engine, tmp_path):
    raw = feature_matrix(*balance_curves(40))
    with (
        Cluster(tmp_path, workers=2) as cluster,
        connect(Settings(scheduler=cluster.address)) as remote,
    ):
        matrix, names, _ = prepared(remote, raw, [7, 20])
    local, local_names, _ = prepared(engine, raw)
    assert names == local_names and np.isfinite(matrix).all()
    np.testing.assert_allclose(matrix, local, atol=1e-6)


def test_a_missing_extra_gives_the_install_command(engine, monkeypatch):
    monkeypatch.setattr("gia_dist.features.preprocessing.find_spec", lambda name: None)
    with pytest.raises(GiaError, match=r"pip install .*\[fancyimpute\]"):
        preprocess(engine, [], "fancyimpute")
