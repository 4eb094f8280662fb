import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from gia_dist.engine import InlineEngine, connect
from gia_dist.errors import GiaError, SettingError
from gia_dist.games import play
from gia_dist.jobs.classify import classify
from gia_dist.ratio import estimators
from gia_dist.results.base import plain
from gia_dist.settings import Settings
from tests.blocks import block_of
from tests.processes import Cluster


def run(seed, spins=60_000, spread=1.0, longest=200):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, longest, 2 * spins // longest)
    return block_of(rng.normal(0, spread, lengths.sum()).round(1), lengths)


def classified(baseline, candidate, control=None, engine=None, step_spins=1, **options):
    engine = engine or InlineEngine()
    futures = [block and engine.submit(replace, block) for block in (baseline, candidate, control)]
    settings = Settings.parse({"length": 200, "trees": 50, **options})
    return classify(engine, *futures, step_spins, settings)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"series": "joined"},
        {"length": 0},
        {"calibration": "none"},
        {"calibration": "isotonic", "calibration_folds": 3},
        {"estimator": "sklearn-extra-trees", "trees": 10, "folds": 4},
        {"estimator": "svm", "svm_c": 0.001, "folds": 4},
        {"estimator": "svm", "svm_c": 0.001, "svm_loss": "epsilon", "folds": 4},
        {"estimator": GaussianNB(), "calibration": "histogram"},
        {"estimator": LogisticRegression(C=0.01), "calibration": "none"},
    ],
    ids=str,
)
def test_a_change_is_found_and_the_control_shows_none(options):
    found = classified(run(0), run(1, spread=1.6), **options)
    assert found.p_value < 1e-6
    assert found.auc > 0.7
    assert found.control.auc == pytest.approx(0.5, abs=0.12)
    assert found.log_ratio_variance > found.control.log_ratio_variance
    assert "null" not in json.dumps(plain(found))


def test_the_lstm_reads_the_curves_and_finds_the_change():
    pytest.importorskip("torch")
    found = classified(run(0), run(1, spread=1.6), estimator="lstm", lstm_units=8, folds=4)
    assert found.p_value < 1e-6
    assert (found.features, found.separating) == (0, [])
    assert found.control.auc == pytest.approx(0.5, abs=0.12)


def test_the_thesiss_slot_bug_is_found_in_its_own_layout():
    runs = [
        play("slot", 400_000, seed, fault, layout="thesis")
        for seed, fault in enumerate([None, "thesis"])
    ]
    found = classified(*runs, step_spins=10, length=500, series="joined", trees=200)
    assert found.p_value < 1e-4
    assert found.auc == pytest.approx(0.7, abs=0.1)


def test_separating_features_are_named_only_where_runs_differ():
    found = classified(run(0), run(1, spread=1.6))
    assert any("change" in feature.name and feature.auc > 0.85 for feature in found.separating)
    names = {feature.name for feature in found.separating}
    assert len(names) == 10
    assert any("ten-spin result" in feature.description for feature in found.separating)
    assert not {"mean_abs_change", "absolute_sum_of_changes"} <= names
    assert classified(run(0), run(1)).separating == []


def hot_sessions(seed):
    block = run(seed, 20_000, longest=2000)
    luck = np.random.default_rng(seed + 1000).lognormal(size=len(block))
    return replace(block, net=block.net * np.repeat(luck, block.lengths))


@pytest.mark.parametrize(
    "runs",
    [
        lambda seed: (hot_sessions(2 * seed), hot_sessions(2 * seed + 1)),
        lambda seed: (run(2 * seed, 5000, longest=30), run(2 * seed + 1, 20_000, longest=900)),
    ],
    ids=["hot sessions", "other sizes and session lengths"],
)
def test_unchanged_games_raise_no_alarm(runs):
    p_values = [classified(*runs(seed), trees=25).p_value for seed in range(30)]
    assert min(p_values) > 0.001
    assert 0.35 < np.mean(p_values) < 0.7


