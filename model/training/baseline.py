"""The plain classifier that the method has to beat: an RBF SVM on flattened samples."""

import warnings
from functools import cache

import numpy as np

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.training.ridge import sample_weights
from tensim.model.training.study import Study

NAME = "RBF SVM on flattened samples"
SCALES = ("none", "standard")
WIDTHS = (1.0, 0.25, 4.0)  # gamma, times the mean squared distance
PENALTY = 30.0
MAX_TRAINING_SAMPLES = 2000


def baseline_predictions(study: Study) -> IntArray:
    """Each sample's class as predicted without its fold, the scaling and width being tuned without it too."""
    search, folds = np.arange(study.search_count), range(study.fold_count)
    distances = {scale: _squared_distances(study, scale, search, search) for scale in SCALES}

    @cache
    def tuning_hits(scale: str, width: float, held: frozenset[int]) -> AnyArray:
        out = np.isin(study.folds[search], list(held))
        hits = np.zeros(len(search), bool)
        known = distances[scale][:, ~out]
        labels = study.labels[search]
        hits[out] = _classify(study, known[~out], labels[~out], known[out], width) == labels[out]
        return hits

    def tuned(outer: int) -> tuple[str, float]:
        weights = sample_weights(study.labels[search], study.options.balance) * (study.folds[search] != outer)
        inner = [frozenset({outer, fold}) for fold in folds if fold != outer]
        settings = [(scale, width) for scale in SCALES for width in WIDTHS]
        return max(settings, key=lambda setting: sum(weights @ tuning_hits(*setting, held) for held in inner))

    predicted = np.zeros(len(study.rows), np.int64)
    for outer in folds:
        scale, width = tuned(outer)
        test, train = np.flatnonzero(study.folds == outer), np.flatnonzero(study.folds != outer)
        train = train[:MAX_TRAINING_SAMPLES]
        both = _squared_distances(study, scale, np.concatenate([train, test]), train)
        predicted[test] = _classify(study, both[: len(train)], study.labels[train], both[len(train) :], width)
    return predicted


def _squared_distances(study: Study, scale: str, rows: IntArray, columns: IntArray) -> AnyArray:
    """Summed over parts of the elements, centred so that a large offset cancels before it is squared."""
    flat, divisor = study.samples.reshape(len(study.samples), -1), study.scaling(scale).divisor.ravel()
    centre = study.scaling("standard").offset.ravel()
    total = np.zeros((len(rows), len(columns)))
    for part in batches(len(centre), len(rows)):
        left, right = (
            (flat[study.rows[some], part] - centre[part]) / divisor[part] for some in (rows, columns)
        )
        total -= 2 * left @ right.T
        total += (left * left).sum(axis=1)[:, None]
        total += (right * right).sum(axis=1)
    return total


def _classify(study: Study, train: AnyArray, labels: IntArray, test: AnyArray, width: float) -> IntArray:
    """`train` and `test` are squared distances to the training samples."""
    if len(set(labels)) < 2 or not len(test):
        return np.full(len(test), labels[0] if len(labels) else 0)
    from sklearn.svm import SVC  # a second to import, which training without an assessment need not pay

    gamma = width / max(train.mean(), np.finfo(float).tiny)
    machine = SVC(C=PENALTY, kernel="precomputed", class_weight="balanced" if study.options.balance else None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # few samples a class are the norm
        return np.asarray(machine.fit(np.exp(-gamma * train), labels).predict(np.exp(-gamma * test)))
