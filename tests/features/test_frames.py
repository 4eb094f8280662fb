import inspect
import subprocess
import sys
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import tsfresh
from tsfresh.feature_extraction import EfficientFCParameters, MinimalFCParameters
from tsfresh.utilities.distribution import MapDistributor

import gia_dist
from gia_dist.errors import InputError

FEW = {"maximum": None, "mean_change": None, "autocorrelation": [{"lag": 2}, {"lag": 1}]}


@pytest.fixture
def wide():
    random = np.random.default_rng(0)
    ids = np.repeat(["b", "10", "a", "9"], [40, 1, 25, 60])
    times = random.permutation(len(ids))
    columns = {"y": random.normal(size=len(ids)), "x": random.exponential(size=len(ids))}
    return pd.DataFrame({"id": ids, "time": times, **columns}).sample(frac=1, random_state=0)


@pytest.fixture
def long(wide):
    melted = wide.melt(["id", "time"], var_name="kind")
    return melted[(melted["id"] != "10") | (melted["kind"] != "x")]


def assert_like_tsfresh(container, *calculators, **columns):
    columns = {"column_id": "id", "column_sort": "time", **columns}
    ours = gia_dist.extract_features(container, *calculators, **columns)
    theirs = tsfresh.extract_features(
        container, *calculators, n_jobs=0, disable_progressbar=True, **columns
    )
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6, atol=1e-9)


def test_a_shuffled_frame_with_two_value_columns(wide):
    assert_like_tsfresh(wide)


def test_a_long_frame_in_which_one_id_lacks_a_kind(long):
    assert_like_tsfresh(long, FEW, column_kind="kind")
    assert_like_tsfresh(long.assign(other=1), FEW, column_kind="kind", column_value="value")


def test_a_dict_of_frames(long):
    frames = {name: long[long["kind"] == name] for name in "yx"}
    assert_like_tsfresh(frames, FEW, column_value="value")


def test_without_a_sort_column_rows_keep_their_order(wide):
    assert_like_tsfresh(wide, FEW, column_sort=None, column_value="x")


@pytest.mark.parametrize(
    "ids",
    [
        lambda ids: ids.astype(object),
        lambda ids: ids.map({"a": 7, "b": -1, "9": 30, "10": 4}).astype(np.int32),
        lambda ids: ids.map({name: (name, 1) for name in ids}),
        lambda ids: pd.Categorical(ids, ["b", "9", "unused", "a", "10"]),
    ],
)
def test_ids_keep_their_type_and_order(wide, ids):
    assert_like_tsfresh(wide.assign(id=ids(wide["id"])), FEW)


def test_sorting_by_text_and_whole_number_values(wide):
    assert_like_tsfresh(wide.assign(time=wide["time"].astype(str), x=wide["time"] % 7), FEW)


@pytest.mark.parametrize("calculators", [MinimalFCParameters(), EfficientFCParameters()])
def test_tsfreshs_smaller_sets(wide, calculators):
    assert_like_tsfresh(wide, calculators, column_value="y")


def test_tsfresh_computes_what_has_no_kernel(wide):
    def last(x):
        return x[-1]

    calculators = {"median": None, "quantile": [{"q": 0.1}, {"q": 0.25}], last: None, **FEW}
    assert_like_tsfresh(wide, calculators)


def test_calculators_by_kind(wide):
    assert_like_tsfresh(wide, FEW, {"x": {"minimum": None}})
    assert_like_tsfresh(wide, None, {"x": {"minimum": None}})


def test_an_index_of_times_adds_the_timewise_trend(wide):
    assert_like_tsfresh(wide.set_axis(pd.to_datetime(wide["time"].to_numpy(), unit="h"))[:30])


