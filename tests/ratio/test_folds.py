import numpy as np
import pytest

from gia_dist.ratio.folds import (
    NEGATIVE,
    POSITIVE,
    FoldAssignment,
    count_folds,
    plan_cross_validation,
    plan_forward_chain,
)
from gia_dist.settings import Settings


@pytest.mark.parametrize("folds", [3, 4, 7, 10, 15, 20])
@pytest.mark.parametrize("rounds", [1, 2, 5, 30])
def test_each_fold_is_scored_and_calibrated_by_models_that_saw_neither(folds, rounds):
    plan = plan_cross_validation(POSITIVE, folds, rounds)
    assert np.bincount([fold for fold, _ in plan]).tolist() == [min(rounds, folds - 1)] * folds
    for (fold, partner), split in plan.items():
        assert sorted([fold, partner, *split.trains]) == list(range(folds))
        assert set(split.scores) == {fold, partner}


def test_ten_folds_take_five_models_a_round():
    assert [len(set(plan_cross_validation(POSITIVE, 10, n).values())) for n in (1, 5)] == [5, 25]


@pytest.mark.parametrize("folds", [3, 4, 7, 10, 15, 20])
def test_no_two_links_of_the_chain_train_on_each_other(folds):
    links = plan_forward_chain(folds, pruned=False)
    scored = [fold for link in links for fold in link.scores]
    assert len(set(scored)) == len(scored) >= 2 * folds / 3
    assert all(max(link.scores) < min(link.trains) for link in links)


def test_the_thesiss_fold_counts_and_fewer_for_small_runs():
    counts = [count_folds(Settings(length=length), 5000) for length in (0, 500, 1000, 2000)]
    assert counts == [10, 10, 15, 20]
    assert [count_folds(Settings(), 20), count_folds(Settings(folds=12), 20)] == [4, 12]


def assign_folds(runs, a_fold, cap):
    run, fold, session = np.indices((runs, 10, a_fold)).reshape(3, -1)
    return FoldAssignment.from_series(run, fold, session, session, folds=10, cap=cap)


def test_a_cap_bounds_every_model_and_loses_no_series():
    assignment = assign_folds(2, 100, cap=500)
    assert sorted(assignment.source) == list(range(2000))
    trainable = np.bincount(assignment.fold[: assignment.trainable])
    assert 400 < trainable[1:].sum() <= 500
    assert assign_folds(2, 100, cap=2000).trainable == 2000


def test_the_control_is_a_third_run_or_equal_halves_of_each_fold():
    three = assign_folds(3, 10, cap=1000)
    assert (three.get_labels(NEGATIVE) == np.array([0, -1, 1])[three.run]).all()
    two = assign_folds(2, 10, cap=1000)
    assert (two.get_labels(NEGATIVE) == np.where(two.run == 0, two.first >= 5, -1)).all()
