import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from gia_dist.ratio import FastExtraTreesClassifier
from gia_dist.ratio.trees.binning import apply_bins, compute_column_aucs, fit_bin_edges
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest
from gia_dist.ratio.trees.kernels import WHOLE


@parametrize_with_checks([FastExtraTreesClassifier(n_estimators=30)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def noisy_classes(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, columns))
    signal = matrix[:, 0] + matrix[:, -1] * matrix[:, 1] + matrix[:, 2:8].sum(axis=1) / 3
    return matrix, signal + rng.normal(size=rows) > 0


@pytest.mark.parametrize(
    "shape",
    [{}, {"bootstrap": True}, {"max_depth": 5}, {"min_samples_leaf": 20}, {"max_features": 0.9}],
)
def test_the_mean_auc_is_scikit_learns(shape):
    def auc(forest, seed):
        matrix, labels = noisy_classes(5000, 40, seed)
        fitted = forest(200, random_state=seed, **shape).fit(matrix[:1000], labels[:1000])
        return roc_auc_score(labels[1000:], fitted.predict_proba(matrix[1000:])[:, 1])

    ours, theirs = (
        np.mean([auc(forest, seed) for seed in range(3)])
        for forest in (FastExtraTreesClassifier, ExtraTreesClassifier)
    )
    assert theirs > 0.75
    assert ours == pytest.approx(theirs, abs=0.01)


def test_a_change_in_the_rarest_largest_values_is_found_as_well_as_by_scikit_learn():
    # Bins of equal count would put both classes' prizes, 1 row in 400, into one bin.
    rng = np.random.default_rng(0)
    labels, prized = np.arange(8000) % 2 == 1, rng.random(8000) < 0.0025
    matrix = rng.exponential(size=(8000, 8))
    matrix[prized, :4] += np.where(labels[prized], 60, 40)[:, None]
    new = rng.exponential(size=(200, 8))
    new[:, :4] += np.where(labels[:200], 60, 40)[:, None]
    ours, theirs = (
        roc_auc_score(labels[:200], forest.fit(matrix, labels).predict_proba(new)[:, 1])
        for forest in (FastExtraTreesClassifier(50, 0), ExtraTreesClassifier(50, random_state=0))
    )
    assert ours > theirs - 0.005 > 0.95


def test_a_jackpot_leaves_the_other_values_enough_bins():
    column = np.append(np.random.default_rng(0).normal(size=3000), 1e9)[:, None]
    assert len(np.unique(apply_bins(column, fit_bin_edges(column)))) > 55


@pytest.mark.parametrize("trees", [4, 40])
def test_with_a_cap_each_tree_sees_a_share_of_the_rows_and_the_forest_sees_all(trees):
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(256, size=(2000, 40), dtype=np.uint8), np.arange(2000) % 2 == 1
    forest = grow_forest(codes, np.arange(2000), labels, ForestParameters(trees), 0, 500)
    own_class = np.abs(forest.predict(codes) - ~labels)
    assert own_class.mean() == pytest.approx(0.25 + 0.75 / 2, abs=0.02)
    assert own_class.min() > 0.15


def nodes_reached(tree, codes, rows, node=0, depth=0):
    """Walk one tree the obvious way: each node's depth, its rows, and its share if it is a leaf."""
    test, child = tree[node]
    yield depth, rows, None if child > 0 else ~child / WHOLE
    if child > 0:
        left = codes[rows, test >> 8] <= test & 255
        yield from nodes_reached(tree, codes, rows[left], child, depth + 1)
        yield from nodes_reached(tree, codes, rows[~left], child + 1, depth + 1)


@pytest.mark.parametrize("seed", range(20))
def test_a_tree_keeps_its_limits_and_its_leaves_hold_their_rows_shares(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.arange(rng.integers(2, 1500)), rng.integers(1, 100)
    codes = rng.integers(rng.choice([2, 256]), size=(len(rows), columns), dtype=np.uint8)
    labels = rng.random(len(rows)) < rng.uniform(0.1, 0.9)
    depth, split, leaf = rng.integers(1, 30), rng.integers(2, 20), rng.integers(1, 8)
    forest = grow_forest(
        codes, rows, labels, ForestParameters(1, rng.random(), depth, split, leaf), seed
    )

    predicted = forest.predict(codes)
    for level, members, share in nodes_reached(forest.batches[0][0], codes, rows):
        assert level <= depth
        if share is None:
            assert len(members) >= split
        else:
            assert len(members) >= min(leaf, len(rows))
            assert share == pytest.approx(labels[members].mean(), abs=1e-8)
            assert (predicted[members] == share).all()


def test_the_split_taken_has_the_least_gini_impurity():
    # A column of 0s and 1s has only one cut.
    rng = np.random.default_rng(0)
    codes = (rng.random((900, 64)) < rng.uniform(0.1, 0.9, 64)).astype(np.uint8)
    labels = codes @ rng.normal(size=64) > 0

    def impurity(column):
        return sum(labels[column == side].var() * np.sum(column == side) for side in (0, 1))

    forest = grow_forest(codes, np.arange(900), labels, ForestParameters(1, None, 1), 0)
    assert forest.batches[0][0][0, 0] >> 8 == np.argmin([impurity(column) for column in codes.T])


def test_counts_do_not_overflow_on_many_rows():
    matrix, labels = noisy_classes(200_000, 8)
    forest = FastExtraTreesClassifier(2, 0).fit(matrix, labels)
    assert (forest.predict(matrix) == labels).mean() > 0.9999


def test_one_varying_column_is_found_among_constant_ones():
    matrix = np.zeros((50, 300))
    matrix[:, 123] = np.arange(50)
    labels = np.arange(50) % 2
    forest = FastExtraTreesClassifier(10, 0).fit(matrix, labels)
    assert (forest.predict_proba(matrix)[:, 1] == labels).all()


def test_bootstrapped_trees_see_about_two_rows_in_three():
    rng = np.random.default_rng(0)
    matrix, labels = rng.normal(size=(2000, 10)), np.arange(2000) % 2
    forest = FastExtraTreesClassifier(50, 0, bootstrap=True).fit(matrix, labels)
    seen = 1 - np.exp(-1)
    own_class = forest.predict_proba(matrix)[np.arange(2000), labels]
    assert own_class.mean() == pytest.approx(seen + (1 - seen) / 2, abs=0.01)


def test_a_code_counts_the_edges_below_its_value():
    matrix = np.random.default_rng(0).standard_t(2, (500, 37)).round(1).astype(np.float32)
    edges = fit_bin_edges(matrix[:300])
    assert (apply_bins(matrix, edges) == (edges < matrix[:, :, None]).sum(axis=2)).all()


def test_rare_values_stay_apart_from_a_common_one():
    column = np.ones((3000, 1))
    column[:2, 0] = 0, 2
    low, high, common = apply_bins(column, fit_bin_edges(column))[:3, 0]
    assert low < common < high


def test_codes_follow_ranks_and_give_each_columns_auc():
    matrix, labels = noisy_classes(6000, 20)
    matrix[:, 2] = matrix[:, 2].round()
    codes = apply_bins(matrix, fit_bin_edges(matrix))
    in_order = np.take_along_axis(codes, matrix.argsort(axis=0), axis=0).astype(int)
    assert (np.diff(in_order, axis=0) >= 0).all()
    expected = [roc_auc_score(labels, column) for column in matrix.T]
    assert compute_column_aucs(codes, labels.astype(np.int64)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "bad", [{"n_estimators": 0}, {"max_features": "all"}, {"max_depth": 0}, {"max_features": 1.5}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        FastExtraTreesClassifier(**bad).fit(*noisy_classes(20, 8))
