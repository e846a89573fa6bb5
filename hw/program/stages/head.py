"""The scores, and their way out."""

from dataclasses import replace

import numpy as np

from tensim.hw.program.draft import Draft
from tensim.hw.program.job import Addend, Sink
from tensim.hw.program.stages.dense import dense_layer, dense_passes
from tensim.hw.program.tasks import Loop, Task
from tensim.hw.program.tensors import Tensor
from tensim.model.fixed.logarithm import K_ONE
from tensim.model.stages import Head


def answer(draft: Draft, head: Head, features: Tensor, smooth: int) -> None:
    """The item after the last score is the guard's, or stands in for it."""
    columns, weights = head.weights.shape[1], head.weights
    draft.require(
        "slots", max(dense_passes(draft, columns).places, dense_passes(draft, head.outputs + 1).places)
    )
    scores = dense_layer(
        draft,
        "scores",
        features,
        columns,
        K_ONE << 15,
        lambda: (weights[:-1].T, K_ONE * np.asarray(weights[-1])),
    )
    draft.add(replace(scores, sink=Sink.KEEP))
    draft.add(Task(
        "result", draft.constant(1), rows=(Loop(head.outputs + 1, slot=1),), addend=Addend.NOTHING,
        recalls=True,
        sink=Sink.EMIT, settings=(smooth, head.guarded),
    ))  # fmt: skip
