"""A matrix times a tensor, plus a bias: all groups take the same operands, and each lane holds a row."""

from collections.abc import Callable
from math import prod

import numpy as np

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.draft import Draft, constant_steps, constant_words
from tensim.hw.program.tasks import Loop, Task
from tensim.hw.program.tensors import Passes, Tensor
from tensim.model.arrays import IntArray


def dense_passes(draft: Draft, outputs: int) -> Passes:
    return Passes.of(ceil_div(outputs, draft.geometry.groups), draft.geometry)


def places(draft: Draft, outputs: int) -> int:
    """How many words a dense layer writes: its outputs, and then zeros to the end of its last pass."""
    return dense_passes(draft, outputs).places * draft.geometry.groups


def dense_layer(
    draft: Draft, stage: str, tensor: Tensor, outputs: int, bias_bound: int,
    arrays: Callable[[], tuple[IntArray, IntArray]],
) -> Task:  # fmt: skip
    """Output `i` is for the target's word `i`, or for slot `i // groups`. `arrays` gives matrix and bias."""
    groups, passes, steps = draft.geometry.groups, dense_passes(draft, outputs), constant_steps(bias_bound)
    words = prod(tensor.shape) + steps

    def rows() -> IntArray:
        matrix, bias = arrays()
        return np.hstack([matrix, constant_words(bias, steps)])

    item = Loop(passes.items, target=groups, slot=1)
    return Task(
        stage, draft.matrix(stage, passes, words, rows), words, body=tuple(tensor.loops()), constants=steps,
        rows=(item.times(passes.turns)._replace(vectors=1),), **draft.reading(tensor),
        items=passes.items, item=item, group=Loop(groups, target=1),
    )  # fmt: skip
