"""Choosing landmarks one at a time by orthogonal least squares."""

import numpy as np

from tensim.model.arrays import FloatArray, IntArray

FEW = 0.1  # of the pool: for fewer landmarks, only their own rows of the normal equations are made


def greedy_order(features: FloatArray, targets: FloatArray, count: int, penalty: float) -> IntArray:
    """The `count` landmarks that, added in turn, most lower the ridge loss. Any prefix is greedy too.

    `features` is (n, similarities a landmark, landmarks) and `targets` (n, classes), both already
    centred and weighted. This is a Cholesky factorisation of the normal equations, pivoted by gain.
    """
    width, pool = features.shape[1:]
    columns = features.reshape(len(features), -1)
    gram = columns.T @ columns if count > FEW * pool else None
    # What the chosen landmarks leave unexplained, of each landmark's own block and of the targets.
    blocks = np.einsum("nal,nbl->lab", features, features) + penalty * np.eye(width)
    correlations = (columns.T @ targets).reshape(width, pool, -1).transpose(1, 0, 2).copy()
    factor = np.empty((count * width, width * pool))
    order = np.empty(count, np.int64)
    for step in range(count):
        inverses = np.linalg.inv(blocks) if width > 1 else 1 / blocks
        gains = np.einsum("lab,lab->l", inverses, correlations @ correlations.mT)
        gains[order[:step]] = -np.inf
        best = order[step] = gains.argmax()
        whitener = np.linalg.inv(np.linalg.cholesky(blocks[best]))
        earlier = factor[: step * width]
        own = features[..., best].T @ columns if gram is None else gram[best::pool].copy()
        own[:, best::pool] += penalty * np.eye(width)
        rows = whitener @ (own - earlier[:, best::pool].T @ earlier)
        factor[step * width : (step + 1) * width] = rows
        overlaps = rows.reshape(width, width, pool).T
        correlations -= overlaps @ (whitener @ correlations[best])
        blocks -= overlaps @ overlaps.mT
        blocks[order[: step + 1]] = np.eye(width)  # a chosen block is now zero, and must stay invertible
    return order
