import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gia_dist.features import SoftImpute
from tests.features.naive import low_rank, soft_impute


@parametrize_with_checks([SoftImpute()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(900, 40), (30, 30), (12, 70), (50, 1), (1, 9)])
@pytest.mark.parametrize("missing", [0.02, 0.4])
def test_equal_to_repeated_singular_value_decomposition(shape, missing):
    _, matrix = low_rank(*shape, missing)
    np.testing.assert_allclose(SoftImpute().fit_transform(matrix), soft_impute(matrix), atol=1e-8)


def test_parameters():
    _, matrix = low_rank(80, 10)
    imputer = SoftImpute(shrinkage_value=3.0, convergence_threshold=0, max_iters=4)
    np.testing.assert_allclose(imputer.fit_transform(matrix), soft_impute(matrix, 3.0, 0, 4))
    assert (imputer.shrinkage_value_, imputer.n_iter_) == (3.0, 4)
    with pytest.raises(ValueError, match="shrinkage_value"):
        SoftImpute(shrinkage_value=-1).fit(matrix)


def test_observed_values_and_the_input_are_left_alone():
    _, matrix = low_rank(60, 8)
    given = matrix.copy()
    filled = SoftImpute().fit_transform(matrix)
    np.testing.assert_array_equal(matrix, given)
    np.testing.assert_array_equal(filled[~np.isnan(given)], given[~np.isnan(given)])


def test_transform_agrees_with_fit_transform():
    _, matrix = low_rank(60, 8)
    imputer = SoftImpute()
    filled = imputer.fit_transform(matrix)
    np.testing.assert_array_equal(imputer.transform(matrix[::-1]), filled[::-1])


@pytest.mark.parametrize("shape", [(300, 20), (20, 60)])
def test_new_rows_are_filled_where_the_rounds_would_end(shape):
    _, matrix = low_rank(*shape)
    imputer = SoftImpute(convergence_threshold=1e-10, max_iters=5000)
    limit = imputer.fit_transform(matrix)
    np.testing.assert_allclose(imputer.transform(matrix + 1e-9), limit, atol=1e-6)


def test_new_rows_may_have_gaps_where_fit_saw_none():
    whole, matrix = low_rank(400, 30)
    filled = SoftImpute().fit(whole[:300]).transform(matrix[300:])
    assert np.std((filled - whole[300:])[np.isnan(matrix[300:])]) < 0.2 * whole.std()


def test_empty_rows_and_columns_are_filled_with_zero():
    _, matrix = low_rank(40, 6)
    matrix[3], matrix[:, 2] = np.nan, np.nan
    filled = SoftImpute().fit_transform(matrix)
    np.testing.assert_allclose([*filled[3], *filled[:, 2]], 0, atol=1e-9)
    assert not SoftImpute().fit_transform(np.full((3, 2), np.nan)).any()


def test_frames_keep_their_names():
    frame = pd.DataFrame(low_rank(20, 3)[1], columns=list("abc"))
    filled = SoftImpute().set_output(transform="pandas").fit_transform(frame)
    assert list(filled) == list("abc") and filled.notna().all(axis=None)


@pytest.mark.parametrize("shrinkage", [None, 0.01, 1e6])
@pytest.mark.parametrize("wide", [False, True])
def test_gaps_in_a_few_columns_take_the_contour_integral(shrinkage, wide):
    whole, matrix = low_rank(150, 64, missing=0.3)
    whole[:, [3, 20, 63]] = matrix[:, [3, 20, 63]]
    # Many singular values lie about the default shrinkage, and some are zero.
    whole += 0.1 * np.random.default_rng(1).normal(size=whole.shape)
    whole[:, :2] = whole[:, 5:7]
    matrix = whole.T if wide else whole
    filled = SoftImpute(shrinkage).fit_transform(matrix)
    np.testing.assert_allclose(filled, soft_impute(matrix, shrinkage), atol=1e-5)
