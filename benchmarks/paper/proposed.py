"""The paper's own method, from tensim's parts: joint similarity, every sample a landmark, no bias."""

from collections.abc import Iterator

import numpy as np

from benchmarks.paper.protocols import Pool, Problem
from benchmarks.paper.selection import Learner
from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.similarity import similarity_of, slice_energies, terms
from tensim.model.algebra.tensor import batches
from tensim.model.arrays import FloatArray
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.model.training.ridge import LAMBDAS, LeastSquares, RidgePath

RANK_CAPS = (1, 2, 4, 8, 16, 32)  # each mode keeps this many values, or all that it has


def similarity_matrices(X: FloatArray) -> Iterator[FloatArray]:
    """K (samples, landmarks) under each cap. Every term is computed once."""
    shape = X.shape[1:]
    caps = np.unique(np.minimum(RANK_CAPS, max(shape)))
    landmarks = Landmarks.of(X, np.minimum(shape, caps[-1]).tolist())
    sums = np.zeros((len(caps), len(X), len(X)))
    for mode, (bases, values) in enumerate(zip(landmarks.bases, landmarks.values, strict=True)):
        last_kept = np.minimum(caps, values.shape[1]) - 1
        for some in batches(len(X), len(X) * values.shape[1] // 8):  # each batch repeats the Gram matrices
            running = terms(slice_energies(X, bases[some], mode), values[some]).cumsum(axis=2)
            sums[:, :, some] += np.moveaxis(running[..., last_kept], 2, 0)
    return map(similarity_of, sums)


def least_squares_decisions(matrix: FloatArray, targets: FloatArray, unseen: FloatArray) -> FloatArray:
    """(unseen rows, LAMBDAS): Algorithm 1's scores at every lambda."""
    problem = LeastSquares(
        matrix, np.where(targets > 0, 1.0, -1.0)[:, None], np.ones(len(matrix)), bias=False
    )
    return np.hstack(list(RidgePath(problem, matrix.shape[1]).scores(unseen, LAMBDAS)))


LEAST_SQUARES = Learner(least_squares_decisions, lambda margins: (1 - margins) ** 2)


def default_training_error(pool: Pool, problem: Problem) -> float:
    """Not the paper's method: what `tensim train` selects with no options, in fixed point."""
    model = train(pool.X[problem.train], pool.y[problem.train], TrainingOptions(assess=False))
    return float(np.mean(model.predict(pool.X[problem.test]) != pool.y[problem.test]))
