"""One step of the spectral front end: each lane holds a band's sines and cosines."""

from dataclasses import replace

import numpy as np

from tensim.hw.program.draft import Draft, constant_steps, constant_words
from tensim.hw.program.job import Addend, Sink
from tensim.hw.program.stages.dense import dense_passes
from tensim.hw.program.tasks import Loop, Task
from tensim.hw.program.tensors import Tensor
from tensim.model.fixed.energies import ENERGY_EXTRA_BITS
from tensim.model.fixed.logarithm import log2
from tensim.model.stages import Bands


def band_levels(draft: Draft, stage: Bands, frames: Tensor, levels: Tensor) -> None:
    """From a step's (frames, channels) to its (1, channels, bands).

    The passes' spare places spill past a channel's last band, into one that is yet to be written.
    """
    geometry, passes = draft.geometry, dense_passes(draft, len(stage.basis))
    (_, rows, length), channels = stage.basis.shape, frames.shape[1]
    floor = np.array(stage.floor << ENERGY_EXTRA_BITS)
    steps = constant_steps(int(floor))
    draft.require("slots", passes.places)

    basis = draft.matrix(id(stage), passes, rows * length, lambda: stage.basis.reshape(len(stage.basis), -1))
    together = geometry.slots // passes.places
    for first in range(0, channels, together):
        each_pass = Loop(passes.turns, target=passes.items * geometry.groups, slot=passes.items)
        each_channel = Loop(min(together, channels - first), target=levels.strides[1], slot=passes.places)
        common = Task(
            "bands", draft.constant(int(log2(floor))), rows=(each_pass, each_channel), items=passes.items,
            item=Loop(1, target=geometry.groups, slot=1), group=Loop(geometry.groups, target=1),
            sink=Sink.KEEP,
        )  # fmt: skip
        start = draft.constant(0, *constant_words(floor, steps).tolist())
        draft.add(replace(common, vectors=start, vector_words=start.words, constants=steps))
        spectra = (
            Loop(stage.frames, stage.stride * frames.strides[0], adds=True), Loop(rows, vectors=1, adds=True),
            each_pass._replace(vectors=rows), each_channel._replace(operand=frames.strides[1]),
        )  # fmt: skip
        draft.add(replace(
            common, vectors=basis, vector_words=length,
            body=(Loop(length, frames.strides[0]),), rows=spectra,
            **draft.reading(frames, first * frames.strides[1]),
            addend=Addend.PRODUCT, recalls=True,
        ))  # fmt: skip
        draft.add(replace(
            common, addend=Addend.NOTHING, recalls=True, sink=Sink.LEVEL, offset=0,
            target=levels.base + first * levels.strides[1],
        ))  # fmt: skip
