import numpy as np

from tensim.model.training.validation import (
    assign_folds,
    confusion_matrix,
    duplicate_groups,
    stratified_order,
)


def random():
    return np.random.default_rng(0)


def test_folds_spread_each_class_and_stay_even_with_two_samples_a_class():
    labels = np.repeat(np.arange(20), 2)
    folds = assign_folds(labels, np.arange(40), random())
    assert np.bincount(folds).tolist() == [8] * 5
    assert (folds[::2] != folds[1::2]).all()


def test_groups_stay_whole_and_each_fold_gets_every_class():
    groups = random().permutation(np.repeat(np.arange(15), np.arange(2, 17)))
    folds = assign_folds(groups % 3, groups, random())
    assert all(len(set(folds[groups == group])) == 1 for group in range(15))
    assert all(set(groups[folds == fold] % 3) == {0, 1, 2} for fold in range(5))


def test_three_groups_make_three_folds():
    assert set(assign_folds(np.arange(12) % 2, np.repeat([0, 4, 7], 4), random())) == {0, 1, 2}


def test_copies_share_a_group():
    assert duplicate_groups(np.array([[1, 2], [3, 4], [1, 2]])).tolist() == [0, 1, 0]


def test_a_prefix_of_the_order_keeps_a_rare_class():
    labels = np.repeat([0, 1], [90, 10])
    assert np.bincount(labels[stratified_order(labels, True, random())[:20]]).tolist() == [10, 10]
    assert np.bincount(labels[stratified_order(labels, False, random())[:20]]).tolist() == [18, 2]
    assert sorted(stratified_order(labels, True, random())) == list(range(100))


def test_the_confusion_matrix_has_a_row_for_each_true_class():
    matrix = confusion_matrix(np.array([0, 0, 1]), np.array([0, 2, 1]), 3)
    assert matrix.tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]
