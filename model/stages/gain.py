"""Removal of a sample's own gain."""

from dataclasses import dataclass
from math import ceil, log2, prod, sqrt

import numpy as np

from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray
from tensim.model.fixed import logarithm
from tensim.model.fixed.arithmetic import MAX_SHIFT, RAIL, narrowed, rounded
from tensim.model.fixed.logarithm import LOG_FRACTION, TERM_FRACTION
from tensim.model.stages.ranges import FULL_SCALE, INNER_HEADROOM, Probes, peak
from tensim.model.stages.validity import Shape, require

MAX_GAIN_ELEMENTS = 4096
QUIETEST = 1 / 16  # of the median training sample's level; it puts the median gain at 2^11
_LEVEL_LIMIT = 1 << 16


def _energies(x: AnyArray) -> AnyArray:
    return np.asarray((x * x).sum(axis=tuple(range(1, x.ndim)), keepdims=True))


def _least_level(shape: Shape) -> int:
    """Just above the logarithm of any energy."""
    return int(logarithm.log2(np.asarray(prod(shape) << 30))) + 1


@dataclass(frozen=True, eq=False)
class Gain:
    """Multiplies by about `2^(level / 2048) / (2 sqrt(energy))`, at most RAIL, and drops `shift` bits.

    The term unit gives the reciprocal square root, so this needs no arithmetic of its own.
    """

    level: int
    shift: int

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def products(self, shape: Shape) -> int:
        return 2 * prod(shape)

    def gains(self, x: IntArray) -> IntArray:
        energies = _energies(x)
        terms = logarithm.term(logarithm.log2(np.maximum(energies, 1)) - self.level)
        return np.where(energies > 0, np.minimum(rounded(terms, TERM_FRACTION + 1), RAIL), RAIL)

    def apply(self, x: IntArray) -> tuple[IntArray, BoolArray]:
        return narrowed(rounded(x * self.gains(x), self.shift))

    def check(self, shape: Shape) -> None:
        require(prod(shape) <= MAX_GAIN_ELEMENTS, "a gain covers too many elements")
        require(_least_level(shape) <= self.level < _LEVEL_LIMIT, "a gain's level is out of range")
        require(0 <= self.shift <= MAX_SHIFT, "a gain's shift is out of range")


@dataclass(frozen=True, eq=False)
class FloatGain:
    """Divides by the root mean square, or by `floor` if that is more: silence is not amplified."""

    floor: float

    @classmethod
    def fit(cls, x: FloatArray) -> "FloatGain":
        return cls(QUIETEST * sqrt(np.median(_energies(x)) / x[0].size) or QUIETEST * peak(x))

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def apply(self, x: FloatArray) -> FloatArray:
        return np.asarray(x / np.maximum(np.sqrt(_energies(x) / prod(x.shape[1:])), self.floor))

    def quantised(self, probes: Probes) -> tuple[Gain, float]:
        shape = probes.whole.shape[1:]
        root, octave = sqrt(prod(shape)), 2 << LOG_FRACTION
        level = round(octave * log2(2 * RAIL * root * self.floor / probes.step))
        level = min(max(level, _least_level(shape)), _LEVEL_LIMIT - 1)
        unit = 2 ** (level / octave) / (2 * root)  # what a float 1 is, before the shift
        reach = min(INNER_HEADROOM * peak(self.apply(probes.real)), root)
        shift = min(max(ceil(log2(reach * unit / FULL_SCALE)), 0), MAX_SHIFT)
        return Gain(level, shift), (1 << shift) / unit

    def check(self, shape: Shape) -> None:
        require(self.floor > 0, "a gain's floor is not positive")
