"""A program while it is written: its tasks, and who has which part of each memory."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import HIGH_OPERAND, Source
from tensim.hw.program.tasks import Task, Vectors, lowered
from tensim.hw.program.tensors import Passes, Shape, Tensor, strides_of
from tensim.model.arrays import IntArray
from tensim.model.errors import CheckFailed


class DoesNotFit(CheckFailed):
    """`memory` names the field of the geometry that is too small, if one is."""

    def __init__(self, reason: str, memory: str | None = None, needed: int = 0) -> None:
        super().__init__(reason)
        self.memory, self.needed = memory, needed


_MEMORIES = {
    "lane_words": "words in each lane",
    "ring_words": "words of input ring",
    "work_words": "words of work memory",
    "slots": "accumulators in each group",
    "total_bits": "bits in an accumulator",
}


class Draft:
    """`frugal` saves work memory at some cost in time. A job may borrow `scratch_words` of each lane."""

    def __init__(self, geometry: Geometry, checks: bool, frugal: bool, scratch_words: int) -> None:
        self.geometry, self.frugal, self.scratch_words = geometry, frugal, scratch_words
        self.jobs: list[Task] = []
        self.work_used = 0
        self._checks = checks
        self._held: dict[int, int] = {}  # the work memory's stretches: each start, and its end
        self._vectors: dict[Hashable, Vectors] = {}

    def add(self, task: Task) -> None:
        self.jobs += lowered(task, self.geometry)

    def reading(self, tensor: Tensor, offset: int = 0) -> dict[str, Any]:
        """The fields of a task whose operands are all elements of `tensor`."""
        checks = self._checks and tensor.source is Source.RING
        return {"source": tensor.source, "operand": tensor.base + offset, "checks": checks}

    def require(self, memory: str, needed: int) -> None:
        if needed > (held := getattr(self.geometry, memory)):
            reason = f"it needs {needed:,} {_MEMORIES[memory]} or more, and the gateware has {held:,}"
            raise DoesNotFit(reason, memory, needed)

    def reserve(self, words: int, low: bool = True) -> int:
        """The start of some work memory: as `low` as it can lie, or as high."""
        edges = [0, *(edge for held in sorted(self._held.items()) for edge in held), self.geometry.work_words]
        gaps = [
            (start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end - start >= words
        ]
        in_use = words + sum(end - start for start, end in self._held.items())
        if not gaps:
            self.require("work_words", max(in_use, self.geometry.work_words + 1))
        start = gaps[0][0] if low else gaps[-1][1] - words
        self._held[start], self.work_used = start + words, max(self.work_used, in_use)
        return start

    def spare_words(self) -> int:
        edges = [0, *(edge for held in sorted(self._held.items()) for edge in held), self.geometry.work_words]
        return max(end - start for start, end in zip(edges[::2], edges[1::2], strict=True))

    def tensor(self, shape: Shape, odd_modes: int = 1, margin: int = 0) -> Tensor:
        """Tensors take turns at the two ends of the work memory, so that it does not fall into pieces."""
        tensor = Tensor(Source.WORK, 0, shape, strides_of(shape, odd_modes * (self.geometry.groups > 1)))
        newest = next(reversed(self._held.items()), None)
        low = newest is None or sum(newest) > self.geometry.work_words
        return replace(tensor, base=self.reserve(tensor.extent + margin, low))

    def release(self, tensor: Tensor) -> None:
        if tensor.source is Source.WORK:
            del self._held[tensor.base]

    def vectors(self, key: Hashable, words: int, contents: Callable[[], IntArray]) -> Vectors:
        """One stretch for all who give this `key`. `contents` is called only when an image is wanted."""
        return self._vectors.setdefault(key, Vectors(words, contents))

    def constant(self, *words: int) -> Vectors:
        """The same in every lane."""
        return self.vectors(words, len(words), lambda: np.array(words).reshape(-1, 1, 1))

    def matrix(self, key: Hashable, passes: Passes, length: int, rows: Callable[[], IntArray]) -> Vectors:
        """Row `i` of (outputs, length) goes to group `i % groups`, and there to the next place of a pass."""
        groups = self.geometry.groups

        def contents() -> IntArray:
            padded = np.zeros((passes.places * groups, length), np.int64)
            given = rows()
            padded[: len(given)] = given
            by_pass = padded.reshape(passes.turns, passes.items, groups, length).transpose(0, 3, 2, 1)
            return in_lanes(by_pass.reshape(-1, groups, passes.items), self.geometry)

        return self.vectors(key, passes.turns * length, contents)


def in_lanes(words: IntArray, geometry: Geometry) -> IntArray:
    """The lanes that (words, groups, some lanes) leaves out get zeros."""
    return np.pad(words, ((0, 0), (0, 0), (0, geometry.lanes - words.shape[2])))


def constant_words(values: IntArray, steps: int, last: IntArray | int = 0) -> IntArray:
    """(..., steps): the words with which a row's constant steps add `values`, and end on the word `last`."""
    rest, words = values - last, []
    for _ in range(steps - 2):
        words.append(np.clip((rest - HIGH_OPERAND // 2) // HIGH_OPERAND + 1, HIGH_OPERAND, ~HIGH_OPERAND))
        rest = rest - words[-1] * HIGH_OPERAND
    assert (np.abs(rest) <= ~HIGH_OPERAND).all(), "a constant needs more steps"
    return np.stack([*words, rest, np.broadcast_to(last, rest.shape)], axis=-1)


def constant_steps(bound: int) -> int:
    """For constants of at most this magnitude."""
    return 2 + -(-bound // (HIGH_OPERAND * ~HIGH_OPERAND * -1))
