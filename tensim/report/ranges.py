"""How much of each number format the samples use."""

from dataclasses import dataclass

import numpy as np

from tensim.hw.plan import MAX_ORDER, small_plan
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.fixed.formats import OPERAND_BITS
from tensim.model.fixed.logarithm import DISTANCE_BITS, DISTANCE_LIMIT
from tensim.model.trained import Model

TRACED_SAMPLES = 200
SCORE_BITS = 32


@dataclass(frozen=True)
class SignalRange:
    name: str
    bits: int
    signed: bool
    low: int
    high: int

    @property
    def used_bits(self) -> int:
        return max(self.high, ~self.low, 0).bit_length() + self.signed


def signal_ranges(model: Model, X: AnyArray) -> list[SignalRange]:
    """The integer reference's extremes at each stage, over samples spread evenly through `X`."""
    fixed, formats = model.fixed, model.fixed.formats
    energy_bits = small_plan(fixed).energy_bits if len(formats.shape) <= MAX_ORDER else None
    extremes: dict[tuple[str, int, bool], list[int]] = {}

    def see(name: str, bits: int, signed: bool, *arrays: IntArray) -> None:
        ends = [int(end) for array in arrays if array.size for end in (array.min(), array.max())]
        extremes.setdefault((name, bits, signed), []).extend(ends)

    for sample in X[:: -(-len(X) // TRACED_SAMPLES)]:
        elements = fixed.encode(sample[np.newaxis])[0]
        trace = fixed.trace(elements)
        assert trace.landmarks
        see("Input", formats.port.bits, formats.port.signed, elements)
        if formats.scaler_entries:
            see("Scaled input", formats.stored.bits, formats.stored.signed, trace.tensors[-1])
        if energy_bits:
            see("Slice energies", energy_bits, True, *trace.landmarks.energies)
        see(
            "Sums of terms",
            DISTANCE_BITS,
            False,
            trace.landmarks.distances[trace.landmarks.distances < DISTANCE_LIMIT],
        )
        see("Similarities", OPERAND_BITS, True, trace.similarities)
        see("Scores", SCORE_BITS, True, trace.outcome.scores)
    return [SignalRange(*key, min(ends), max(ends)) for key, ends in extremes.items() if ends]
