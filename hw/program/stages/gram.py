"""A mode's Gram matrix: each lane stores a slice of the tensor, and each group multiplies by another."""

from dataclasses import dataclass, replace

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.draft import Draft
from tensim.hw.program.geometry import SUM_BITS
from tensim.hw.program.job import Addend, Doubling, Narrowing, Sink
from tensim.hw.program.tasks import Loop, Task, Vectors
from tensim.hw.program.tensors import Tensor, chunks, dealt
from tensim.model.fixed.formats import GRAM_LOW_BITS


@dataclass(frozen=True)
class GramMatrix:
    """Entry (i, j) is at `origin + i * pitch + j`, and a row's last entries stand before it as well.

    So the folded row i, which starts `size // 2` before the diagonal and wraps round, lies in one piece.
    A wide matrix has its low halves in a second of these, after the first.
    """

    memory: Tensor
    size: int
    pitch: int

    def origin(self, half: int) -> int:
        return self.memory.base + half * self.memory.strides[0] + self.size

    def first_row(self, half: int) -> int:
        return self.origin(half) - self.size // 2


@dataclass(frozen=True)
class _Tile:
    """Part of the lower triangle, whose entries wait in slots until the largest of all is known."""

    row: int
    rows: int
    column: int
    columns: int
    slot: int


def gram_matrix(
    draft: Draft, tensor: Tensor, mode: int, wide: bool, element_bits: int, exponent: int, first_slot: int
) -> GramMatrix:
    """`tensor` has an odd stride along `mode`. The slots from `first_slot` on are free to use."""
    geometry, size = draft.geometry, tensor.shape[mode]
    # A tile's entries beyond the triangle must land outside every folded row.
    pitch = size + min(geometry.lanes, size) - 1 | (geometry.groups > 1)
    matrix = GramMatrix(draft.tensor((1 + wide, (size - 1) * pitch + 2 * size)), size, pitch)
    batches = _batches(draft, size, first_slot)
    most_columns = min(draft.scratch_words, (1 << SUM_BITS - 1 - 2 * element_bits) - 1)
    # Where the slots cannot hold the whole triangle, all but its last batch is computed twice.
    for tiles in batches[:-1]:
        for tile in tiles:
            _multiply(draft, tensor, mode, tile, most_columns, exponent)
    for tiles in reversed(batches):
        for tile in tiles:
            _multiply(draft, tensor, mode, tile, most_columns, exponent)
        for tile in tiles:
            _store(draft, matrix, tile, wide, exponent)
    if size % 2 == 0:
        # Two folded rows reach each pair that lies half a turn apart, and the later one holds it.
        rows = Loop(size // 2, target=pitch + 1), Loop(1 + wide, target=matrix.memory.strides[0])
        draft.add(
            Task("gram", draft.constant(1), rows=rows, addend=Addend.NOTHING, target=matrix.first_row(0))
        )
    return matrix


def least_tile_slots(draft: Draft) -> int:
    lanes = draft.geometry.lanes
    return lanes * ceil_div(lanes, draft.geometry.groups)


def _batches(draft: Draft, size: int, first_slot: int) -> list[list[_Tile]]:
    geometry = draft.geometry
    batches: list[list[_Tile]] = [[]]
    slot = first_slot
    for column in range(0, size, geometry.lanes):
        columns = min(geometry.lanes, size - column)
        draft.require("slots", first_slot + columns * ceil_div(columns, geometry.groups))
        most_rows = (geometry.slots - first_slot) // columns * geometry.groups
        for row in range(column, size, most_rows):
            rows = min(most_rows, size - row)
            slots = ceil_div(rows, geometry.groups) * columns
            if slot + slots > geometry.slots:
                batches.append([])
                slot = first_slot
            batches[-1].append(_Tile(row, rows, column, columns, slot))
            slot += slots
    return batches


def _over(draft: Draft, tile: _Tile, down: Loop, exponent: int) -> Task:
    """A task with an item for each of the tile's entries. `down` leads from a row to the next."""
    across = dealt(down._replace(turns=tile.rows), draft.geometry)
    return Task(
        "gram", draft.constant(1), **across._replace(outer=across.outer._replace(slot=tile.columns)).fields(),
        items=tile.columns, item=Loop(1, slot=1), slot=tile.slot, exponent=exponent,
        doubling=Doubling.OFF_DIAGONAL if tile.row == tile.column else Doubling.ALL,
    )  # fmt: skip


def _multiply(draft: Draft, tensor: Tensor, mode: int, tile: _Tile, most_columns: int, exponent: int) -> None:
    stride = tensor.strides[mode]
    bodies = list(chunks(tensor.loops(without=mode), most_columns, draft.geometry.loops - 1))
    for index, (start, body) in enumerate(bodies):
        entries = replace(_over(draft, tile, Loop(1, stride), exponent), body=body, sink=Sink.KEEP)
        scratch = Vectors(entries.row_steps)
        draft.add(Task(
            "gram", scratch, scratch.words, body=body, **draft.reading(tensor, start + tile.column * stride),
            **dealt(Loop(tile.columns, stride), draft.geometry).fields(), sink=Sink.LANES,
        ))  # fmt: skip
        draft.add(replace(
            entries, vectors=scratch, vector_words=scratch.words,
            **draft.reading(tensor, start + tile.row * stride),
            recalls=index > 0, measures=index == len(bodies) - 1,
        ))  # fmt: skip


def _store(draft: Draft, matrix: GramMatrix, tile: _Tile, wide: bool, exponent: int) -> None:
    size, pitch = matrix.size, matrix.pitch
    halves = (
        [(Narrowing.HIGH, GRAM_LOW_BITS), (Narrowing.LOW, 0)] if wide else [(Narrowing.ROUND, GRAM_LOW_BITS)]
    )
    places = []
    if tile.row - (tile.column + tile.columns - 1) <= size // 2:
        places.append((tile.row * pitch + tile.column, pitch, 1))
    if tile.row + tile.rows - 1 - tile.column > size // 2:
        places.append((tile.column * pitch + tile.row - size, 1, pitch))
    for half, (narrowing, offset) in enumerate(halves):
        for start, down, across in places:
            draft.add(replace(
                _over(draft, tile, Loop(1, target=down), exponent), item=Loop(1, target=across, slot=1),
                addend=Addend.NOTHING, recalls=True, target=matrix.origin(half) + start,
                narrowing=narrowing, exponent_weight=1, offset=offset,
            ))  # fmt: skip
