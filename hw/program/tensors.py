"""Where a tensor's elements lie, and how work on them is shared among the groups and the lanes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, NamedTuple

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import Source
from tensim.hw.program.tasks import Loop, merged

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Tensor:
    source: Source
    base: int
    shape: Shape
    strides: Shape

    @property
    def extent(self) -> int:
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    def part(self, mode: int, start: int, size: int) -> "Tensor":
        shape = resized(self.shape, mode, size)
        return replace(self, base=self.base + start * self.strides[mode], shape=shape)

    def loops(self, target: "Tensor | None" = None, without: int | None = None) -> list[Loop]:
        """A walk over the elements, and over the same ones of `target`. The last mode is innermost."""
        return [
            Loop(self.shape[mode], self.strides[mode], target.strides[mode] if target else 0)
            for mode in reversed(range(len(self.shape)))
            if mode != without
        ]


def resized(shape: Shape, mode: int, size: int) -> Shape:
    return (*shape[:mode], size, *shape[mode + 1 :])


def strides_of(shape: Shape, odd_modes: int) -> Shape:
    """Row-major, with the first `odd_modes` strides made odd, so that groups can share those modes."""
    strides = [1]
    for mode in reversed(range(len(shape) - 1)):
        strides.insert(0, strides[0] * shape[mode + 1] | (mode < odd_modes))
    return tuple(strides)


class Spread(NamedTuple):
    """A walk with one loop dealt out to the groups: what is left of that loop is `outer`."""

    inner: tuple[Loop, ...]
    outer: Loop
    group: Loop
    partial: bool = False

    @property
    def rows(self) -> int:
        return prod(loop.turns for loop in self.inner) * self.outer.turns

    def fields(self, *between: Loop) -> dict[str, Any]:
        """For a task."""
        return {"rows": (*self.inner, *between, self.outer), "group": self.group, "partial": self.partial}


def dealt(loop: Loop, geometry: Geometry, inner: Sequence[Loop] = ()) -> Spread:
    """`loop` across the groups, whose strides must be odd or 0."""
    turns = ceil_div(loop.turns, geometry.groups)
    outer, last = (
        loop._replace(turns=geometry.groups).times(turns),
        loop.turns - (turns - 1) * geometry.groups,
    )
    return Spread(tuple(inner), outer, loop._replace(turns=last), last < geometry.groups)


def _evened(loop: Loop, geometry: Geometry, inner: Sequence[Loop]) -> Spread:
    """The same groups in every turn where that takes no more turns, which leaves the job free to be paced."""
    turns = ceil_div(loop.turns, geometry.groups)
    if loop.turns % turns:
        return dealt(loop, geometry, inner)
    group = loop._replace(turns=loop.turns // turns)
    return Spread(tuple(inner), group.times(turns), group)


def spread(loops: Sequence[Loop], geometry: Geometry) -> Spread:
    """The walk in the fewest rows, and among equals in the fewest loops."""
    joined = merged(loops)
    choices = [Spread(joined, Loop(1), Loop(1, target=1))]
    for walk in (joined, tuple(loops)) if geometry.groups > 1 else ():
        choices += [
            _evened(loop, geometry, merged(walk[:index] + walk[index + 1 :]))
            for index, loop in enumerate(walk)
            if loop.operand % 2 and (loop.target % 2 or not loop.target)
        ]
    return min(choices, key=lambda choice: (choice.rows, len(choice.inner) + (choice.outer.turns > 1)))


class Passes(NamedTuple):
    """Outputs across the lanes: each of `turns` passes gives `items` from every group."""

    turns: int
    items: int

    @classmethod
    def of(cls, outputs_a_group: int, geometry: Geometry) -> "Passes":
        turns = ceil_div(outputs_a_group, geometry.lanes)
        return cls(turns, ceil_div(outputs_a_group, turns))

    @property
    def places(self) -> int:
        return self.turns * self.items


def chunks(loops: Sequence[Loop], most_steps: int, most_loops: int) -> Iterator[tuple[int, tuple[Loop, ...]]]:
    """A walk cut into bodies: each one's first operand, and its loops."""
    body: tuple[Loop, ...] = ()
    rest = list(merged(loops))
    while rest and len(body) < most_loops and rest[0].turns <= most_steps:
        most_steps //= rest[0].turns
        body += (rest.pop(0),)
    bodies = [(0, body)]
    if rest and len(body) < most_loops:
        cut = rest.pop(0)
        step = ceil_div(cut.turns, ceil_div(cut.turns, most_steps))
        bodies = [
            (start * cut.operand, (*body, cut._replace(turns=min(step, cut.turns - start))))
            for start in range(0, cut.turns, step)
        ]
    for offsets in product(*([turn * loop.operand for turn in range(loop.turns)] for loop in rest)):
        yield from ((sum(offsets) + start, loops) for start, loops in bodies)
