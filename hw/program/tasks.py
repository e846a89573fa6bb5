"""A task is a job with any number of loops, and with addresses that are not yet final."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import RAISE, Addend, Doubling, Narrowing, Product, Sink, Source, max_count
from tensim.model.arrays import IntArray


class Loop(NamedTuple):
    """A count, and what each turn adds to each address."""

    turns: int
    operand: int = 0
    target: int = 0
    slot: int = 0
    vectors: int = 0
    adds: bool = False  # its turns add to one total. Such loops come before the other rows' loops

    def times(self, turns: int) -> "Loop":
        """The loop of `turns` turns that carries on where this one ends."""
        operand, target, slot, vectors = (stride * self.turns for stride in self[1:5])
        return Loop(turns, operand, target, slot, vectors, self.adds)


@dataclass(frozen=True, eq=False)
class Vectors:
    """A stretch of every lane's memory. `contents` gives (words, groups, lanes); scratch has none."""

    words: int
    contents: Callable[[], IntArray] | None = None


@dataclass(frozen=True)
class Task:
    """`body` and `rows` are loops, innermost first. docs/reference/architecture.md explains the fields."""

    stage: str
    vectors: Vectors
    vector_words: int = 1
    first_vector: int = 0
    cyclic: bool = False
    body: tuple[Loop, ...] = ()
    constants: int = 0
    rows: tuple[Loop, ...] = ()
    source: Source = Source.ONE
    operand: int = 0
    squares: bool = False
    checks: bool = False

    items: int = 1
    item: Loop = Loop(1)  # noqa: RUF009 - what each item adds to the target and the slot
    group: Loop = Loop(1, target=1)  # noqa: RUF009 - how many groups are in use, and what each adds
    partial: bool = False  # only the outermost loop's last turn leaves groups out

    addend: Addend = Addend.SUM
    product: Product = Product.SQUARE
    slot: int = 0
    recalls: bool = False  # the totals start from what their slots hold
    sink: Sink = Sink.NARROW
    target: int = 0
    narrowing: Narrowing = Narrowing.ROUND
    doubling: Doubling = Doubling.NONE
    flags: bool = False
    measures: bool = False
    exponent: int = 0
    exponent_weight: int = 0
    offset: int = RAISE
    settings: tuple[int, int] = (0, 0)  # a gate's steps and period, or the verdict's smoothing and guard

    needs: int = 0
    frees: int = 0
    paced: bool = False

    @property
    def row_steps(self) -> int:
        return prod(loop.turns for loop in self.body) + self.constants

    @property
    def row_count(self) -> int:
        return prod(loop.turns for loop in self.rows)

    @property
    def operand_end(self) -> int:
        """Past the last operand that counts."""
        loops = *self.body, *self.rows, self.group
        return self.operand + 1 + sum((loop.turns - 1) * loop.operand for loop in loops)


def merged(loops: Sequence[Loop]) -> tuple[Loop, ...]:
    """The same walk in as few loops as it can take."""
    result: list[Loop] = []
    for loop in loops:
        if result and result[-1].times(loop.turns) == loop:
            result[-1] = result[-1]._replace(turns=result[-1].turns * loop.turns)
        elif loop.turns > 1:
            result.append(loop)
    return tuple(result)


def lowered(task: Task, geometry: Geometry) -> Iterator[Task]:
    """The task as jobs, with its outer loops unrolled until the rest suit the engine's counters."""
    if task.partial and task.rows[-1].turns == 1:
        task = replace(task, partial=False)
    kept = int(task.partial or task.paced)
    rows = merged(task.rows[: len(task.rows) - kept]) + task.rows[len(task.rows) - kept :]
    task = replace(task, body=merged(task.body) or (Loop(1),), rows=rows)
    if len(task.body) + len(rows) <= geometry.loops and all(row.turns <= max_count(geometry) for row in rows):
        yield task
        return
    outer = rows[-1]
    for turn in range(outer.turns):
        last = turn == outer.turns - 1
        one = replace(
            task, rows=rows[:-1], partial=False,
            group=task.group if last or not task.partial else task.group._replace(turns=geometry.groups),
            operand=task.operand + turn * outer.operand, target=task.target + turn * outer.target,
            slot=task.slot + turn * outer.slot, first_vector=task.first_vector + turn * outer.vectors,
            recalls=task.recalls or (outer.adds and turn > 0),
            needs=task.needs * (turn == 0), frees=task.frees * last,
        )  # fmt: skip
        yield from lowered(one, geometry)


def rolled(first: Task, second: Task, turns: int, geometry: Geometry) -> Task | None:
    """One paced job for jobs that differ only in their target, as these two do, if a loop is spare."""
    spare = not first.partial and len(first.body) + len(first.rows) < geometry.loops
    if not spare or turns > max_count(geometry) or replace(second, target=first.target) != first:
        return None
    return replace(
        first, rows=(*first.rows, Loop(turns, first.frees, second.target - first.target)), paced=True
    )
