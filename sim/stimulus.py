"""What is sent to the core for each sample, and what it must answer."""

from dataclasses import dataclass

import numpy as np

from tensim.hw.program import Packing, result_words
from tensim.model.arrays import IntArray
from tensim.model.stages import FixedModel, Smoother


@dataclass(frozen=True)
class Case:
    name: str
    sample: IntArray
    words: list[int]  # for a stream, only the frames that the window before did not bring
    fresh: bool  # a stream must start afresh first
    result: list[int]


def cases(fixed: FixedModel, packing: Packing, samples: dict[str, IntArray]) -> list[Case]:
    """A stream's windows go in as one signal for as long as each follows from the one before."""
    made: list[Case] = []
    smoother = None
    for name, sample in samples.items():
        outcome, sent, fresh = fixed.run(sample[None]), sample, False
        if stream := fixed.stream:
            hop = stream.hop
            fresh = not made or not np.array_equal(made[-1].sample[hop:], sample[: max(len(sample) - hop, 0)])
            if fresh or smoother is None:
                smoother = Smoother(stream.smooth)
            else:
                # Frames between two windows count for nothing, so any will do.
                sent = sample[np.arange(-hop, 0) % len(sample)]
            outcome = smoother.push(outcome)
        made.append(Case(name, sample, packing.words(sent), fresh, result_words(outcome, 0)))
    return made


def corner_samples(fixed: FixedModel) -> dict[str, IntArray]:
    shape, port = fixed.shape, fixed.input.port
    return {
        "the zero sample": np.zeros(shape, np.int64),
        "the full-scale sample": np.full(shape, port.low or port.high),
        "the rail-to-rail sample": np.random.default_rng(0).choice([port.low, port.high], shape),
    }
