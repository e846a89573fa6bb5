"""The paper's Algorithm 2 as a predictor: a full chain of mode products for each landmark, in float64.

Any other stage runs in its reference form, on the whole window.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tensim.model.algebra.similarity import features_of, terms
from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.stages import Landmarks
from tensim.timing.stopwatch import Baseline
from tensim.timing.task import Task

_CACHED_ELEMENTS = 1 << 15  # pseudo-cores are made a few landmarks at a time, within the CPU's cache


def literal_baseline(task: Task) -> Baseline:
    predictor, (weights, bias) = task.predictor, task.head()
    parts: list[Callable[[FloatArray], FloatArray]] = []
    if landmarks := predictor.landmarks:
        # Orthonormal factors (M, I, I) that begin with the kept vectors. Any completion gives the same K.
        factors = [np.linalg.qr(bases.mT, mode="complete").Q for bases in landmarks.bases]
        parts.append(partial(_algorithm_2, landmarks, factors, predictor.per_mode))
    if predictor.prototypes:
        parts.append(predictor.prototypes.apply)

    def classify(window: AnyArray) -> tuple[FloatArray, FloatArray]:
        x = predictor.scaling.apply(window)[None]
        for stage in predictor.features:
            x = stage.apply(x)
        similarities = np.concatenate([part(x).ravel() for part in parts])
        return similarities, similarities @ weights + bias

    windows = list(task.windows)
    return Baseline.of([classify(window) for window in windows], classify, windows[:1])


def _algorithm_2(
    landmarks: Landmarks, factors: list[FloatArray], per_mode: bool, x: FloatArray
) -> FloatArray:
    energies: list[FloatArray] = [np.empty(values.shape) for values in landmarks.values]
    step = max(1, _CACHED_ELEMENTS // x.size)
    for start in range(0, len(landmarks), step):
        some, cores = slice(start, start + step), x
        for factor, size in zip(factors, landmarks.shape, strict=True):
            cores = cores.reshape(len(cores), size, -1).mT @ factor[some]  # moves this mode to the end
        squares = cores * cores
        for energy, size in zip(energies, landmarks.shape, strict=True):
            slices = squares.reshape(len(cores), size, -1)
            energy[some] = slices[:, : energy.shape[1]].sum(axis=2)
            squares = slices.sum(axis=1)
    pairs = zip(energies, landmarks.values, strict=True)
    return features_of(
        [terms(energy, values).sum(axis=1) for energy, values in pairs if values.size], per_mode
    )
