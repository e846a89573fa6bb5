"""One mode's slice energies in integers, exactly as the multiplier array computes them.

Products go through float64 matrix routines for speed; every sum stays below 2^53, so they are exact.
"""

import numpy as np

from tensim.model.arrays import IntArray
from tensim.model.fixed.arithmetic import RAIL, rounded
from tensim.model.fixed.formats import (
    BASIS_FRACTION,
    GRAM_LOW_BITS,
    OPERAND_BITS,
    ROW_SHIFT,
    Form,
    projection_guard_bits,
)
from tensim.model.fixed.logarithm import bit_length

NORMAL_BITS = OPERAND_BITS - 1 + GRAM_LOW_BITS  # magnitude bits of a normalised value
ENERGY_EXTRA_BITS = 4  # kept below a product's natural unit, for steep spectra
_BLOCK_VALUES = 1 << 18  # row sums held at once; small enough to stay in cache


def unfolded(samples: IntArray, mode: int) -> IntArray:
    """(n, *shape) -> (n, I, P / I). No energy depends on the order of the columns."""
    return np.moveaxis(samples, mode + 1, 1).reshape(len(samples), samples.shape[mode + 1], -1)


def folded_gram(unfoldings: IntArray) -> IntArray:
    """Gram matrices with each off-diagonal pair gathered, doubled, in the row that holds it."""
    size = unfoldings.shape[1]
    real = unfoldings.astype(np.float64)
    gram = (real @ real.transpose(0, 2, 1)).astype(np.int64)
    below = np.subtract.outer(np.arange(size), np.arange(size))
    held = np.where(below > 0, below <= size // 2, -below > size // 2)
    weights: IntArray = np.where(below == 0, 1, 2 * held)
    return gram * weights


def _exponents(matrices: IntArray) -> IntArray:
    """The least e with every entry of a matrix in [-2^e, 2^e)."""
    return bit_length(np.where(matrices < 0, ~matrices, matrices).max(axis=(1, 2)))


def _normalised(matrices: IntArray, exponents: IntArray) -> IntArray:
    excess = (exponents - NORMAL_BITS)[:, None, None]
    return np.asarray((matrices << np.maximum(-excess, 0)) >> np.maximum(excess, 0))


def _operands(normal: IntArray) -> IntArray:
    return np.minimum(rounded(normal, GRAM_LOW_BITS), RAIL)


def _row_sums(vectors: IntArray, rows: IntArray) -> IntArray:
    """(V, I) against (n, rows, I) -> (n, V, rows)."""
    return (vectors.astype(np.float64) @ rows.astype(np.float64).transpose(0, 2, 1)).astype(np.int64)


def _block_energies(normal: IntArray, vectors: IntArray, form: Form) -> IntArray:
    if form is Form.PROJECTION:
        projected = rounded(_row_sums(vectors, _operands(normal)), BASIS_FRACTION)
        return np.asarray(np.sum(projected * projected, axis=2) << ENERGY_EXTRA_BITS)
    if form is Form.GRAM:
        parts = [_row_sums(vectors, _operands(normal)) >> ROW_SHIFT]
    else:
        high, low = normal >> GRAM_LOW_BITS, normal & (1 << GRAM_LOW_BITS) - 1
        parts = [_row_sums(vectors, high) >> ROW_SHIFT, rounded(_row_sums(vectors, low), BASIS_FRACTION)]
    products = [part * vectors >> BASIS_FRACTION - ENERGY_EXTRA_BITS for part in parts]
    return np.asarray(np.sum(products, axis=(0, 3)))


def mode_energies(samples: IntArray, mode: int, form: Form, vectors: IntArray) -> tuple[IntArray, IntArray]:
    """Energies (n, V) of samples along basis vectors (V, I), and each sample's octaves (n,).

    `energy * 2^octaves` is proportional to `t^2`, by a factor that only the form sets.
    """
    unfoldings = unfolded(samples, mode)
    if form is Form.PROJECTION:
        rows = unfoldings.transpose(0, 2, 1)
        exponents = _exponents(rows) + projection_guard_bits(rows.shape[2])
    else:
        rows = folded_gram(unfoldings)
        exponents = _exponents(rows)
    normal = _normalised(rows, exponents)
    energies = np.empty((len(samples), len(vectors)), np.int64)
    vector_step = max(1, _BLOCK_VALUES // rows.shape[1])
    sample_step = max(1, vector_step // len(vectors))
    for sample in range(0, len(samples), sample_step):
        for vector in range(0, len(vectors), vector_step):
            some, few = slice(sample, sample + sample_step), slice(vector, vector + vector_step)
            energies[some, few] = _block_energies(normal[some], vectors[few], form)
    return energies, exponents * (2 if form is Form.PROJECTION else 1)
