"""The core similarity: whitening, then `|z|^2 - 2 z.p + |p|^2` for each prototype, which is exact."""

from dataclasses import replace

import numpy as np

from tensim.hw.program.draft import Draft
from tensim.hw.program.job import RAISE, Sink
from tensim.hw.program.stages.dense import dense_layer, places
from tensim.hw.program.stages.elementwise import copy, sum_squares
from tensim.hw.program.tasks import Loop, merged
from tensim.hw.program.tensors import Tensor
from tensim.model.stages import PrototypeStage


def compare(draft: Draft, stage: PrototypeStage, tensor: Tensor, features: int) -> None:
    """The similarities go to the work memory from `features` on."""
    box, dimensions, held = replace(tensor, shape=tuple(stage.box)), len(stage.matrix), []
    if len(merged(box.loops())) > draft.geometry.loops:
        held.append(draft.tensor(box.shape))
        copy(draft, "whitening", box, held[0])
        box = held[0]
    z = draft.tensor((dimensions,), margin=places(draft, dimensions) - dimensions)
    whitening = dense_layer(draft, "whitening", box, dimensions, 1 << 32, lambda: (stage.matrix, stage.bias))
    draft.add(replace(whitening, target=z.base, offset=RAISE + stage.shift, flags=True))

    sum_squares(draft, "prototypes", z)
    points = stage.prototypes
    distances = dense_layer(
        draft, "prototypes", z, len(points), 1 << 31, lambda: (-2 * points, np.sum(points * points, axis=1))
    )
    rows = tuple(loop._replace(slot=0) for loop in distances.rows)
    draft.add(replace(
        distances, rows=rows, item=Loop(1, target=draft.geometry.groups), recalls=True, sink=Sink.SIMILARITY,
        target=features, offset=0,
    ))  # fmt: skip
    for memory in (*held, z):
        draft.release(memory)
