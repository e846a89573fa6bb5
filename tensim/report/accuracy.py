"""The report's accuracy figures: the model against the labels, and fixed point against floating point."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from tensim.evaluation import Evaluation, evaluate
from tensim.model.algebra.tensor import batches
from tensim.model.arrays import IntArray
from tensim.model.trained import Model
from tensim.model.training.validation import confusion_matrix
from tensim.readers import Dataset

LARGEST_MATRIX = 100  # classes
LISTED_MISTAKES = 6
SAME_SAMPLE = 1 - 1e-6  # a K this high is a landmark meeting itself


@dataclass(frozen=True)
class Accuracy:
    evaluation: Evaluation
    interval: tuple[float, float]  # 95%, Wilson's
    differing_labels: int  # between fixed and floating point
    worst_k_error: float | None  # over the samples that did not saturate
    landmark_samples: int  # how many of the samples the model was made from
    matrices: list[list[list[int]]]  # fixed and floating point; none if there are too many classes to draw
    mistakes: list[tuple[int, int, int]]  # the commonest: true class, answer, count


def measure_accuracy(model: Model, dataset: Dataset) -> Accuracy:
    found, size = evaluate(model, dataset), model.fixed.size
    errors, is_landmark = model.similarity_errors(dataset.X[:]), np.empty(len(dataset.X), bool)
    for rows in batches(len(dataset.X), model.fixed.formats.elements + size.features):
        exact = model.predictor.similarities(dataset.X[rows])
        least = exact.reshape(len(exact), -1, size.landmarks).min(axis=1)  # over each landmark's modes
        is_landmark[rows] = least.max(axis=1) > SAME_SAMPLE

    known = found.truth >= 0
    fixed, floating = (
        confusion_matrix(found.truth[known], answers[known], size.classes)
        for answers in (found.fixed, found.floating)
    )
    interval = binomtest(int(fixed.trace()), len(known)).proportion_ci(method="wilson")
    return Accuracy(
        evaluation=found,
        interval=(interval.low, interval.high),
        differing_labels=int((found.fixed != found.floating).sum()),
        worst_k_error=None if found.saturated.all() else float(errors[~found.saturated].max()),
        landmark_samples=int(is_landmark.sum()),
        matrices=[fixed.tolist(), floating.tolist()] if size.classes <= LARGEST_MATRIX else [],
        mistakes=_commonest_mistakes(fixed),
    )


def _commonest_mistakes(matrix: IntArray) -> list[tuple[int, int, int]]:
    wrong = [(int(true), int(answer), int(matrix[true, answer])) for true, answer in np.argwhere(matrix)]
    return sorted((item for item in wrong if item[0] != item[1]), key=lambda item: -item[2])[:LISTED_MISTAKES]
