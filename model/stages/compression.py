"""A shared Tucker compression: each long mode is projected on a few directions."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log2, prod

import numpy as np

from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray
from tensim.model.fixed.arithmetic import MAX_SHIFT, RAIL, dot_products, narrowed, rounded
from tensim.model.stages.ranges import FULL_SCALE, INNER_HEADROOM, Probes, peak
from tensim.model.stages.validity import Shape, is_int16, require

VECTOR_SUM_LIMIT = 1 << 24  # keeps a sum within 40 bits


class _Contractions:
    bases: tuple[AnyArray | None, ...]  # (J, I) for each mode, or None to leave it alone

    def contractions(self) -> Iterator[tuple[int, AnyArray]]:
        """Each mode with its basis. The first comes last, so the others can start as a sample arrives."""
        for mode in (*range(1, len(self.bases)), 0):
            if (basis := self.bases[mode]) is not None:
                yield mode, basis

    def output_shape(self, shape: Shape) -> Shape:
        return tuple(
            size if basis is None else len(basis) for size, basis in zip(shape, self.bases, strict=True)
        )

    def products(self, shape: Shape) -> int:
        elements, total = prod(shape), 0
        for mode, basis in self.contractions():
            total += elements * len(basis)
            elements = elements // shape[mode] * len(basis)
        return total

    def check(self, shape: Shape) -> None:
        require(len(self.bases) == len(shape), "the compression has not one basis for each mode")
        for mode, basis in self.contractions():
            require(
                basis.shape[1:] == (shape[mode],) and 1 <= len(basis) <= shape[mode],
                "a compression basis does not suit its mode",
            )


def _contracted(x: IntArray, mode: int, basis: IntArray, shift: int) -> tuple[IntArray, BoolArray]:
    sums = dot_products(np.moveaxis(x, mode + 1, -1), basis)
    return narrowed(np.moveaxis(rounded(sums, shift), -1, mode + 1))


def _projected(x: AnyArray, mode: int, basis: FloatArray) -> FloatArray:
    return np.moveaxis(np.tensordot(x, basis, (mode + 1, 1)), -1, mode + 1)


@dataclass(frozen=True, eq=False)
class Compression(_Contractions):
    """Each mode's result is rounded by its shift and saturated to 16 bits."""

    bases: tuple[IntArray | None, ...]
    shifts: tuple[int, ...]

    def apply(self, x: IntArray) -> tuple[IntArray, BoolArray]:
        saturated = np.zeros(len(x), bool)
        for mode, basis in self.contractions():
            x, flagged = _contracted(x, mode, basis, self.shifts[mode])
            saturated |= flagged
        return x, saturated

    def check(self, shape: Shape) -> None:
        super().check(shape)
        require(
            len(self.shifts) == len(shape) and all(0 <= shift <= MAX_SHIFT for shift in self.shifts),
            "a compression shift is out of range",
        )
        for _, basis in self.contractions():
            require(
                is_int16(basis) and np.abs(basis).sum(axis=1).max() < VECTOR_SUM_LIMIT,
                "a compression vector could overflow",
            )


@dataclass(frozen=True, eq=False)
class FloatCompression(_Contractions):
    bases: tuple[FloatArray | None, ...]

    def apply(self, x: FloatArray) -> FloatArray:
        for mode, basis in self.contractions():
            x = _projected(x, mode, basis)
        return x

    def quantised(self, probes: Probes) -> tuple[Compression, float]:
        """A basis is scaled by up to a bit less than it could be, so that its results fill their range."""
        x, step = probes.whole, probes.step
        bases: list[IntArray | None] = [None] * len(self.bases)
        shifts = [0] * len(self.bases)
        for mode, basis in self.contractions():
            sizes, room = np.abs(basis), VECTOR_SUM_LIMIT - 1 - basis.shape[1] / 2
            most = 1 / (max(sizes.max() / RAIL, sizes.sum(axis=1).max() / room) or 1.0)
            gain = min(FULL_SCALE / (INNER_HEADROOM * peak(_projected(x, mode, basis))), most)
            shifts[mode] = min(floor(log2(most / gain)), MAX_SHIFT)
            whole = bases[mode] = np.rint(basis * gain * (1 << shifts[mode])).astype(np.int64)
            x, step = _contracted(x, mode, whole, shifts[mode])[0], step / gain
        return Compression(tuple(bases), tuple(shifts)), float(step)
