"""The fastest NumPy found: float32, no allocation, and as few calls as can be."""

from functools import partial

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.timing.stopwatch import Baseline
from tensim.timing.task import Forms, Task
from tensim.timing.tuned_numpy.features import feature_steps
from tensim.timing.tuned_numpy.similarities import landmark_steps, prototype_steps
from tensim.timing.tuned_numpy.steps import aligned, zeros


def numpy_baseline(task: Task, forms: Forms) -> Baseline:
    predictor, (weights, bias) = task.predictor, task.readout()
    entrance, tensor, steps = feature_steps(task)
    halves, scores = aligned(np.ones(predictor.feature_count + 1)), zeros(len(bias))
    deltas, ones = halves[:-1], aligned(halves[:-1])  # the last half stays 1, for the bias
    split = len(deltas) - (predictor.prototypes.feature_count if predictor.prototypes else 0)
    if predictor.landmarks:
        steps += landmark_steps(predictor.landmarks, forms, predictor.per_mode, tensor, deltas[:split])
    if predictor.prototypes:
        steps += prototype_steps(predictor.prototypes, tensor, deltas[split:])
    steps += [
        partial(np.absolute, deltas, deltas),  # rounding can leave a sum just under zero
        partial(np.sqrt, deltas, deltas),
        partial(np.add, deltas, ones, deltas),
        partial(np.divide, ones, deltas, deltas),
        partial(aligned(np.column_stack([weights, bias])).dot, halves, scores),
        scores[: len(predictor.head.bias)].argmax,
    ]

    def classify(sample: AnyArray) -> None:
        entrance(sample)
        for step in steps:
            step()

    answers = []
    for sample in task.samples:
        classify(sample)
        answers.append((2 * deltas - 1, scores.copy()))
    return Baseline.of(answers[task.filling_calls :], classify, list(task.samples))
