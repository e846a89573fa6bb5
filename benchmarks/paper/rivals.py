"""The kernels of the paper's three rivals, and the SVM that they share."""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import _libsvm

from benchmarks.paper.cp import Factors, reconstruct
from benchmarks.paper.selection import Learner
from tensim.model.algebra.landmarks import NEGLIGIBLE_VALUE
from tensim.model.algebra.tensor import batches, unfold_each
from tensim.model.arrays import FloatArray
from tensim.model.training.ridge import LAMBDAS

GRID = np.array(LAMBDAS)  # the paper has one grid for sigma, lambda and so for C = 1 / lambda
MAX_ITERATIONS = 50_000


def shtm_kernels(by_rank: Iterable[Factors]) -> Iterator[FloatArray]:
    """SHTM's inner product, a double sum over rank-one terms, is that of the CP reconstructions."""
    for factors in by_rank:
        flat = reconstruct(factors)
        yield flat @ flat.T


def rbf_kernels(X: FloatArray) -> Iterator[FloatArray]:
    return gaussians(euclidean_distances(X.reshape(len(X), -1), squared=True))


def tensor_kernels(X: FloatArray, dimensions: Iterable[int | None]) -> Iterator[FloatArray]:
    """Equations 29 to 31: the product over modes is the Gaussian of a sum."""
    for dimension in dimensions:
        yield from gaussians(np.sum([subspace_distances(X, n, dimension) for n in range(X.ndim - 1)], axis=0))


def subspace_distances(X: FloatArray, mode: int, dimension: int | None) -> FloatArray:
    """`r - trace(Z^T Z)` for all pairs, with r the mean of the two unfoldings' ranks."""
    _, values, rows = np.linalg.svd(unfold_each(X, mode), full_matrices=False)
    bases = (rows * (values > NEGLIGIBLE_VALUE * values[:, :1])[..., None])[:, :dimension]
    overlaps = _overlaps(bases)
    ranks = np.diag(overlaps)
    distances: FloatArray = (ranks[:, None] + ranks) / 2 - overlaps
    return np.where(distances > 1e-9, distances, 0.0)  # the smallest sigma would magnify rounding noise


def _overlaps(bases: FloatArray) -> FloatArray:
    """`trace(Z^T Z)`, from each Z or as the inner product of two projectors, whichever is cheaper."""
    count, rank, length = bases.shape
    if 4 * rank**2 < length:
        vectors = bases.reshape(-1, length)
        products = (np.square(bases[part] @ vectors.T) for part in batches(count, rank * len(vectors)))
        return np.vstack([z.reshape(-1, rank, count, rank).sum(axis=(1, 3)) for z in products])
    i, j = np.triu_indices(length)
    weights = np.where(i == j, 1.0, 2**0.5)
    projectors = np.stack([(basis.T @ basis)[i, j] * weights for basis in bases])
    overlaps: FloatArray = projectors @ projectors.T
    return overlaps


def gaussians(squared_distances: FloatArray) -> Iterator[FloatArray]:
    """`exp(-d / sigma^2) - 1` over the grid, skipping a kernel that repeats the last.

    An SVM with a bias ignores the constant; without it libsvm's float32 cache would flatten a wide Gaussian.
    """
    previous = None
    for sigma in GRID:
        kernel = np.expm1(squared_distances / -(sigma**2))
        if previous is None or not np.array_equal(kernel, previous):
            yield kernel
        previous = kernel


def svm_decisions(kernel: FloatArray, targets: FloatArray, unseen: FloatArray) -> FloatArray:
    """(unseen rows, GRID): a C-SVM's decision values at every C.

    It calls the solver under `sklearn.svm.SVC` directly, because the class's checks take longer than a fit.
    """
    # With equal classes and a small C, every multiplier is at its bound and the solution is known.
    pull = kernel @ targets
    high, low = pull[targets > 0].max(), pull[targets < 0].min()
    duals, biases = np.outer(GRID, targets), GRID * -(high + low) / 2
    _libsvm.set_verbosity_wrap(0)
    for index in np.flatnonzero((GRID * (high - low) > 2) | (targets.sum() != 0)):
        support, _, _, dual, bias, _, _, unfinished, _ = _libsvm.fit(
            kernel, targets, kernel="precomputed", C=GRID[index], cache_size=1, max_iter=MAX_ITERATIONS
        )
        duals[index] = 0
        duals[index, support], biases[index] = -dual[0], -bias[0]  # libsvm's positive side is the lower label
        # Once no multiplier is at its bound, a larger C has the same solution.
        if unfinished or np.abs(dual).max() < GRID[index]:
            duals[index:], biases[index:] = duals[index], biases[index]
            break
    decisions: FloatArray = unseen @ duals.T + biases
    return decisions


SVM = Learner(svm_decisions, lambda margins: np.maximum(0, 1 - margins))
