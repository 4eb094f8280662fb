"""These need the `fancyimpute` extra, which holds scikit-learn below 1.8."""

from functools import partial

import numpy as np
import pytest

import gia_dist
from gia_dist.features import SoftImpute, feature_matrix
from gia_dist.features.preprocessing import preprocess
from tests.features.naive import balance_curves, low_rank

fancyimpute = pytest.importorskip("fancyimpute")
pytestmark = pytest.mark.filterwarnings("ignore:.*force_all_finite:FutureWarning")


@pytest.mark.parametrize("shape", [(500, 40), (25, 90)])
@pytest.mark.parametrize("parameters", [{}, {"shrinkage_value": 2.0, "max_iters": 7}])
def test_our_imputer_agrees_with_it(shape, parameters):
    _, matrix = low_rank(*shape)
    theirs = fancyimpute.SoftImpute(verbose=False, **parameters).fit_transform(matrix)
    np.testing.assert_allclose(SoftImpute(**parameters).fit_transform(matrix), theirs, atol=1e-3)


def test_it_can_prepare_the_features(engine, monkeypatch):
    calls = []
    solve = fancyimpute.SoftImpute.solve
    monkeypatch.setattr(fancyimpute.SoftImpute, "solve", lambda *a: calls.append(1) or solve(*a))
    # The two reach one limit by different paths, so both are run until they are there.
    patient = partial(fancyimpute.SoftImpute, convergence_threshold=2e-6, max_iters=3000)
    monkeypatch.setattr(fancyimpute, "SoftImpute", patient)
    monkeypatch.setattr("gia_dist.features.preprocessing.TOLERANCE", 1e-6)
    monkeypatch.setattr("gia_dist.features.preprocessing.MAX_ROUNDS", 300)
    raw = feature_matrix(*balance_curves(120))
    blocks = [engine.submit(np.copy, block) for block in np.split(raw, 3)]
    ours, our_names, _ = preprocess(engine, blocks, "soft-impute")
    theirs, their_names, transform = preprocess(engine, blocks, "fancyimpute")
    ours, theirs = (np.concatenate(engine.gather(blocks)) for blocks in (ours, theirs))
    [transform] = engine.gather([transform])
    assert calls == [1] and our_names == their_names
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    np.testing.assert_allclose(transform(raw), theirs, atol=1e-3)


def test_a_verification_can_choose_it(client, tmp_path):
    runs = [tmp_path / "baseline.parquet", tmp_path / "candidate.parquet"]
    for seed, run in enumerate(runs):
        gia_dist.simulate("slot", run, spins=40_000, seed=seed, client=client)
    ours, theirs = (
        gia_dist.verify(*runs, client=client, series="joined", imputer=imputer).to_dict()
        for imputer in ("soft-impute", "fancyimpute")
    )
    assert theirs["classifier"]["auc"] == pytest.approx(ours["classifier"]["auc"], abs=0.02)