def test_twins_stay_in_one_fold():
    twin = run(0)
    nudged = replace(twin, net=twin.net + (np.arange(len(twin.net)) % 1000 == 0))
    assert classified(twin, nudged, calibration="none").auc == pytest.approx(0.5, abs=0.03)
    same = classified(twin, twin)
    assert (same.auc, same.log_ratio_variance) == (0.5, 0)
    assert same.p_value >= 0.5


def test_a_control_run_replaces_the_halves():
    halves = classified(run(0), run(1))
    third = classified(run(0), run(1), run(2, spread=1.6))
    assert (halves.control_is_halves, third.control_is_halves) == (True, False)
    assert "half the data" in halves.notes[0]
    assert third.notes == []
    assert third.control.series == pytest.approx(2 * halves.control.series, rel=0.1)
    assert third.control.auc > 0.8 > third.auc


def test_too_few_series_or_flat_ones_give_nothing():
    assert classified(run(0, 2000), run(1)) is None
    assert classified(run(0), run(1), length=1e30) is None
    flat = block_of(np.full(20_000, -1.0), [100] * 200)
    assert classified(flat, flat) is None
    small = classified(run(0, 5000), run(1))
    assert (small.control, small.ratio_jsd, small.ratio_w1) == (None, None, None)


def test_series_beyond_the_cap_are_scored_but_not_trained_on(monkeypatch):
    sizes, grow = [], estimators.grow_forest

    def counted(codes, rows, *others):
        sizes.append(len(rows))
        return grow(codes, rows, *others)

    whole = classified(run(0), run(1, spread=1.6), folds=4)
    monkeypatch.setattr(estimators, "grow_forest", counted)
    capped = classified(run(0), run(1, spread=1.6), folds=4, train_series=120)
    assert max(sizes) <= 120
    assert (capped.series, capped.control.series) == (whole.series, whole.control.series)
    assert capped.auc == pytest.approx(whole.auc, abs=0.05)
    assert capped.p_value < 1e-12
    assert "capped" in capped.notes[0]


def test_tuning_sets_its_own_series_aside():
    runs = run(0), run(1, spread=1.6)
    tuned = classified(*runs, estimator="svm", tune=True, folds=4)
    assert tuned.tuned["svm_c"] < 1
    assert tuned.series == pytest.approx(classified(*runs).series * 4 / 7, rel=0.15)
    assert f"--svm-c {tuned.tuned['svm_c']}" in tuned.notes[-1]
    assert tuned.p_value < 1e-6


def test_what_cannot_work_is_refused_at_once(monkeypatch):
    with pytest.raises(SettingError, match="GridSearchCV"):
        classified(None, None, estimator=GaussianNB(), tune=True)
    with pytest.raises(SettingError, match="at most 256"):
        classified(None, None, folds=1000)
    monkeypatch.setattr(estimators, "find_spec", lambda name: None)
    with pytest.raises(GiaError, match=r"pip install .*\[lstm\]"):
        classified(None, None, estimator="lstm")


def test_figures_are_the_same_inline_on_threads_and_on_a_real_worker(engine, tmp_path):
    runs = run(0, 30_000), run(1, 30_000, spread=1.2)
    options = {"train_series": 100, "tune": True}
    with (
        Cluster(tmp_path, workers=1) as cluster,
        connect(Settings(scheduler=cluster.address)) as remote,
    ):
        for chosen in ({}, options):
            expected = classified(*runs, **chosen)
            for other in (engine, remote):
                found = classified(*runs, engine=other, **chosen)
                assert (found.auc, found.p_value) == pytest.approx((expected.auc, expected.p_value))
                assert found.control.auc == pytest.approx(expected.control.auc)


def test_the_default_path_does_not_import_scikit_learn():
    # With so few sessions, some models are left with one class to train on.
    code = """
import sys
from gia_dist.engine import InlineEngine
from gia_dist.games import play
from gia_dist.jobs.classify import classify
from gia_dist.settings import Settings

engine = InlineEngine()
runs = [engine.submit(play, "slot", 10_000, seed) for seed in (1, 2)]
assert classify(engine, *runs, None, 1, Settings())
print({"sklearn", "scipy.stats", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
