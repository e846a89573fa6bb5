import numpy as np
from toy import toy_data

from tensim.model.progress import silent
from tensim.model.training.assessment import assess
from tensim.model.training.options import TrainingOptions
from tensim.model.training.selection import Search
from tensim.model.training.space import Space
from tensim.model.training.study import Study


def held_out_predictions(relabel_fold_0):
    X, y = toy_data(samples=45, noise=1.5)
    study = Study(X, y, np.arange(45) // 15, TrainingOptions(landmarks=8))
    if relabel_fold_0:
        study.labels[study.folds == 0] = (study.labels[study.folds == 0] + 1) % 3
    space = Space(study, None)
    return assess(space, Search(space), [], silent).predicted, study.folds == 0


def test_a_folds_labels_have_no_part_in_its_own_predictions():
    (first, in_fold), (second, _) = held_out_predictions(False), held_out_predictions(True)
    assert np.array_equal(first[in_fold], second[in_fold])
    assert not np.array_equal(first[~in_fold], second[~in_fold])
