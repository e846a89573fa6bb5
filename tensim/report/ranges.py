"""How much of each number format the samples use."""

from dataclasses import dataclass

import numpy as np

from tensim.model.arrays import IntArray
from tensim.model.fixed.formats import OPERAND_BITS
from tensim.model.fixed.logarithm import DISTANCE_BITS, DISTANCE_LIMIT
from tensim.model.stages import Bands, Centring, Compression, Gain, Scale
from tensim.model.trained import Model
from tensim.model.windows import SampleArray

TRACED_SAMPLES = 200
SCORE_BITS = 32
STAGE_RESULTS = {
    Scale: "After scaling",
    Bands: "Band levels",
    Centring: "Without the mean",
    Gain: "Without the gain",
    Compression: "After compression",
}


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


def signal_ranges(model: Model, X: SampleArray) -> list[SignalRange]:
    """The integer reference's extremes at each stage, over samples spread evenly through `X`."""
    fixed, port = model.fixed, model.fixed.input.port
    extremes: dict[tuple[int, str, int, bool], list[int]] = {}

    for row in range(0, len(X), -(-len(X) // TRACED_SAMPLES)):
        elements = fixed.encode(X[row : row + 1])[0]
        trace = fixed.trace(elements)
        signals: list[tuple[str, int, bool, IntArray]] = [("Input", port.bits, port.signed, elements)]
        for stage, tensor in zip(fixed.features, trace.tensors[1:], strict=True):
            signals.append((STAGE_RESULTS[type(stage)], OPERAND_BITS, True, tensor))
        if trace.landmarks:
            sums = trace.landmarks.distances
            signals.append(("Sums of terms", DISTANCE_BITS, False, sums[sums < DISTANCE_LIMIT]))
        if trace.prototypes:
            signals.append(("After whitening", OPERAND_BITS, True, trace.prototypes.z))
        signals.append(("Similarities", OPERAND_BITS, True, trace.similarities))
        signals.append(("Scores", SCORE_BITS, True, trace.outcome.scores))
        for place, (name, bits, signed, values) in enumerate(signals):
            ends = [int(np.min(values)), int(np.max(values))] if values.size else []
            extremes.setdefault((place, name, bits, signed), []).extend(ends)
    return [SignalRange(*key[1:], min(ends), max(ends)) for key, ends in extremes.items() if ends]
