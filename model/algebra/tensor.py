"""Tensor algebra of any order. Modes count from 0."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray

WORKING_ELEMENTS = 1 << 22  # in one temporary array: 32 MiB of float64


def unfold(tensor: AnyArray, mode: int) -> AnyArray:
    """The (I_n, P / I_n) matrix of mode-n fibres, in Kolda and Bader's order: earlier modes vary fastest."""
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1, order="F")


def fold(matrix: AnyArray, mode: int, shape: Sequence[int]) -> AnyArray:
    """The tensor of `shape` whose mode-n unfolding is `matrix`."""
    others = [size for axis, size in enumerate(shape) if axis != mode]
    return np.moveaxis(matrix.reshape(shape[mode], *others, order="F"), 0, mode)


def mode_product(tensor: AnyArray, matrix: AnyArray, mode: int) -> AnyArray:
    """Each mode-n fibre multiplied by `matrix` (J, I_n), so that the mode's size becomes J."""
    shape = (*tensor.shape[:mode], len(matrix), *tensor.shape[mode + 1 :])
    return fold(matrix @ unfold(tensor, mode), mode, shape)


def change_basis(tensor: FloatArray, factors: Sequence[FloatArray]) -> FloatArray:
    """The (pseudo-)core `tensor x_1 U_1^T ... x_N U_N^T`."""
    for mode, factor in enumerate(factors):
        tensor = mode_product(tensor, factor.T, mode)
    return tensor


def mlsvd(tensor: AnyArray) -> tuple[FloatArray, list[FloatArray]]:
    """The all-orthogonal, ordered core and each mode's (I_n, I_n) orthonormal factor."""
    tensor = np.asarray(tensor, np.float64)
    unfoldings = [unfold(tensor, mode) for mode in range(tensor.ndim)]
    # Only a tall unfolding needs the full SVD to complete its basis; on a wide one it is a waste.
    factors = [np.linalg.svd(matrix, full_matrices=len(matrix) > matrix.shape[1])[0] for matrix in unfoldings]
    return change_basis(tensor, factors), factors


def slice_norms(tensor: FloatArray, mode: int) -> FloatArray:
    """The Frobenius norm of each mode-n slice. Those of a core are its singular values."""
    norms: FloatArray = np.linalg.norm(unfold(tensor, mode), axis=1)
    return norms


def possible_ranks(shape: Sequence[int]) -> list[int]:
    """How many singular values each mode has: its unfolding's shorter side."""
    return [min(size, prod(shape) // size) for size in shape]


def unfold_each(samples: AnyArray, mode: int) -> AnyArray:
    """(n, I_n, P / I_n): every sample's unfolding, with the columns in row-major order."""
    size = samples.shape[mode + 1]
    return np.moveaxis(samples, mode + 1, 1).reshape(len(samples), size, prod(samples.shape[1:]) // size)


def batches(count: int, elements_each: int) -> Iterator[slice]:
    """Slices that cover `count` items while keeping a temporary array within `WORKING_ELEMENTS`."""
    step = max(1, WORKING_ELEMENTS // max(1, elements_each))
    return (slice(start, min(count, start + step)) for start in range(0, count, step))
