import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from gia_dist.extremes import AngularMVSet, ExtremeDetector


def auc(detector, normal, abnormal):
    labels = np.repeat([0, 1], [len(normal), len(abnormal)])
    return roc_auc_score(labels, -detector.score_samples(np.vstack([normal, abnormal])))


def linked(random, size):
    return random.standard_t(3, (size, 1)) + random.normal(0, 0.1, (size, 4))


def test_it_finds_anomalies_that_are_extreme_in_no_column():
    random = np.random.default_rng(0)
    detector = ExtremeDetector().fit(linked(random, 3000))
    assert auc(detector, linked(random, 1000), random.uniform(-1, 1, (100, 4))) > 0.95


def test_an_extreme_of_a_known_kind_ranks_below_a_novel_row():
    detector = ExtremeDetector().fit(linked(np.random.default_rng(0), 5000))
    centre, known, novel = detector.score_samples([[0, 0, 0, 0], [5, 5, 5, 5], [2, -2, 0, 0]])
    assert centre > known > novel


def test_a_cluster_of_anomalies_in_the_training_rows_does_not_mask_itself():
    random = np.random.default_rng(0)
    normal, abnormal = random.normal(size=(2, 2000, 5)), random.normal(6, 0.01, (2, 100, 5))
    train = np.vstack([normal[0], abnormal[0]])
    peer = auc(IsolationForest(random_state=0).fit(train), normal[1], abnormal[1])
    assert auc(ExtremeDetector().fit(train), normal[1], abnormal[1]) > peer - 0.03


@pytest.mark.parametrize("size", [400, 8000])
def test_it_accepts_its_mass_of_new_rows(size):
    random = np.random.default_rng(0)
    accepted = ExtremeDetector(0.9).fit(linked(random, size)).predict(linked(random, 4000)) == 1
    assert accepted.mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("detector", [AngularMVSet(), ExtremeDetector()], ids=repr)
def test_the_published_score_on_shuttle_is_reached(shared_data, detector):
    rows = pd.read_parquet(shared_data / "anomaly" / "shuttle.parquet").sample(
        frac=1, random_state=0
    )
    abnormal, rows = rows.pop("label").to_numpy() == 1, rows.to_numpy(float)
    train = np.arange(len(rows)) < len(rows) // 2
    radial = AngularMVSet().fit(rows[train & ~abnormal])
    tested = ~train & (radial.radius(rows) > radial.threshold_)
    detector.fit(rows[train & ~abnormal])
    assert auc(detector, rows[tested & ~abnormal], rows[tested & abnormal]) > 0.987
