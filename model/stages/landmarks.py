"""The similarity K against landmarks, in integers. The float form is `algebra.landmarks.Landmarks`."""

from dataclasses import dataclass

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.fixed import logarithm
from tensim.model.fixed.energies import mode_energies
from tensim.model.fixed.formats import BASIS_FRACTION, MAX_GRAM_SIZE, OPERAND_BITS, Form, products
from tensim.model.fixed.logarithm import DISTANCE_LIMIT, LOG_FRACTION
from tensim.model.stages.validity import Shape, is_int16, require, within

LEVEL_BASE = 24  # octaves taken from a level, so that a landmark's fits 16 unsigned bits
MAX_LEVEL = (1 << 16) - 1
LEFT_OUT = 0  # the level that marks a term as left out
MAX_BASIS_NORM = (1 << BASIS_FRACTION) - 2  # so that a rounded projection fits an operand


def levels_of(energies: IntArray, octaves: IntArray) -> IntArray:
    """`log2(t^2)` plus a constant, for energies (n, V) and their samples' octaves (n,)."""
    return logarithm.log2(np.maximum(energies, 1)) + ((octaves[:, None] - LEVEL_BASE) << LOG_FRACTION)


@dataclass(frozen=True, eq=False)
class LandmarkTrace:
    energies: tuple[IntArray, ...]  # (n, landmarks, rank) for each mode
    octaves: tuple[IntArray, ...]  # (n,) for each mode: the exponent that goes with its energies
    terms: tuple[IntArray, ...]  # (n, landmarks, rank) for each mode
    distances: IntArray  # (n, features)


@dataclass(frozen=True, eq=False)
class LandmarkStage:
    """A feature is a landmark or, with `per_mode`, a landmark in one mode, mode after mode.

    A mode of rank 0 costs nothing and has no features.
    """

    forms: tuple[Form, ...]
    bases: tuple[IntArray, ...]  # (landmarks, rank, I) for each mode; 8-bit ones have a zero low byte
    levels: tuple[IntArray, ...]  # (landmarks, rank): each landmark's level against itself, or LEFT_OUT
    per_mode: bool
    basis_bits: int = 16

    @property
    def count(self) -> int:
        return len(self.bases[0])

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(basis.shape[1] for basis in self.bases)

    @property
    def modes(self) -> list[int]:
        """Those that have a rank."""
        return [mode for mode, rank in enumerate(self.ranks) if rank]

    @property
    def feature_count(self) -> int:
        return self.count * (len(self.modes) if self.per_mode else 1)

    def products(self, shape: Shape) -> int:
        return sum(
            products(shape, mode, self.forms[mode], self.count * self.ranks[mode]) for mode in self.modes
        )

    def trace(self, x: IntArray) -> LandmarkTrace:
        energies, octaves, terms = zip(*(self._mode(x, mode) for mode in range(len(self.bases))), strict=True)
        sums = [terms[mode].sum(axis=2) for mode in self.modes]
        distances = np.minimum(np.hstack(sums) if self.per_mode else np.sum(sums, axis=0), DISTANCE_LIMIT)
        return LandmarkTrace(energies, octaves, terms, distances)

    def check(self, shape: Shape) -> None:
        _check_shapes(self.bases, self.levels, shape)
        require(len(self.forms) == len(shape), "its shape and forms differ in order")
        require(self.basis_bits in (8, 16), "its basis_bits is not valid")
        for mode in self.modes:
            bases, gram = self.bases[mode], self.forms[mode] is not Form.PROJECTION
            require(not gram or shape[mode] <= MAX_GRAM_SIZE, "a mode is too long for a Gram form")
            require(
                is_int16(bases) and (bases * bases).sum(axis=2).max() <= MAX_BASIS_NORM**2,
                "a basis vector is too long",
            )
            require(
                not (bases % (1 << OPERAND_BITS - self.basis_bits)).any(), "a basis is wider than it says"
            )
            require(within(self.levels[mode], 0, MAX_LEVEL), "a level is out of range")

    def _mode(self, x: IntArray, mode: int) -> tuple[IntArray, IntArray, IntArray]:
        basis, own = self.bases[mode], self.levels[mode].ravel()
        shape = (len(x), *basis.shape[:2])
        if not own.size:
            return np.zeros(shape, np.int64), np.zeros(len(x), np.int64), np.zeros(shape, np.int64)
        energies, octaves = mode_energies(x, mode, self.forms[mode], basis.reshape(own.size, -1))
        # Rounding can leave a Gram energy negative; like zero, it means t = 0.
        terms = np.where(energies > 0, logarithm.term(levels_of(energies, octaves) - own), DISTANCE_LIMIT)
        return energies.reshape(shape), octaves, np.where(own == LEFT_OUT, 0, terms).reshape(shape)


def check_float_landmarks(landmarks: Landmarks, shape: Shape) -> None:
    _check_shapes(landmarks.bases, landmarks.values, shape)
    for bases, values in zip(landmarks.bases, landmarks.values, strict=True):
        require((values >= 0).all(), "a singular value is negative")
        require(np.allclose(np.linalg.norm(bases[values > 0], axis=1), 1), "a float basis vector is not unit")


def _check_shapes(bases: tuple[AnyArray, ...], values: tuple[AnyArray, ...], shape: Shape) -> None:
    require(len(bases) == len(values) == len(shape), "its shape and ranks differ in order")
    for basis, own, size in zip(bases, values, shape, strict=True):
        require(
            own.ndim == 2 and basis.shape == (*own.shape, size) and len(own) == len(values[0]),
            "the landmarks do not suit the tensor",
        )
        require(own.shape[1] <= size, "a rank exceeds its mode")
    require(any(own.size for own in values), "the landmarks are empty")
