"""Choosing landmarks one at a time by orthogonal least squares."""

import numpy as np

from tensim.model.arrays import FloatArray, IntArray


def greedy_order(features: FloatArray, targets: FloatArray, count: int, penalty: float) -> IntArray:
    """The `count` landmarks that, added in turn, most lower the ridge loss. Any prefix is greedy too.

    `features` is (n, similarities a landmark, landmarks) and `targets` (n, classes), both already
    centred and weighted. This is a Cholesky factorisation of the normal equations, pivoted by gain.
    """
    width, pool = features.shape[1:]
    columns = features.reshape(len(features), -1)
    gram = columns.T @ columns
    gram[np.diag_indices_from(gram)] += penalty
    # What the chosen landmarks leave unexplained, of each landmark's own block and of the targets.
    blocks = np.einsum("albl->lab", gram.reshape(width, pool, width, pool)).copy()
    correlations = (columns.T @ targets).reshape(width, pool, -1).transpose(1, 0, 2).copy()
    factor = np.empty((count * width, width * pool))
    order = np.empty(count, np.int64)
    for step in range(count):
        gains = np.einsum("lab,lab->l", np.linalg.inv(blocks), correlations @ correlations.mT)
        gains[order[:step]] = -np.inf
        best = order[step] = gains.argmax()
        whitener = np.linalg.inv(np.linalg.cholesky(blocks[best]))
        earlier = factor[: step * width]
        rows = whitener @ (gram[best::pool] - earlier[:, best::pool].T @ earlier)
        factor[step * width : (step + 1) * width] = rows
        overlaps = rows.reshape(width, width, pool).T
        correlations -= overlaps @ (whitener @ correlations[best])
        blocks -= overlaps @ overlaps.mT
        blocks[order[: step + 1]] = np.eye(width)  # a chosen block is now zero, and must stay invertible
    return order
