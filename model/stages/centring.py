"""Removal of a sample's own mean."""

from dataclasses import dataclass
from math import prod

from tensim.model.arrays import BoolArray, FloatArray, IntArray
from tensim.model.fixed.arithmetic import RAIL, narrowed, rounded
from tensim.model.stages.ranges import Probes
from tensim.model.stages.validity import Shape, require


@dataclass(frozen=True, eq=False)
class _Means:
    kept: int | None  # each index of this mode has its own mean; None: there is one mean

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def count(self, shape: Shape) -> int:
        """The elements under one mean."""
        return prod(shape) // (1 if self.kept is None else shape[self.kept])

    def check(self, shape: Shape) -> None:
        require(self.kept is None or 0 <= self.kept < len(shape), "centring keeps a mode that is not there")
        require(self.count(shape) <= RAIL, "a mean covers too many elements")

    def _axes(self, order: int) -> tuple[int, ...]:
        return tuple(mode + 1 for mode in range(order) if mode != self.kept)


@dataclass(frozen=True, eq=False)
class Centring(_Means):
    """`count * x - sum`, over the next power of two, which spares a division."""

    def shift(self, shape: Shape) -> int:
        return (self.count(shape) - 1).bit_length()

    def products(self, shape: Shape) -> int:
        return prod(shape)

    def apply(self, x: IntArray) -> tuple[IntArray, BoolArray]:
        shape = x.shape[1:]
        sums = x.sum(axis=self._axes(len(shape)), keepdims=True)
        return narrowed(rounded(self.count(shape) * x - sums, self.shift(shape)))


@dataclass(frozen=True, eq=False)
class FloatCentring(_Means):
    def apply(self, x: FloatArray) -> FloatArray:
        centred: FloatArray = x - x.mean(axis=self._axes(x.ndim - 1), keepdims=True)
        return centred

    def quantised(self, probes: Probes) -> tuple[Centring, float]:
        stage, shape = Centring(self.kept), probes.whole.shape[1:]
        return stage, probes.step * (1 << stage.shift(shape)) / stage.count(shape)
