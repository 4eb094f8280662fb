import json

import pytest

import gia_dist
from gia_dist.errors import InputError, SettingError
from gia_dist.jobs import sweep as job


@pytest.fixture(scope="module")
def runs(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("sweep")
    paths = [folder / "baseline.parquet", folder / "candidate.parquet"]
    for seed, fault in enumerate([None, "thesis"]):
        gia_dist.simulate("slot", paths[seed], spins=60_000, fault=fault, seed=seed, client=client)
    return paths


@pytest.fixture
def extractions(monkeypatch):
    lengths, featurize = [], job.featurize

    def counted(engine, samples, step_spins, settings):
        lengths.append(settings.length)
        return featurize(engine, samples, step_spins, settings)

    monkeypatch.setattr(job, "featurize", counted)
    return lengths


def test_a_point_is_what_verify_gives_with_that_setting(runs, client, extractions):
    result = gia_dist.sweep(*runs, {"max-depth": ["2", "none"]}, trees=25, client=client)
    assert result.setting == "max_depth"
    assert [point.value for point in result.points] == [2, "none"]
    assert extractions == [500]
    assert "max_depth" not in result.settings
    verified = gia_dist.verify(*runs, max_depth=2, trees=25, client=client)
    assert result.points[0].classifier == verified.classifier != result.points[1].classifier
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_combinations_share_features_where_they_can(runs, client, extractions):
    result = gia_dist.sweep(*runs, {"trees": [5, 10], "length": [250, 500]}, client=client)
    assert [point.value for point in result.points] == ["5, 250", "5, 500", "10, 250", "10, 500"]
    assert extractions == [250, 500]
    series = [point.classifier.series for point in result.points]
    assert series[0] == series[2] > 1.9 * series[1]


def test_too_little_data_leaves_a_gap_and_a_note(runs, client):
    result = gia_dist.sweep(*runs, {"sample_spins": [2000, 1e6]}, trees=5, client=client)
    assert [point.classifier is None for point in result.points] == [True, False]
    assert result.notes[0].startswith("At 2000: The runs make too few series")
    with pytest.raises(InputError, match="too few series"):
        gia_dist.sweep(*runs, {"sample_spins": [2000]}, client=client)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "must name a setting"),
        ({"tres": [1]}, "Did you mean 'trees'"),
        ({"trees": [10, 0]}, "--trees must be"),
        ({"trees": "10"}, "list of values"),
        ({"trees": []}, "list of values"),
        ({"workers": [1, 2]}, "never changes a result"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run_is_read(vary, message):
    with pytest.raises(SettingError, match=message):
        gia_dist.sweep("absent.csv", "also-absent.csv", vary)
