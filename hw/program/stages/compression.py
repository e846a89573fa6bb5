"""A mode-n product: each lane holds a basis vector, and each group takes a fibre of its own."""

from tensim.hw.program.draft import Draft, in_lanes
from tensim.hw.program.job import RAISE
from tensim.hw.program.tasks import Loop, Task
from tensim.hw.program.tensors import Passes, Tensor, resized, spread, strides_of
from tensim.model.arrays import IntArray
from tensim.model.stages import Compression


def contracted_modes(stage: Compression) -> list[int]:
    """The first mode comes last, because the others can start on its slices as they arrive."""
    return [mode for mode in (*range(1, len(stage.bases)), 0) if stage.bases[mode] is not None]


def contracted_shape(stage: Compression, mode: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    basis = stage.bases[mode]
    assert basis is not None
    return resized(shape, mode, len(basis))


def best_odd_modes(draft: Draft, stage: Compression, mode: int, source: Tensor) -> int:
    """The output's layout that shares the fibres best among the groups."""
    shape = contracted_shape(stage, mode, source.shape)

    def rows(odd_modes: int) -> int:
        target = Tensor(source.source, 0, shape, strides_of(shape, odd_modes))
        return spread(source.loops(target, without=mode), draft.geometry).rows

    return min((1, len(shape)), key=rows)


def contract(draft: Draft, stage: Compression, mode: int, source: Tensor, target: Tensor) -> None:
    geometry, basis, step = draft.geometry, stage.bases[mode], target.strides[mode]
    assert basis is not None
    size, length = basis.shape
    across = spread(source.loops(target, without=mode), geometry)

    def add(first: int, passes: Passes) -> None:
        def contents() -> IntArray:
            by_pass = basis[first : first + passes.places].reshape(*passes, length).transpose(0, 2, 1)
            return in_lanes(by_pass.reshape(-1, 1, passes.items), geometry)

        draft.add(Task(
            "compression", draft.vectors((id(stage), mode, first), passes.turns * length, contents), length,
            body=(Loop(length, source.strides[mode]),), **draft.reading(source),
            **across.fields(Loop(passes.turns, target=passes.items * step, vectors=1)),
            items=passes.items, item=Loop(1, target=step), target=target.base + first * step,
            offset=RAISE + stage.shifts[mode], flags=True,
        ))  # fmt: skip

    items = Passes.of(size, geometry).items
    add(0, Passes(size // items, items))
    if size % items:
        add(size - size % items, Passes(1, size % items))