def test_threads_change_nothing(wide, monkeypatch):
    monkeypatch.setattr("gia_dist.features.matrix.BATCH_POINTS", 30)
    one, three = (gia_dist.extract_features(wide, column_id="id", n_jobs=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_tsfreshs_own_imputation_can_follow(wide):
    from tsfresh.utilities.dataframe_functions import impute

    assert_like_tsfresh(wide, FEW, impute_function=impute)


@pytest.mark.parametrize("shape", ["wide", "long"])
def test_a_dask_frame_gives_the_same_table(shape, request, client):
    frame = request.getfixturevalue(shape).reset_index(drop=True)
    columns = {"column_id": "id", "column_sort": "time"}
    columns["column_kind"] = "kind" if shape == "long" else None
    lazy = gia_dist.extract_features(dd.from_pandas(frame, npartitions=6), **columns)
    table = client.compute(lazy).result().sort_index()
    expected = gia_dist.extract_features(frame, **columns)
    pd.testing.assert_frame_equal(table, expected, check_like=True, check_index_type=False)


def test_every_argument_of_tsfreshs_is_taken_in_its_order():
    ours, theirs = (inspect.signature(m.extract_features).parameters for m in (gia_dist, tsfresh))
    assert list(ours) == list(theirs)


def test_arguments_about_the_work_leave_the_table_alone(wide, tmp_path):
    given = {"chunksize": 2, "show_warnings": True, "distributor": MapDistributor(True)}
    assert_like_tsfresh(wide, FEW, **given)
    path = tmp_path / "profile.txt"
    gia_dist.extract_features(wide, column_id="id", profile=True, profiling_filename=path)
    assert "compute_by_kernels" in path.read_text()


@pytest.mark.parametrize("shown", [False, True])
def test_a_calculators_warnings_are_shown_on_request(wide, shown, recwarn):
    def complain(x):
        warnings.warn("odd series", stacklevel=1)
        return 0

    gia_dist.extract_features(wide, {complain: None}, column_id="id", show_warnings=shown)
    assert any("odd series" in str(warning.message) for warning in recwarn) == shown


def test_without_the_pivot_the_values_are_tsfreshs_triples(long, client):
    columns = {"column_id": "id", "column_sort": "time", "column_kind": "kind", "pivot": False}
    theirs = tsfresh.extract_features(long, FEW, n_jobs=0, disable_progressbar=True, **columns)
    expected = pytest.approx({(label, name): x for label, name, x in theirs}, nan_ok=True)
    lazy = gia_dist.extract_features(dd.from_pandas(long, npartitions=6), FEW, **columns)
    assert list(lazy.columns) == ["id", "variable", "value"]
    for ours in (
        gia_dist.extract_features(long, FEW, **columns),
        client.compute(lazy).result().to_numpy(),
    ):
        assert {(label, name): x for label, name, x in ours} == expected


def test_an_empty_frame_gives_the_columns(wide):
    table = gia_dist.extract_features(wide[:0], column_id="id", column_sort="time")
    assert table.shape == (0, 2 * 783)


@pytest.mark.parametrize(
    ("change", "columns", "message"),
    [
        ({}, {"column_id": None}, "column_id must"),
        ({}, {"column_sort": "when"}, "no column 'when'"),
        ({"x": np.nan}, {}, "'x' must not hold NaN"),
        ({"x": np.inf}, {}, "'x' must not hold infinity"),
        ({"x": "red"}, {}, "'x' must hold numbers"),
        ({"a__b": 1.0}, {}, "'a__b' must not"),
        ({"kind": "k"}, {"column_kind": "kind"}, "column_value must say"),
    ],
)
def test_bad_frames_are_refused(wide, change, columns, message):
    with pytest.raises(InputError, match=message):
        gia_dist.extract_features(wide.assign(**change), **{"column_id": "id", **columns})


def test_the_default_path_imports_no_heavy_package():
    script = """
import sys
from gia_dist import density, features
features.feature_matrix(range(60), [0, 60])
density.jensen_shannon([1, 2, 3], [2, 3, 5])
print(*sorted({"tsfresh", "pandas", "scipy.stats", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
