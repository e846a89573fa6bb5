"""The paper's Algorithm 2 as a predictor: a full chain of mode products for each landmark, in float64."""

from functools import partial

import numpy as np

from tensim.model.algebra.similarity import features_of, terms
from tensim.model.arrays import AnyArray, FloatArray
from tensim.timing.baseline import TIMING_SECONDS, Baseline, Task, best_seconds

_CACHED_ELEMENTS = 1 << 15  # pseudo-cores are made a few landmarks at a time, within the CPU's cache


def literal_baseline(task: Task) -> Baseline:
    predictor = task.predictor
    landmarks, shape = task.landmarks, predictor.shape
    factors = [_completed(bases) for bases in landmarks.bases]
    energies: list[FloatArray] = [np.empty(values.shape) for values in landmarks.values]
    step = max(1, _CACHED_ELEMENTS // task.samples[0].size)

    def classify(sample: AnyArray) -> tuple[FloatArray, FloatArray]:
        scaled = predictor.scaling.apply(sample)[None]
        for start in range(0, len(landmarks), step):
            some, cores = slice(start, start + step), scaled
            for factor, size in zip(factors, shape, strict=True):
                cores = cores.reshape(len(cores), size, -1).mT @ factor[some]  # moves this mode to the end
            squares = cores * cores
            for energy, size in zip(energies, shape, strict=True):
                slices = squares.reshape(len(cores), size, -1)
                energy[some] = slices[:, : energy.shape[1]].sum(axis=2)
                squares = slices.sum(axis=1)
        sums = [terms(e, values).sum(axis=1) for e, values in zip(energies, landmarks.values, strict=True)]
        similarities = features_of(sums, predictor.per_mode)
        return similarities, similarities @ predictor.head.weights + predictor.head.bias

    similarities, scores = zip(*map(classify, task.samples), strict=True)
    measure = partial(best_seconds, classify, list(task.samples[:1]), TIMING_SECONDS)
    return Baseline(np.array(similarities), np.array(scores), measure)


def _completed(bases: FloatArray) -> FloatArray:
    """(M, I, I) orthonormal factors that begin with the kept vectors. Any completion gives the same K."""
    factors: FloatArray = np.linalg.qr(bases.mT, mode="complete").Q
    return factors
